// `Random` and `Fx`, beside the same stream in Go. A size is a count of draws, or of weights.
package main

var stream uint32 = 7

func draw() int {
	stream ^= stream << 13
	stream ^= stream >> 17
	stream ^= stream << 5
	return int(stream & 0x7FFFFFFF)
}

func weighted(weights []int) (at int) {
	total := 0
	for _, weight := range weights {
		total += max(weight, 0)
	}
	for rest := draw() % total; rest >= weights[at]; at++ {
		rest -= max(weights[at], 0)
	}
	return
}

type Spark struct{ x, y, color, vx, vy, life, size int }

func main() {
	measure(Cases{
		"int and range": func(n int) Round {
			return func() (sum int) {
				for range n {
					sum += draw()%n + draw()%10 - 3
				}
				return
			}
		},
		"chance and value": func(n int) Round {
			return func() (sum int) {
				for range n {
					sum += bit(draw()%100 < 30) + draw()%65536
				}
				return
			}
		},
		"Fx.sparks and clear": func(n int) Round {
			var sparks []Spark
			return func() int {
				sparks = sparks[:0]
				for range n {
					sparks = append(sparks, Spark{160, 120, 0xFFCC00, draw()%7 - 3, draw()%7 - 3, 18 + draw()%9, 1 + draw()%3})
				}
				return draw() % 1000
			}
		},
		"weighted": func(n int) Round {
			weights := numbers(n, 100)
			return func() int { return weighted(weights) }
		},
	}, nil)
}
