// `Value` and `Json`, beside trees of Go's `any`. A size is a count of keys, items or heroes.
package main

import "encoding/json"

func objectOf(keys []string) map[string]any {
	object := map[string]any{}
	for i, key := range keys {
		object[key] = i
	}
	return object
}

func party(heroes []string) (list []any) {
	for i, name := range heroes {
		list = append(list, map[string]any{"alive": i%3 > 0, "level": i, "name": name, "pos": []any{i * 37, -i}})
	}
	return
}

func parse(text []byte) (tree any) {
	if err := json.Unmarshal(text, &tree); err != nil {
		panic(err)
	}
	return
}

func main() {
	measure(Cases{
		"put, in a new object": func(n int) Round {
			xs := names(n, "")
			return func() int { return len(objectOf(xs)) }
		},
		"get, of every key": func(n int) Round {
			object, xs := objectOf(names(n, "")), names(n, "")
			return func() (sum int) {
				for _, x := range xs {
					sum += object[x].(int)
				}
				return
			}
		},
		"has, of absent keys": func(n int) Round {
			object, xs := objectOf(names(n, "")), names(n, "no_")
			return func() (sum int) {
				for _, x := range xs {
					sum += bit(object[x] != nil) + 1
				}
				return
			}
		},
		"key_at and at": func(n int) Round {
			object := objectOf(names(n, ""))
			return func() (sum int) {
				for key, item := range object {
					sum += len(key) + item.(int)
				}
				return
			}
		},
		"add and at": func(n int) Round {
			return func() (sum int) {
				var list []any
				for i := range n {
					list = append(list, i*1000)
				}
				for _, item := range list {
					sum += item.(int)
				}
				return
			}
		},
		"a tree of small objects": func(n int) Round {
			xs := names(n, "")
			return func() int { return len(party(xs)) }
		},
		"Json.encode": func(n int) Round {
			tree := party(names(n, ""))
			return func() int {
				text := must(json.Marshal(tree))
				return len(text)*31 + int(text[len(text)/2])
			}
		},
		"Json.parse": func(n int) Round {
			text := must(json.Marshal(party(names(n, ""))))
			return func() int { return int(parse(text).([]any)[n-1].(map[string]any)["level"].(float64)) }
		},
		"Json.parse, of one object": func(n int) Round {
			text := must(json.Marshal(objectOf(names(n, ""))))
			return func() int { return len(parse(text).(map[string]any)) }
		},
	}, nil)
}
