// The engine's systems and `Light`, as the plain loops that a Go game would have. Bodies are found through a map of cells.
package main

import "math"

type body struct{ x, y, hit int }
type motion struct{ ticks, dur, from, to, ease, value int }

const side, cell = 8, 16

func slide(bodies []body, cells map[[2]int][]int, own, step int) {
	b, wanted := &bodies[own], step
	for cy := (b.y - cell) >> 4; cy <= (b.y+side)>>4; cy++ {
		for cx := (b.x - cell) >> 4; cx <= (b.x+cell)>>4; cx++ {
			for _, i := range cells[[2]int{cx, cy}] {
				o := bodies[i]
				if i == own || o.y >= b.y+side || b.y >= o.y+side {
					continue
				}
				if step > 0 && o.x >= b.x+side {
					step = min(step, o.x-b.x-side)
				} else if step < 0 && o.x+side <= b.x {
					step = max(step, o.x+side-b.x)
				}
			}
		}
	}
	b.x, b.hit = b.x+step, bit(step != wanted)
}

func (m *motion) step() {
	m.ticks = min(m.ticks+1, m.dur)
	t := min(m.ticks*1024/m.dur, 1024)
	rising, falling := t*t/1024, (1024-t)*(1024-t)/1024
	switch {
	case m.ease == 1:
		t = rising
	case m.ease == 2:
		t = 1024 - falling
	case m.ease == 3 && t < 512:
		t = 2 * rising
	case m.ease == 3:
		t = 1024 - 2*falling
	}
	m.value = m.from + (m.to-m.from)*t/1024
}

var screen [240][320]int32

func light(x, y, radius, color int) {
	for row := max(y-radius, 0); row < min(y+radius, 240); row++ {
		for column := max(x-radius, 0); column < min(x+radius, 320); column++ {
			distance := int(math.Sqrt(float64((column-x)*(column-x) + (row-y)*(row-y))))
			if distance >= radius {
				continue
			}
			share, lit := (radius-distance)<<16/radius, 0
			for shift := 0; shift < 24; shift += 8 {
				lit |= min(int(screen[row][column])>>shift&255+(color>>shift&255)*share>>16, 255) << shift
			}
			screen[row][column] = int32(lit)
		}
	}
}

func main() {
	measure(Cases{
		"bodies that collide": func(n int) Round {
			bodies, cells, turns := make([]body, n), map[[2]int][]int{}, 0
			for i := range bodies {
				bodies[i] = body{x: i % 100 * 12, y: i / 100 * 12}
			}
			return func() (sum int) {
				turns++
				for key, members := range cells {
					cells[key] = members[:0]
				}
				for i, b := range bodies {
					key := [2]int{b.x >> 4, b.y >> 4}
					cells[key] = append(cells[key], i)
				}
				for i := range bodies {
					slide(bodies, cells, i, 3-6*((i+turns)%2))
					sum += bodies[i].x + bodies[i].hit
				}
				return
			}
		},
		"Motion.to and its system": func(n int) Round {
			motions := make([]motion, n)
			return func() (sum int) {
				for i := range motions {
					motions[i] = motion{dur: 1 + i%7, from: i, to: 5000, ease: i % 4, value: i}
				}
				for i := range motions {
					motions[i].step()
					sum += motions[i].value
				}
				return
			}
		},
		"Light.point": func(n int) Round {
			radius := int(math.Sqrt(float64(n))) / 2
			return func() int {
				light(160, 120, radius, 0x604020)
				return int(screen[121][162])
			}
		},
	}, nil)
}
