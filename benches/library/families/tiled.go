// `Tiled`, with encoding/xml and a loop that blends tiles, and a menu as the boxes that it draws.
package main

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image"
	"image/png"
	"os"
	"strconv"
	"strings"
)

type tileMap struct {
	Width  int    `xml:"width,attr"`
	Height int    `xml:"height,attr"`
	Data   string `xml:"layer>data"`
	ids    []int
}

var screen [240][320]int

func writeMap(n int) {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = strconv.Itoa(1 + i%4)
	}
	const form = `<map width="10" height="%d"><layer name="ground"><data encoding="csv">%s</data></layer></map>`
	must(0, os.WriteFile("twin.tmx", fmt.Appendf(nil, form, n/10, strings.Join(ids, ",")), 0o644))
}

func load() (m tileMap) {
	must(0, xml.Unmarshal(must(os.ReadFile("twin.tmx")), &m))
	must(os.ReadFile("sheet.png"))
	for _, id := range strings.Split(m.Data, ",") {
		m.ids = append(m.ids, must(strconv.Atoi(id)))
	}
	return
}

func draw(m tileMap, sheet *image.NRGBA) {
	for y := range min(m.Height*16, 240) {
		for x := range m.Width * 16 {
			color, mixed := sheet.Pix[sheet.PixOffset((m.ids[y/16*m.Width+x/16]-1)*16+x%16, y%16):], 0
			for i, alpha := 0, int(color[3]); i < 3; i++ {
				mixed = mixed<<8 | (int(color[i])*alpha+(screen[y][x]>>(16-8*i)&255)*(255-alpha))/255
			}
			screen[y][x] = mixed
		}
	}
}

func fill(x, y, width, height, color int) {
	for row := y; row < y+height; row++ {
		run := screen[row][x : x+width]
		for i := range run {
			run[i] = color
		}
	}
}

func menu(focus int) {
	fill(110, 96, 100, 48, 0x202040)
	for i := range 3 {
		y, face, edge := 100+14*i, 0x2A2A3A, 0x555577
		if i == focus {
			face, edge = 0x7F7F88, 0xFFFF00
		}
		fill(114, y, 90, 12, face)
		fill(114, y, 90, 1, edge)
		fill(114, y+11, 90, 1, edge)
		fill(114, y, 1, 12, edge)
		fill(203, y, 1, 12, edge)
	}
}

func main() {
	measure(Cases{
		"load": func(n int) Round {
			writeMap(n)
			return func() int { return load().ids[n/20*10+3] }
		},
		"draw": func(n int) Round {
			writeMap(n)
			m, sheet := load(), must(png.Decode(bytes.NewReader(must(os.ReadFile("sheet.png"))))).(*image.NRGBA)
			return func() int {
				draw(m, sheet)
				return screen[8][40]
			}
		},
		"Ui.tick and render": func(n int) Round {
			focus := 0
			return func() int {
				for range n {
					focus = (focus + 1) % 3
					menu(focus)
				}
				return screen[105][120] + focus + 1
			}
		},
	}, nil)
}
