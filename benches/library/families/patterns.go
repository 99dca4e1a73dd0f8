// `Regex`, `Unicode` and `Mime`. A size is the bytes of a text, or a count of paths.
package main

import (
	"mime"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

func main() {
	measure(Cases{
		"every match": func(n int) Round {
			s, re := prose(n), regexp.MustCompile(`([a-z]+)_(\d+)`)
			return func() (sum int) {
				for _, spans := range re.FindAllStringSubmatchIndex(s, -1) {
					sum += spans[4]
				}
				return
			}
		},
		"replace": func(n int) Round {
			s, re := prose(n), regexp.MustCompile(`_(\d+)`)
			return func() int { return taste(re.ReplaceAllString(s, "<$1>")) }
		},
		"upper and len": func(n int) Round {
			s := strings.ReplaceAll(prose(n), "o", "ö")
			return func() int { return utf8.RuneCountInString(s) + taste(strings.ToUpper(s)) }
		},
		"media types": func(n int) Round {
			paths := names(n, "")
			for i := range paths {
				paths[i] += []string{".png", ".pdf", ".json"}[i%3]
			}
			return func() (sum int) {
				for _, name := range paths {
					sum += len(mime.TypeByExtension(path.Ext(name)))
				}
				return
			}
		},
	}, nil)
}
