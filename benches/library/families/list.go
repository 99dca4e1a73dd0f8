// `List`. A size is the length of a list.
package main

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

type Unit struct{ id, power int }

func army(n int) (units []*Unit) {
	for i, power := range numbers(n, 1000000) {
		units = append(units, &Unit{i, power})
	}
	return
}

func byPower(a, b *Unit) int { return cmp.Compare(a.power, b.power) }

func distinct(picks []int, limit int) (count int) {
	seen := make([]byte, limit)
	for _, pick := range picks {
		count += 1 - int(seen[pick])
		seen[pick] = 1
	}
	return
}

func main() {
	measure(Cases{
		"push": func(n int) Round {
			return func() int {
				var xs []int
				for i := range n {
					xs = append(xs, i)
				}
				return xs[n/2]
			}
		},
		"push, pop and clear": func(n int) Round {
			var xs []int
			return func() (sum int) {
				for i := range n {
					xs = append(xs, i)
				}
				for range n / 2 {
					top := xs[len(xs)-1]
					xs = xs[:len(xs)-1]
					sum += top + xs[0] + xs[len(xs)-1]
				}
				xs = xs[:0]
				return
			}
		},
		"remove_at(q, 0) as a queue": func(n int) Round {
			q := numbers(n, 1000000)
			return func() (sum int) {
				for range n {
					head := q[0]
					q = append(q[1:], head+1)
					sum += head
				}
				return
			}
		},
		"remove_at(q, 0) of records": func(n int) Round {
			q := army(n)
			return func() (sum int) {
				for range n {
					head := q[0]
					q = append(q[1:], head)
					sum += head.power
				}
				return
			}
		},
		"insert and remove_at": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() int {
				xs = slices.Insert(xs, n/3, xs[n-1])
				xs = slices.Delete(xs, n/2, n/2+1)
				return xs[n/2-1]
			}
		},
		"remove": func(n int) Round {
			units := army(n)
			return func() int {
				unit := units[n/2]
				at := slices.Index(units, unit)
				units = append(slices.Delete(units, at, at+1), unit)
				return unit.power
			}
		},
		"index_of and contains": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() int { return slices.Index(xs, xs[n-1]) + bit(slices.Contains(xs, -1)) }
		},
		"index_of a text": func(n int) Round {
			xs := names(n, "")
			wanted := names(n, "")[n-1]
			return func() int { return slices.Index(xs, wanted) }
		},
		"reverse and swap": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() int {
				slices.Reverse(xs)
				xs[0], xs[n/2] = xs[n/2], xs[0]
				return xs[0]
			}
		},
		"sort": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() int {
				sorted := slices.Clone(xs)
				slices.Sort(sorted)
				return sorted[0] + sorted[n/2]
			}
		},
		"sort_by": func(n int) Round {
			units := army(n)
			return func() int {
				sorted := slices.Clone(units)
				slices.SortStableFunc(sorted, byPower)
				return sorted[0].id + sorted[n/2].id
			}
		},
		"sort_desc_by": func(n int) Round {
			units := army(n)
			return func() int {
				sorted := slices.Clone(units)
				slices.SortStableFunc(sorted, func(a, b *Unit) int { return byPower(b, a) })
				return sorted[0].id + sorted[n/2].id
			}
		},
		"sort_with": func(n int) Round {
			units := army(n)
			return func() int {
				sorted := slices.Clone(units)
				slices.SortStableFunc(sorted, byPower)
				return sorted[0].id + sorted[n/2].id
			}
		},
		"sort_with on sorted input": func(n int) Round {
			units := army(n)
			slices.SortStableFunc(units, byPower)
			return func() int {
				sorted := slices.Clone(units)
				slices.SortStableFunc(sorted, byPower)
				return sorted[0].id + sorted[n/2].id
			}
		},
		"sample": func(n int) Round {
			pool := rand.Perm(n)
			return func() int {
				picks := slices.Clone(pool)
				for i := range n / 2 {
					j := i + rand.IntN(n-i)
					picks[i], picks[j] = picks[j], picks[i]
				}
				return distinct(picks[:n/2], n)
			}
		},
	}, nil)
}
