// `Ease`, `Tween`, `Anim` and `Color`. A size is a count of calls.
package main

func pingPong(t, n int) int { return n - abs(t%(2*n)-n) }

func bounce(t Fixed) Fixed {
	arc := func(middle, base Fixed) Fixed { return mul(mul(t-middle, t-middle), 495616) + base }
	switch {
	case t < 23831:
		return arc(0, 0)
	case t < 47663:
		return arc(35747, 49152)
	case t < 59578:
		return arc(53620, 61440)
	}
	return arc(62557, 64512)
}

func blend(c, d int, t Fixed) int {
	channel := func(shift int) int {
		from, to := c>>shift&255, d>>shift&255
		return (from + (to-from)*int(t)>>16) << shift
	}
	return channel(16) | channel(8) | channel(0)
}

func main() {
	measure(Cases{
		"Ease.in, out and in_out": func(n int) Round {
			xs := amounts(n, 1)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(mul(x, x) + mul(x, 2*one-x) + 3*mul(x, x) - 2*mul(mul(x, x), x))
				}
				return
			}
		},
		"Ease.bounce": func(n int) Round {
			xs := amounts(n, 1)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(bounce(x))
				}
				return
			}
		},
		"Tween.progress, yoyo and round": func(n int) Round {
			xs := amounts(n, 10)
			return func() (sum int) {
				for _, x := range xs {
					sum += 10 + (290*int(min(div(x, 7*one), one))+32768)>>16 + pingPong(int(div(x, 3*one)), 65536)
				}
				return
			}
		},
		"Anim.frame and pingpong": func(n int) Round {
			xs := amounts(n, 100)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(x)*12>>16%n + pingPong(int(x)*12>>16, n-1)
				}
				return
			}
		},
		"Color.rgb, lerp and lighten": func(n int) Round {
			xs := amounts(n, 1)
			return func() (sum int) {
				for i, x := range xs {
					sum += blend(blend(i&255<<16|40<<8|90, 0x20C0FF, x), 0xFFFFFF, one/4)
				}
				return
			}
		},
	}, nil)
}
