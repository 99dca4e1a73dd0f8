// `Xml`. A size is a count of elements.
package main

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type Bag struct {
	Items []struct {
		Name  string `xml:"name,attr"`
		Count int    `xml:"count,attr"`
		Text  string `xml:",chardata"`
	} `xml:"item"`
}

func main() {
	measure(Cases{
		"parse and read": func(n int) Round {
			items := names(n, "")
			for i, name := range items {
				items[i] = fmt.Sprintf(`<item name="%s" count="%d">worn &amp; torn</item>`, name, i)
			}
			text := []byte("<bag>" + strings.Join(items, "\n") + "</bag>")
			return func() (sum int) {
				var bag Bag
				must(0, xml.Unmarshal(text, &bag))
				for _, item := range bag.Items {
					sum += item.Count + len(item.Name) + len(item.Text)
				}
				return
			}
		},
	}, nil)
}
