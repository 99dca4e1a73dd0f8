// `Reflect` and `Query`, beside a slice of structs and maps by name. A size is a count of entities.
package main

import "slices"

type Entity struct {
	Kind   int
	Has    [2]bool
	Values [2][2]int32
}

var entities []Entity
var props = []string{"Spot", "Health"}
var fields = [][]string{{"x", "y"}, {"hp", "armour"}}

func populate(n int) {
	for i, x := range numbers(n, 1000) {
		entity := Entity{1, [2]bool{true, true}, [2][2]int32{{int32(x), int32(i)}, {int32(i & 255), 2}}}
		if i%4 == 3 {
			entity = Entity{Kind: 2, Has: [2]bool{true, false}}
		}
		entities = append(entities, entity)
	}
}

func nearest(prop, place, across, down, x, y int) int {
	best, least := -1, 0
	for e := range entities {
		if entity := &entities[e]; entity.Has[prop] && entity.Has[place] {
			dx, dy := int(entity.Values[place][across])-x, int(entity.Values[place][down])-y
			if distance := dx*dx + dy*dy; best < 0 || distance < least {
				best, least = e, distance
			}
		}
	}
	return best
}

func count(prop int) (found int) {
	for e := range entities {
		found += bit(entities[e].Has[prop])
	}
	return
}

func serialize(entity *Entity) map[string]any {
	whole := map[string]any{"@kind": entity.Kind}
	for prop, name := range props {
		if entity.Has[prop] {
			part := map[string]any{}
			for field, name := range fields[prop] {
				part[name] = entity.Values[prop][field]
			}
			whole[name] = part
		}
	}
	return whole
}

func apply(entity *Entity, whole map[string]any) (stored int) {
	for name, part := range whole {
		if prop := slices.Index(props, name); prop >= 0 && entity.Has[prop] {
			for name, value := range part.(map[string]any) {
				entity.Values[prop][slices.Index(fields[prop], name)] = value.(int32)
				stored++
			}
		}
	}
	return
}

func main() {
	measure(Cases{
		"Query.nearest and count": func(n int) Round {
			populate(n)
			health, spot := slices.Index(props, "Health"), slices.Index(props, "Spot")
			return func() int { return nearest(health, spot, 0, 1, 500, n/2) + count(health) }
		},
		"Reflect.serialize and apply": func(n int) Round {
			populate(n)
			return func() (sum int) {
				for i := 1; i < n; i++ {
					sum += apply(&entities[i-1], serialize(&entities[i]))
					sum += int(entities[i-1].Values[0][0])
				}
				return
			}
		},
	}, nil)
}
