// `Hash`. A size is the bytes of a text, or a count of numbers.
package main

import (
	"hash/crc32"
	"hash/fnv"
)

func mix64(x uint64) uint64 {
	x = (x ^ x>>33) * 0xFF51AFD7ED558CCD
	x = (x ^ x>>33) * 0xC4CEB9FE1A85EC53
	return x ^ x>>33
}

func combine(acc, v uint32) uint32 { return acc ^ (v + 0x9E3779B9 + acc<<6 + acc>>2) }

func main() {
	measure(Cases{
		"fnv1a": func(n int) Round {
			s := []byte(prose(n))
			return func() int {
				h := fnv.New32a()
				h.Write(s)
				return int(h.Sum32())
			}
		},
		"fnv1a_64": func(n int) Round {
			s := []byte(prose(n))
			return func() int {
				h := fnv.New64a()
				h.Write(s)
				return int(h.Sum64())
			}
		},
		"crc32": func(n int) Round {
			s := []byte(prose(n))
			return func() int { return int(crc32.ChecksumIEEE(s)) }
		},
		"mix and mix64": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(mix(uint32(x))) + int(mix64(uint64(x)))
				}
				return
			}
		},
		"combine": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for i, x := range xs {
					sum += int(combine(combine(combine(0, uint32(x)), uint32(i)), uint32(n)))
				}
				return
			}
		},
	}, nil)
}
