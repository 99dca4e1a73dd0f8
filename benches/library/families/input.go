// `Input`, beside a table of held keys and a map of actions. A size is a count of calls, or of actions.
package main

import "slices"

type Keys [256]bool

var held, before Keys
var bindings = map[string][]int{}

func active(action string, keys *Keys) bool {
	return slices.ContainsFunc(bindings[action], func(key int) bool { return keys[key] })
}

func main() {
	measure(Cases{
		"key_down and axis_i": func(n int) Round {
			held['d'] = true
			return func() (sum int) {
				for i := range n {
					sum += bit(held['a'+i&15]) + bit(held['d']) - bit(held['a'])
				}
				return
			}
		},
		"active and just_pressed": func(n int) Round {
			xs := names(n, "")
			for i, x := range xs {
				bindings[x] = append(bindings[x], 'a'+i&15)
			}
			held['d'] = true
			return func() (sum int) {
				for _, x := range xs {
					sum += bit(active(x, &held)) + bit(active(x, &held) && !active(x, &before))
				}
				return
			}
		},
	}, nil)
}
