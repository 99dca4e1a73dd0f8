// `Screen`, `Camera` and `Sprite`. A size is the radius or side of a shape, or a count of calls.
package main

import (
	"bytes"
	"cmp"
	"image/color"
	"image/png"
	"math"
	"os"
	"strconv"
)

const width, height = 320, 240

var screen = make([]uint32, width*height)

var digits = []uint64{
	0x3a33ae62e, 0x3884210c4, 0x7c217420f, 0x3e107420f, 0x4210fc631,
	0x3e107843f, 0x3a317842e, 0x10844421f, 0x3a317462e, 0x3a10f462e,
}

func digest() (sum int) {
	for _, p := range screen {
		sum = sum*31 + int(p)
	}
	return
}

func pixel(x, y int) uint32 {
	if uint(x) >= width || uint(y) >= height {
		return 0
	}
	return screen[y*width+x]
}

func point(x, y int, c uint32) {
	if uint(x) < width && uint(y) < height {
		screen[y*width+x] = c
	}
}

func span(x, y, w int) []uint32 {
	return screen[y*width:][min(max(x, 0), width):min(max(x+w, 0), width)]
}

func fill(x, y, w, h int, c uint32) {
	for j := max(y, 0); j < min(y+h, height); j++ {
		row := span(x, j, w)
		for i := range row {
			row[i] = c
		}
	}
}

func glow(x, y, w, h int, c uint32) {
	for j := max(y, 0); j < min(y+h, height); j++ {
		row := span(x, j, w)
		for i, p := range row {
			row[i] = min(p>>16+c>>16, 255)<<16 | min(p>>8&255+c>>8&255, 255)<<8 | min(p&255+c&255, 255)
		}
	}
}

func line(x, y, toX, toY int, c uint32) {
	dx, dy, stepX, stepY := abs(toX-x), abs(toY-y), cmp.Compare(toX, x), cmp.Compare(toY, y)
	point(x, y, c)
	for miss := dx - dy; x != toX || y != toY; point(x, y, c) {
		twice := 2 * miss
		if twice >= -dy {
			x, miss = x+stepX, miss-dy
		}
		if twice <= dx {
			y, miss = y+stepY, miss+dx
		}
	}
}

func mirror(x, y, a, b int, c uint32) {
	point(x+a, y+b, c)
	point(x-a, y+b, c)
	point(x+a, y-b, c)
	point(x-a, y-b, c)
}

func circle(x, y, radius int, c uint32) {
	for a, b, miss := radius, 0, 1-radius; a >= b; miss += 2*b + 1 {
		mirror(x, y, a, b, c)
		mirror(x, y, b, a, c)
		if b++; miss >= 0 {
			a--
			miss -= 2 * a
		}
	}
}

func fillCircle(x, y, radius int, c uint32) {
	for dy := -radius; dy <= radius; dy++ {
		half := int(math.Sqrt(float64(radius*radius - dy*dy)))
		fill(x-half, y+dy, 2*half+1, 1, c)
	}
}

func oval(x, y, rx, ry int, c uint32) {
	wide, tall, a, b := rx*rx, ry*ry, 0, ry
	mirror(x, y, a, b, c)
	for miss := tall - wide*b + wide/4; tall*a < wide*b; mirror(x, y, a, b, c) {
		if a++; miss >= 0 {
			b--
			miss -= 2 * wide * b
		}
		miss += tall * (2*a + 1)
	}
	for miss := tall*(2*a+1)*(2*a+1)/4 + wide*(b-1)*(b-1) - wide*tall; b > 0; mirror(x, y, a, b, c) {
		if b--; miss <= 0 {
			a++
			miss += 2 * tall * a
		}
		miss += wide * (1 - 2*b)
	}
}

func fillTriangle(ax, ay, bx, by, cx, cy int, c uint32) {
	for y := min(ay, by, cy); y <= max(ay, by, cy); y++ {
		for x := min(ax, bx, cx); x <= max(ax, bx, cx); x++ {
			p, q, r := (bx-ax)*(y-ay)-(by-ay)*(x-ax), (cx-bx)*(y-by)-(cy-by)*(x-bx), (ax-cx)*(y-cy)-(ay-cy)*(x-cx)
			if min(p, q, r) >= 0 || max(p, q, r) <= 0 {
				point(x, y, c)
			}
		}
	}
}

func text(x, y int, numeral string, c uint32, scale int) {
	for k, digit := range numeral {
		for dot := range 35 {
			if digits[digit-'0']>>dot&1 != 0 {
				fill(x+(k*6+dot%5)*scale, y+dot/5*scale, scale, scale, c)
			}
		}
	}
}

