// `Network`, remote events and `Base64`, with encoding/binary and a queue of copies.
package main

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
)

type spot struct {
	x, y  int32
	level byte
}

var order = binary.LittleEndian

func (s *spot) serialize(image []byte) int {
	order.PutUint32(image, uint32(s.x))
	order.PutUint32(image[4:], uint32(s.y))
	image[8] = s.level
	return 9
}

func (s *spot) apply(image []byte) int {
	*s = spot{int32(order.Uint32(image)), int32(order.Uint32(image[4:])), image[8]}
	return 9
}

func main() {
	measure(Cases{
		"serialize and apply": func(n int) Round {
			spots, image := make([]spot, n), make([]byte, 9)
			for i := range spots {
				spots[i] = spot{int32(i), int32(-i), byte(i)}
			}
			return func() (sum int) {
				for i := 1; i < n; i++ {
					sum += spots[i].serialize(image) + spots[i-1].apply(image)
					sum += int(spots[i-1].level)
				}
				return
			}
		},
		"emit and net_pump": func(n int) Round {
			var queue [][]byte
			var x int32
			message := make([]byte, 8)
			return func() int {
				for i := range n {
					order.PutUint32(message[4:], uint32(i))
					queue = append(queue, bytes.Clone(message))
					for _, arrived := range queue {
						if len(arrived) >= 8 && order.Uint32(arrived) == 0 {
							x += int32(order.Uint32(arrived[4:]))
						}
					}
					queue = queue[:0]
				}
				return int(x)
			}
		},
		"Base64.encode and decode": func(n int) Round {
			text, code := prose(n), base64.StdEncoding
			return func() int { return taste(string(must(code.DecodeString(code.EncodeToString([]byte(text)))))) }
		},
	}, nil)
}
