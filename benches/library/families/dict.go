// `Dict`, `Set` and `HashMap`. A size is a count of keys. A key that is looked up is equal to the stored one, not the same.
package main

import (
	"maps"
	"slices"
	"strconv"
)

const folder = "assets/levels/the_sunken_cathedral/east_wing/second_floor/props/breakable/variants/large/"

func table(keys []string) map[string]int {
	d := map[string]int{}
	for i, key := range keys {
		d[key] = i
	}
	return d
}

func has(d map[string]int, key string) bool {
	_, found := d[key]
	return found
}

func cell(x, y int) string { return strconv.Itoa(x) + "," + strconv.Itoa(y) }

func main() {
	measure(Cases{
		"set, in a new table": func(n int) Round {
			xs := names(n, "")
			return func() int { return len(table(xs)) }
		},
		"HashMap.set, by ints": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() int {
				m := map[int32]int32{}
				for i, x := range xs {
					m[int32(x)] = int32(i)
				}
				return len(m)
			}
		},
		"HashMap.get, by points": func(n int) Round {
			m, xs := map[[2]int32]string{}, names(n, "")
			for i, x := range xs {
				m[[2]int32{int32(i % 100), int32(i / 100)}] = x
			}
			return func() (sum int) {
				for i := range n {
					sum += len(m[[2]int32{int32(i%100 + 1), int32(i / 100)}])
				}
				return
			}
		},
		"get": func(n int) Round {
			d, xs := table(names(n, "")), names(n, "")
			return func() (sum int) {
				for _, x := range xs {
					sum += d[x]
				}
				return
			}
		},
		"has, of absent keys": func(n int) Round {
			d, xs := table(names(n, "")), names(n, "no_")
			return func() (sum int) {
				for _, x := range xs {
					sum += bit(has(d, x)) + 1
				}
				return
			}
		},
		"get, by long keys": func(n int) Round {
			d, xs := table(names(n, folder)), names(n, folder)
			return func() (sum int) {
				for _, x := range xs {
					sum += d[x]
				}
				return
			}
		},
		"get, by a literal": func(n int) Round {
			d := table(names(n, ""))
			return func() (sum int) {
				for i := range n {
					d["sword_0"] = i
					sum += d["Potion_7919"]
				}
				return
			}
		},
		"get, by a template": func(n int) Round {
			d := map[string]int{}
			for i := range n {
				d[cell(i%100, i/100)] = i
			}
			return func() (sum int) {
				for i := range n {
					sum += d[cell(i%100, i/100)]
				}
				return
			}
		},
		"counting": func(n int) Round {
			d, xs := table(names(n, "")), names(n, "")
			return func() int {
				for _, x := range xs {
					d[x]++
				}
				return d[xs[0]]
			}
		},
		"remove and set": func(n int) Round {
			d, xs := table(names(n, "")), names(n, "")
			return func() (sum int) {
				for i, x := range xs {
					delete(d, x)
					d[xs[(i+n/2)%n]] = i
					sum += len(d)
				}
				return
			}
		},
		"keys": func(n int) Round {
			d := table(names(n, ""))
			return func() (sum int) {
				for _, key := range slices.Collect(maps.Keys(d)) {
					sum += len(key)
				}
				return
			}
		},
		"Set.clear, add and has": func(n int) Round {
			s, xs := map[string]bool{}, names(n, "")
			return func() (sum int) {
				clear(s)
				for i, x := range xs {
					sum += bit(s[xs[n-1-i]])
					s[x] = true
				}
				return sum + len(s)
			}
		},
	}, nil)
}
