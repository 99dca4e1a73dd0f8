// `Noise`, beside the same formulas in Go. A size is a count of samples.
package main

func lattice(cx, cy int, seed uint32) uint32 { return mix(mix(mix(^seed)+uint32(cx)) + uint32(cy)) }
func signed(x Fixed) Fixed                   { return max(-one, min(x, one)) }

func fade(t Fixed) Fixed {
	return max(0, min(mul(t, mul(t, mul(t, mul(t, t*6-15*one)+10*one))), one))
}

func slope(cx, cy int, seed uint32, dx, dy Fixed) Fixed {
	hash := lattice(cx, cy, seed)
	if hash&1 != 0 {
		dx = -dx
	}
	if hash&2 != 0 {
		dy = -dy
	}
	if hash&4 != 0 {
		return dx + dy
	}
	if hash&8 != 0 {
		return mul(dx, 92681)
	}
	return mul(dy, 92681)
}

func value(x, y Fixed, seed uint32) Fixed {
	cx, cy, across := int(x>>16), int(y>>16), fade(x&0xFFFF)
	at := func(cx, cy int) Fixed { return Fixed(lattice(cx, cy, seed)&0x1FFFF) - one }
	return lerp(lerp(at(cx, cy), at(cx+1, cy), across), lerp(at(cx, cy+1), at(cx+1, cy+1), across), fade(y&0xFFFF))
}

func perlin(x, y Fixed, seed uint32) Fixed {
	cx, cy, dx, dy := int(x>>16), int(y>>16), x&0xFFFF, y&0xFFFF
	across := fade(dx)
	top := lerp(slope(cx, cy, seed, dx, dy), slope(cx+1, cy, seed, dx-one, dy), across)
	bottom := lerp(slope(cx, cy+1, seed, dx, dy-one), slope(cx+1, cy+1, seed, dx-one, dy-one), across)
	return signed(lerp(top, bottom, fade(dy)))
}

func corner(cx, cy int, seed uint32, u, v Fixed) Fixed {
	unskew := Fixed(int(u+v) * 221590 / 1048576)
	u, v = u-unskew, v-unskew
	near := one/2 - mul(u, u) - mul(v, v)
	if near <= 0 {
		return 0
	}
	return mul(mul(mul(mul(70*near, near), near), near), slope(cx, cy, seed, u, v))
}

func simplex(x, y int, seed uint32) Fixed {
	skew := (x + y) * 383805 / 1048576
	cx, cy, u, v := (x+skew)>>16, (y+skew)>>16, Fixed((x+skew)&65535), Fixed((y+skew)&65535)
	side := bit(u > v)
	sum := corner(cx, cy, seed, u, v) + corner(cx+1, cy+1, seed, u-one, v-one)
	return signed(sum + corner(cx+side, cy+1-side, seed, u-Fixed(side)*one, v-Fixed(1-side)*one))
}

func fbm(x, y Fixed, seed uint32, octaves int) Fixed {
	var sum, total Fixed
	for octave := range octaves {
		sum += mul(simplex(int(x)<<octave, int(y)<<octave, seed+uint32(octave)*0x9E3779B9), one>>octave)
		total += one >> octave
	}
	return signed(div(sum, total))
}

func cellular(x, y Fixed, seed uint32) Fixed {
	nearest := 8 * one
	for j := -1; j < 2; j++ {
		for i := -1; i < 2; i++ {
			hash := lattice(int(x>>16)+i, int(y>>16)+j, seed)
			dx, dy := Fixed(i)*one+Fixed(hash&65535)-x&0xFFFF, Fixed(j)*one+Fixed(hash>>16)-y&0xFFFF
			nearest = min(nearest, mul(dx, dx)+mul(dy, dy))
		}
	}
	return root(nearest)
}

func main() {
	measure(Cases{
		"value2": func(n int) Round {
			xs := amounts(n, 50)
			return func() (sum int) {
				for i, x := range xs {
					sum += int(value(x, xs[n-1-i], 7))
				}
				return
			}
		},
		"perlin2": func(n int) Round {
			xs := amounts(n, 50)
			return func() (sum int) {
				for i, x := range xs {
					sum += int(perlin(x, xs[n-1-i], 7))
				}
				return
			}
		},
		"fbm2": func(n int) Round {
			xs := amounts(n, 50)
			return func() (sum int) {
				for i, x := range xs {
					sum += int(fbm(x, xs[n-1-i], 7, 4))
				}
				return
			}
		},
		"cellular2": func(n int) Round {
			xs := amounts(n, 50)
			return func() (sum int) {
				for i, x := range xs {
					sum += int(cellular(x, xs[n-1-i], 7))
				}
				return
			}
		},
	}, nil)
}
