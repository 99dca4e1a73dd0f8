// What the families share, as harness.ludic does for their twins. The sizes of a case are stated there alone.
package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

// A Round is the work that is timed. The low 32 bits of its result join the checksum.
type Round = func() int

// Cases has, by name, what makes the data for a size and gives the round.
type Cases map[string]func(n int) Round

const checkedRounds = 2

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func play(round Round, rounds int) (sum int32) {
	for range rounds {
		sum = sum*31 + int32(round())
	}
	return
}

func measure(cases Cases, digest func() int) {
	number := func(i int) int { return must(strconv.Atoi(os.Args[i])) }
	prepare := cases[os.Args[1]]
	if prepare == nil {
		panic("no case " + os.Args[1])
	}
	round := prepare(number(2))
	checksum := play(round, checkedRounds)
	if digest != nil {
		checksum = checksum*31 + int32(digest())
	}
	began, rounds := time.Now(), number(3)
	used := play(round, rounds)
	for ; time.Since(began).Microseconds() < int64(number(4)); rounds *= 2 {
		used += play(round, rounds)
	}
	fmt.Println(checksum, rounds, time.Since(began).Microseconds(), used)
}

func mix(x uint32) uint32 {
	x = (x ^ x>>16) * 0x85EBCA6B
	x = (x ^ x>>13) * 0xC2B2AE35
	return x ^ x>>16
}

func numbers(n, limit int) (xs []int) {
	for i := range n {
		xs = append(xs, int(mix(uint32(i+1))>>1)%limit)
	}
	return
}

func amounts(n, limit int) (xs []Fixed) {
	for _, raw := range numbers(n, limit<<16) {
		xs = append(xs, Fixed(raw))
	}
	return
}

func names(n int, prefix string) (xs []string) {
	stems := []string{"sword", "Potion", "rope", "lantern", "Map", "arrow", "shield"}
	for i := range n {
		xs = append(xs, fmt.Sprintf("%s%s_%d", prefix, stems[i%7], i*7919%100003))
	}
	return
}

func prose(n int) string { return strings.Join(names(n/4+1, ""), " ")[:n] }

func taste(s string) int { return len(s)*31 + int(s[len(s)/2]) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func abs[T int | Fixed](x T) T { return max(x, -x) }

// Fixed is Q16.16. Go has none, so the twins of methods on `fixed` spell out formulas that give the same bits.
type Fixed int32

const one Fixed = 1 << 16

func mul(a, b Fixed) Fixed     { return Fixed(int64(a) * int64(b) >> 16) }
func div(a, b Fixed) Fixed     { return Fixed(int64(a) << 16 / int64(b)) }
func lerp(a, b, t Fixed) Fixed { return a + mul(b-a, t) }
func root(x Fixed) Fixed       { return Fixed(math.Sqrt(float64(max(x, 0)) * 65536)) }

var sines = func() (table [257]Fixed) {
	for i := range table {
		table[i] = Fixed(math.Round(65536 * math.Sin(2*math.Pi*float64(i)/256)))
	}
	return
}()

func sin(x Fixed) Fixed {
	place := int64(x) * 2670177 >> 16
	step := place >> 16 & 255
	return lerp(sines[step], sines[step+1], Fixed(place&0xFFFF))
}

func cos(x Fixed) Fixed { return sin(x + 102944) }

func atan2(y, x Fixed) Fixed {
	if x == 0 && y == 0 {
		return 0
	}
	height := abs(y) + 1
	var ratio, diagonal Fixed
	if x >= 0 {
		ratio, diagonal = div(x-height, x+height), 51472
	} else {
		ratio, diagonal = div(x+height, height-x), 154416
	}
	angle := diagonal + mul(mul(mul(ratio, ratio), ratio), 12865) - mul(ratio, 64337)
	if y < 0 {
		return -angle
	}
	return angle
}

// replace writes a file as Fence does: whole or not at all, and on the disk before it returns.
func replace(path string, content []byte) bool {
	draft, folder := must(os.Create(path+".tmp")), must(os.Open("."))
	defer draft.Close()
	defer folder.Close()
	must(draft.Write(content))
	return draft.Sync() == nil && os.Rename(draft.Name(), path) == nil && folder.Sync() == nil
}
