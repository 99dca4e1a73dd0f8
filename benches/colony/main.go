// Settlers work, tire, sicken and sleep among crops that ripen. Each system is a loop with a filter.
package main

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	settlerCount = 4000
	cropCount    = 6000
	frames       = 20000
)

type Pos struct{ x, y int }
type Asleep struct{ since int }
type Sick struct{ left int }
type Ripe struct{ since int }
type Settler struct {
	pos                    Pos
	serial, hunger, energy int
	job                    *Pos
	asleep                 *Asleep
	sick                   *Sick
}
type Crop struct {
	pos        Pos
	size, rate int
	ripe       *Ripe
}

var (
	settlers                []*Settler
	crops                   []*Crop
	frame, food, sown, jobs int
	sum                     int32
)

func luck(serial, salt int) int {
	x := uint32(serial*31 + frame*7919 + salt)
	x = (x ^ x>>16) * 0x85EBCA6B
	x = (x ^ x>>13) * 0xC2B2AE35
	return int((x ^ x>>16) >> 8)
}

func replant() {
	for ; len(crops) < cropCount; sown++ {
		crops = append(crops, &Crop{pos: Pos{luck(sown, 1) % 256, luck(sown, 2) % 256}, rate: 1 + luck(sown, 3)%4})
	}
}

func assign() {
	for _, s := range settlers {
		if s.job == nil && s.asleep == nil {
			s.job = &Pos{luck(s.serial, 7) % 256, luck(s.serial, 8) % 256}
		}
	}
}

func work() {
	for _, s := range settlers {
		if s.job == nil || s.sick != nil {
			continue
		}
		s.pos.x += cmp.Compare(s.job.x, s.pos.x)
		s.pos.y += cmp.Compare(s.job.y, s.pos.y)
		s.energy--
		s.hunger++
		if s.pos == *s.job {
			jobs++
			s.job = nil
		}
	}
}

func tire() {
	for _, s := range settlers {
		if s.job != nil && s.energy <= 0 {
			s.job, s.asleep = nil, &Asleep{frame}
		}
	}
}

func sleep() {
	for _, s := range settlers {
		if s.asleep == nil {
			continue
		}
		if s.energy += 3 + s.serial%3; s.energy >= 500 {
			sum += int32(frame - s.asleep.since)
			s.asleep = nil
		}
	}
}

func eat() {
	for _, s := range settlers {
		if s.hunger > 150 {
			s.hunger = 0
			food--
			if luck(s.serial, 9)%10 == 0 && s.sick == nil {
				s.sick = &Sick{60}
			}
		}
	}
}

func heal() {
	for _, s := range settlers {
		if s.sick != nil {
			if s.sick.left--; s.sick.left == 0 {
				s.sick = nil
			}
		}
	}
}

func grow() {
	for _, c := range crops {
		if c.size < 600 {
			if c.size += c.rate; c.size >= 600 {
				c.ripe = &Ripe{frame}
			}
		}
	}
}

func harvest() {
	crops = slices.DeleteFunc(crops, func(c *Crop) bool {
		if c.ripe == nil || c.pos.x/8 != frame%32 {
			return false
		}
		food++
		sum += int32(c.pos.y + frame - c.ripe.since)
		return true
	})
}

func survey() {
	left, sick := frame%192, 0
	for _, s := range settlers {
		if s.pos.x >= left && s.pos.x < left+64 && s.pos.y < 64 {
			sum += int32(s.pos.x + s.pos.y)
		}
		if s.sick != nil {
			sick++
		}
	}
	sum = sum*31 + int32(sick)
}

func main() {
	for i := range settlerCount + cropCount {
		if i%5 < 2 {
			settlers = append(settlers, &Settler{pos: Pos{luck(i, 4) % 256, luck(i, 5) % 256}, serial: i, energy: 100 + luck(i, 6)%400})
		}
	}
	for frame = range frames {
		for _, system := range []func(){replant, assign, work, tire, sleep, eat, heal, grow, harvest, survey} {
			system()
		}
	}
	fmt.Println(sum, food, sown, jobs)
}
