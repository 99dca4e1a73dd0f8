// `World`, `Pool`, `Prefab` and `Save`, beside a slice of structs and Go's `gob`. A size is a count of entities.
package main

import (
	"bytes"
	"encoding/gob"
	"os"
)

type Entity struct {
	Has    [2]bool
	Values [2][2]int32
}

type World struct {
	Entities []Entity
	Free     []int
}

var world World
var props = map[string]int{"Spot": 0, "Health": 1}
var fields = map[string]int{"x": 0, "y": 1, "hp": 0, "armour": 1}
var prefabs = map[string]Entity{"Orc": monster(0, 0, 30)}

func monster(x, y, hp int32) Entity { return Entity{[2]bool{true, true}, [2][2]int32{{x, y}, {hp, 2}}} }
func get(e, prop, field int) int    { return int(world.Entities[e].Values[prop][field]) }
func set(e, prop, field, value int) { world.Entities[e].Values[prop][field] = int32(value) }

func spawn(entity Entity) int {
	if len(world.Free) == 0 {
		world.Entities = append(world.Entities, entity)
		return len(world.Entities) - 1
	}
	id := world.Free[len(world.Free)-1]
	world.Entities[id], world.Free = entity, world.Free[:len(world.Free)-1]
	return id
}

func despawn(id int) { world.Entities[id], world.Free = Entity{}, append(world.Free, id) }

func next(prop, from int) int {
	for e := from; e < len(world.Entities); e++ {
		if world.Entities[e].Has[prop] {
			return e
		}
	}
	return -1
}

func populate(n int) {
	for i := range int32(n) {
		spawn(monster(i, -i, i&255))
	}
}

func capture() []byte {
	var image bytes.Buffer
	gob.NewEncoder(&image).Encode(world)
	return image.Bytes()
}

func restore(image []byte) bool {
	world = World{}
	return gob.NewDecoder(bytes.NewReader(image)).Decode(&world) == nil
}

func main() {
	measure(Cases{
		"Prefab.spawn and despawn": func(n int) Round {
			ids := make([]int, n)
			return func() int {
				for i := range ids {
					ids[i] = spawn(prefabs["Orc"])
				}
				live := len(world.Entities) - len(world.Free)
				for _, id := range ids {
					despawn(id)
				}
				return live + ids[0]
			}
		},
		"query_next, get and set": func(n int) Round {
			populate(n)
			health, hp := props["Health"], fields["hp"]
			return func() (sum int) {
				for e := next(health, 0); e >= 0; e = next(health, e+1) {
					sum += get(e, health, hp)
					set(e, health, hp, sum&255)
				}
				return
			}
		},
		"save and load": func(n int) Round {
			populate(n)
			return func() int { return bit(restore(capture())) + get(n-1, props["Health"], fields["hp"]) }
		},
		"Save.write and read": func(n int) Round {
			populate(n)
			return func() int {
				written := replace("go.sav", capture())
				return bit(written && restore(must(os.ReadFile("go.sav")))) + get(n-1, props["Health"], fields["hp"])
			}
		},
	}, nil)
}
