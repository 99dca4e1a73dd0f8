// `Noise`, beside the same formulas in Go. A size is a count of samples.
package main

func lattice(cx, cy int, seed uint32) uint32 {
	return mix(seed + 374761393*uint32(cx) + 0xC2B2AE35*uint32(cy))
}

func signed(x Fixed) Fixed { return max(-one, min(x, one)) }

func fade(t Fixed) Fixed {
	cube := mul(mul(t, t), t)
	fourth := mul(cube, t)
	return 6*mul(fourth, t) - 15*fourth + 10*cube
}

const diagonal = 46341

var slopes = [8][2]Fixed{
	{one, 0}, {-one, 0}, {0, one}, {0, -one},
	{diagonal, diagonal}, {-diagonal, diagonal}, {diagonal, -diagonal}, {-diagonal, -diagonal},
}

func slope(cx, cy int, seed uint32, dx, dy Fixed) Fixed {
	g := slopes[lattice(cx, cy, seed)&7]
	return mul(g[0], dx) + mul(g[1], dy)
}

func value(x, y Fixed, seed uint32) Fixed {
	cx, cy, across := int(x>>16), int(y>>16), fade(x&0xFFFF)
	at := func(cx, cy int) Fixed { return Fixed(lattice(cx, cy, seed)&0x1FFFF) - one }
	return signed(lerp(lerp(at(cx, cy), at(cx+1, cy), across), lerp(at(cx, cy+1), at(cx+1, cy+1), across), fade(y&0xFFFF)))
}

func perlin(x, y Fixed, seed uint32) Fixed {
	cx, cy, dx, dy := int(x>>16), int(y>>16), x&0xFFFF, y&0xFFFF
	across := fade(dx)
	top := lerp(slope(cx, cy, seed, dx, dy), slope(cx+1, cy, seed, dx-one, dy), across)
	bottom := lerp(slope(cx, cy+1, seed, dx, dy-one), slope(cx+1, cy+1, seed, dx-one, dy-one), across)
	return signed(mul(lerp(top, bottom, fade(dy)), 92682))
}

func offsets(x, y Fixed, cx, cy int) (Fixed, Fixed) {
	unskew := Fixed(13849 * (cx + cy))
	return x - Fixed(cx)*one + unskew, y - Fixed(cy)*one + unskew
}

func corner(x, y Fixed, cx, cy int, seed uint32) Fixed {
	dx, dy := offsets(x, y, cx, cy)
	near := one/2 - mul(dx, dx) - mul(dy, dy)
	if near <= 0 {
		return 0
	}
	return mul(mul(mul(near, near), mul(near, near)), slope(cx, cy, seed, dx, dy))
}

func simplex(x, y Fixed, seed uint32) Fixed {
	skew := mul(x+y, 23994)
	cx, cy := int((x+skew)>>16), int((y+skew)>>16)
	dx, dy := offsets(x, y, cx, cy)
	side := bit(dx > dy)
	return signed(45 * (corner(x, y, cx, cy, seed) + corner(x, y, cx+1, cy+1, seed) + corner(x, y, cx+side, cy+1-side, seed)))
}

func fbm(x, y Fixed, seed uint32, octaves int) Fixed {
	var sum, total Fixed
	for octave := range octaves {
		sum += mul(simplex(x<<octave, y<<octave, seed+uint32(octave)), one>>octave)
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