type Sprite struct {
	width, height int
	pixels        []uint32
}

func load(file string, column int) *Sprite {
	sheet, s := must(png.Decode(bytes.NewReader(must(os.ReadFile(file))))), &Sprite{width: 16, height: 16}
	for i := range s.width * s.height {
		p := color.NRGBAModel.Convert(sheet.At(column*s.width+i%s.width, i/s.width)).(color.NRGBA)
		s.pixels = append(s.pixels, uint32(p.A)<<24|uint32(p.R)<<16|uint32(p.G)<<8|uint32(p.B))
	}
	return s
}

func (s *Sprite) draw(x, y int) {
	for j := max(-y, 0); j < min(height-y, s.height); j++ {
		for i := max(-x, 0); i < min(width-x, s.width); i++ {
			if c := s.pixels[j*s.width+i]; c>>24 >= 128 {
				screen[(y+j)*width+x+i] = c & 0xFFFFFF
			}
		}
	}
}

func (s *Sprite) drawScaled(x, y, scale int) {
	for j := range s.height {
		for i, c := range s.pixels[j*s.width:][:s.width] {
			if c>>24 >= 128 {
				fill(x+i*scale, y+j*scale, scale, scale, c&0xFFFFFF)
			}
		}
	}
}

func main() {
	measure(Cases{
		"clear": func(n int) Round {
			return func() int {
				for i := range n {
					fill(0, 0, width, height, uint32(i+1))
				}
				return 0
			}
		},
		"put_pixel": func(n int) Round {
			return func() int {
				for i := range n {
					point(i*7&511, i>>5, uint32(i))
				}
				return 0
			}
		},
		"pixel": func(n int) Round {
			fill(0, 0, 99, 99, 5)
			return func() (sum int) {
				for i := range n {
					sum += int(pixel(i*7&511, i>>5))
				}
				return
			}
		},
		"fill_rectangle": func(n int) Round {
			return func() int {
				fill(30, 20, n, n, 0x406080)
				return 0
			}
		},
		"fill_rectangle, adding": func(n int) Round {
			return func() int {
				glow(30, 20, n, n, 0x406090)
				return 0
			}
		},
		"draw_rectangle and bar": func(n int) Round {
			return func() int {
				fill(30, 20, n, 1, 0x406080)
				fill(30, 19+n, n, 1, 0x406080)
				fill(30, 20, 1, n, 0x406080)
				fill(29+n, 20, 1, n, 0x406080)
				fill(30, 10, n, 4, 0x400000)
				fill(30, 10, n*30/100, 4, 0x30E030)
				return 0
			}
		},
		"line": func(n int) Round {
			return func() int {
				line(10, 10, 10+n, 10+n/3, 0xFFFFFF)
				return 0
			}
		},
		"circle": func(n int) Round {
			return func() int {
				circle(160, 120, n, 0xFFFFFF)
				return 0
			}
		},
		"fill_circle": func(n int) Round {
			return func() int {
				fillCircle(160, 120, n, 0xFFFFFF)
				return 0
			}
		},
		"oval": func(n int) Round {
			return func() int {
				oval(160, 120, n, n/2, 0xFFFFFF)
				return 0
			}
		},
		"fill_triangle": func(n int) Round {
			return func() int {
				fillTriangle(10, 10, 10+n, 10+n/3, 10+n/4, 10+n, 0xFFFFFF)
				return 0
			}
		},
		"draw_number": func(n int) Round {
			return func() int {
				for i := range n {
					text(i*7&255, i&127, strconv.Itoa(i*37), 0xFFE040, 1+i&1)
				}
				return 0
			}
		},
		"Sprite.draw": func(n int) Round {
			sprite := load("sheet.png", 2)
			return func() int {
				for i := range n {
					sprite.draw(i*7%330-8, i*3%250-8)
				}
				return 0
			}
		},
		"Sprite.draw_scaled": func(n int) Round {
			sprite := load("sheet.png", 2)
			return func() int {
				sprite.drawScaled(20, 20, n)
				return 0
			}
		},
		"Sprite.draw, under a camera": func(n int) Round {
			sprite := load("sheet.png", 2)
			return func() int {
				for i := range n {
					sprite.draw(100-i&63, 100-i&31)
				}
				return 0
			}
		},
		"Sprite.named and Assets.get": func(n int) Round {
			sprites, xs, sprite := map[string]*Sprite{}, names(n, ""), load("sheet.png", 0)
			for _, x := range xs {
				sprites[x] = sprite
			}
			return func() (sum int) {
				for _, x := range xs {
					sum += sprites[x].width + sprites[x].height
				}
				return
			}
		},
	}, digest)
}
