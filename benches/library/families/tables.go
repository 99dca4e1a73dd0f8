// Map tables. A size is a count of rows.
package main

type prop struct {
	key    string
	height int
}

func main() {
	measure(Cases{
		"a map table's find": func(n int) Round {
			rows, index, xs := []*prop{}, map[string]int{}, names(n, "")
			for i, key := range names(n, "") {
				rows, index[key] = append(rows, &prop{key, i}), i
			}
			return func() (sum int) {
				for _, x := range xs {
					sum += rows[index[x]].height
				}
				return
			}
		},
	}, nil)
}
