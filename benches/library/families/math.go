// `Math`, `Angle` and `Percent`. A size is a count of calls.
package main

import (
	"cmp"
	"math"
)

func posmod(a, m int) int { return (a%m + m) % m }

func smoothstep(a, b, v Fixed) Fixed {
	t := max(0, min(div(v-a, b-a), one))
	return mul(mul(t, t), 3*one-2*t)
}

func wrapAngle(a Fixed) Fixed { return Fixed(posmod(int(a)+205887, 411775)) - 205887 }

func main() {
	measure(Cases{
		"min, max, abs, clamp and sign": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for i, x := range xs {
					sum += max(min(x, 9000), i) + abs(x-n) + max(i, min(x, 500000))*cmp.Compare(x, 7000)
				}
				return
			}
		},
		"posmod, wrap and ping_pong": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					sum += posmod(-x, n) + posmod(x+5, n+5) - 5 + n - abs(posmod(x, 2*n)-n)
				}
				return
			}
		},
		"floor, ceil and round": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					v := float64(x+1) / 99991
					sum += int((math.Floor(v) + math.Ceil(v) + math.Round(v)) * 1000)
				}
				return
			}
		},
		"sqrt and hypot": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					v := float64(x+1) / 99991
					sum += int((math.Sqrt(v) + math.Sqrt(v*v+9)) * 1000)
				}
				return
			}
		},
		"sin, cos and atan2": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					v := float64(x+1) / 99991
					sum += int((math.Sin(v) + math.Cos(v) + math.Atan2(v, 2)) * 1000)
				}
				return
			}
		},
		"exp, log and pow": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					v := float64(x+1) / 99991
					sum += int((math.Exp(v) + math.Log(v) + math.Pow(v, 1.7)) * 1000)
				}
				return
			}
		},
		"fixed lerp, remap and smoothstep": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(lerp(5*one, 9*one, div(x, 100*one)) + smoothstep(10*one, 90*one, x))
				}
				return
			}
		},
		"fixed sqrt and hypot": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(root(x) + root(mul(x, x)+9*one))
				}
				return
			}
		},
		"fixed sin, cos and atan2": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(sin(x) + cos(x) + atan2(x, 2*one))
				}
				return
			}
		},
		"Angle.diff and lerp": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(wrapAngle(one-x) + wrapAngle(x+mul(wrapAngle(2*one-x), one/4)))
				}
				return
			}
		},
		"Percent.of and apply": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(mul(40*one, min(div(50*one, x+one), one)))
				}
				return
			}
		},
	}, nil)
}
