// `Map` and `Grid`. A size is the cells of a square map.
package main

import (
	"bytes"
	"cmp"
	"container/heap"
	"math"
	"slices"
)

type Cell struct{ x, y int }

var side int
var tiles []byte

func inside(x, y int) bool { return x >= 0 && x < side && y >= 0 && y < side }
func (c Cell) index() int  { return c.y*side + c.x }
func (c Cell) open() bool  { return get(c.x, c.y) != '#' }
func (c Cell) around() [4]Cell {
	return [4]Cell{{c.x + 1, c.y}, {c.x - 1, c.y}, {c.x, c.y + 1}, {c.x, c.y - 1}}
}

func get(x, y int) byte {
	if !inside(x, y) {
		return '#'
	}
	return tiles[y*side+x]
}

func set(x, y int, glyph byte) {
	if inside(x, y) {
		tiles[y*side+x] = glyph
	}
}

func rect(x, y, width, height int, glyph byte) {
	for j := max(y, 0); j < min(y+height, side); j++ {
		row := tiles[j*side:][max(x, 0):min(x+width, side)]
		for i := range row {
			row[i] = glyph
		}
	}
}

func dig(n int) {
	side = int(math.Sqrt(float64(n)))
	tiles = bytes.Repeat([]byte{' '}, side*side)
	for i, roll := range numbers(side*side, 7) {
		if x, y := i%side, i/side; roll == 0 && min(x, y) > 0 && max(x, y) < side-1 {
			tiles[i] = '#'
		}
	}
}

func digest() (sum int) {
	for _, tile := range tiles {
		sum = sum*31 + int(tile)
	}
	return
}

func line(from, to Cell) func(func(Cell) bool) {
	return func(yield func(Cell) bool) {
		dx, dy, stepX, stepY := abs(to.x-from.x), abs(to.y-from.y), cmp.Compare(to.x, from.x), cmp.Compare(to.y, from.y)
		for at, miss := from, dx-dy; yield(at) && at != to; {
			twice := 2 * miss
			if twice > -dy {
				miss, at.x = miss-dy, at.x+stepX
			}
			if twice < dx {
				miss, at.y = miss+dx, at.y+stepY
			}
		}
	}
}

func sees(from, to Cell) bool {
	for cell := range line(from, to) {
		if !cell.open() {
			return false
		}
	}
	return true
}

func flood(start Cell) []Cell {
	seen, found := make([]bool, len(tiles)), []Cell{start}
	seen[start.index()] = true
	for i := 0; i < len(found); i++ {
		for _, next := range found[i].around() {
			if next.open() && !seen[next.index()] {
				seen[next.index()] = true
				found = append(found, next)
			}
		}
	}
	return found
}

// A Frontier holds a cost above a cell's index, so that ties go to the least index.
type Frontier []int

func (f Frontier) Len() int           { return len(f) }
func (f Frontier) Less(i, j int) bool { return f[i] < f[j] }
func (f Frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *Frontier) Push(x any)        { *f = append(*f, x.(int)) }

func (f *Frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

func aStar(start, goal Cell) (cells []Cell) {
	steps, parent := slices.Repeat([]int{math.MaxInt}, len(tiles)), make([]Cell, len(tiles))
	steps[start.index()] = 0
	for frontier := (&Frontier{start.index()}); frontier.Len() > 0; {
		index := heap.Pop(frontier).(int) & 0xFFFF
		at := Cell{index % side, index / side}
		if at == goal {
			for ; at != start; at = parent[at.index()] {
				cells = append(cells, at)
			}
			cells = append(cells, start)
			slices.Reverse(cells)
			return
		}
		for _, next := range at.around() {
			if onward := steps[index] + 1; next.open() && onward < steps[next.index()] {
				steps[next.index()], parent[next.index()] = onward, at
				heap.Push(frontier, (onward+abs(next.x-goal.x)+abs(next.y-goal.y))<<16|next.index())
			}
		}
	}
	return
}

func main() {
	measure(Cases{
		"set": func(n int) Round {
			dig(n)
			return func() int {
				for y := range side {
					for x := range side {
						set(x, y, byte('a'+(x+y)&15))
					}
				}
				return int(get(1, 1))
			}
		},
		"get": func(n int) Round {
			dig(n)
			return func() (sum int) {
				for y := range side {
					for x := range side {
						sum += int(get(x+1, y))
					}
				}
				return
			}
		},
		"row": func(n int) Round {
			dig(n)
			cells := prose(side)
			return func() int {
				for y := range side {
					copy(tiles[y*side:][:side], cells)
				}
				return int(get(1, 1))
			}
		},
		"fill, rect and border": func(n int) Round {
			dig(n)
			return func() int {
				rect(0, 0, side, side, '.')
				rect(2, 2, side/2, side/2, '~')
				rect(0, 0, side, 1, '#')
				rect(0, side-1, side, 1, '#')
				rect(0, 0, 1, side, '#')
				rect(side-1, 0, 1, side, '#')
				return int(get(2, 2))
			}
		},
		"Grid.line": func(n int) Round {
			dig(n)
			return func() (sum int) {
				for y := range side {
					sum += slices.Collect(line(Cell{}, Cell{side - 1, y}))[side/2].y
				}
				return
			}
		},
		"Grid.line_of_sight": func(n int) Round {
			dig(n)
			return func() (sum int) {
				for y := range side {
					for x := range side {
						sum += bit(sees(Cell{}, Cell{x, y}))
					}
				}
				return
			}
		},
		"Grid.flood": func(n int) Round {
			dig(n)
			return func() int {
				cells := flood(Cell{})
				return len(cells) + cells[len(cells)/2].x
			}
		},
		"Grid.a_star": func(n int) Round {
			dig(n)
			return func() int {
				cells := aStar(Cell{}, Cell{side - 1, side - 1})
				return len(cells) + cells[len(cells)/2].x
			}
		},
	}, digest)
}
