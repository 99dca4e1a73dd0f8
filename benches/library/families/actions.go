// Row reducers and table machines, as a queue of structs and a switch. A size is a count of rows.
package main

const (
	off = iota
	on
	dim
)

type Post struct{ lamp, oil int }

type Fill struct{ post, oil int }

type Table struct {
	rec  []*Post
	rows []int
}

func build(n int) *Table {
	table := &Table{}
	for i := range n {
		table.rec = append(table.rec, &Post{oil: i})
		table.rows = append(table.rows, i)
	}
	return table
}

func (table *Table) row(handle int) int {
	if handle < 0 || handle >= len(table.rows) {
		return -1
	}
	return table.rows[handle]
}

func main() {
	measure(Cases{
		"an action through a row reducer": func(n int) Round {
			table := build(n)
			var queue []Fill
			return func() int {
				for i := range n {
					queue = append(queue, Fill{i, 3})
				}
				for _, fill := range queue {
					if row := table.row(fill.post); row >= 0 {
						table.rec[row].oil += fill.oil
					}
				}
				queue = queue[:0]
				return table.rec[n-1].oil
			}
		},
		"a machine's tick": func(n int) Round {
			table := build(n)
			return func() int {
				for _, post := range table.rec {
					switch {
					case post.lamp == off:
						post.lamp = on
						post.oil++
					case post.lamp == on && post.oil&3 == 0:
						post.lamp = dim
						post.oil++
					default:
						post.lamp = off
					}
				}
				return table.rec[n-1].oil
			}
		},
	}, nil)
}
