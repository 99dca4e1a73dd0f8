// A text game's server. Players type lines, which are split, looked up word by word, carried out and answered.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	roomCount   = 400
	playerCount = 200
	lineCount   = 4000
	ticks       = 28000
)

const (
	verbGo = iota
	verbTake
	verbDrop
	verbGive
	verbLook
	verbSay
)

type (
	Go   struct{ way string }
	Take struct {
		item  string
		count int
	}
	Drop    Take
	Give    struct{ item, name string }
	Look    struct{}
	Say     struct{ speech string }
	Unknown struct{ word string }
)

type Room struct {
	title        string
	exits, floor map[string]int
}
type Player struct {
	name string
	room int
	bag  map[string]int
}

var (
	looks     = []string{"rusty", "golden", "cracked", "heavy", "enchanted", "small", "wet", "ancient"}
	things    = []string{"key", "lantern", "sword", "coin", "scroll", "apple", "helmet", "rope", "gem", "bone"}
	ways      = []string{"north", "south", "east", "west", "up", "down"}
	spellings = []string{"go", "walk", "take", "get", "drop", "leave", "give", "hand", "look", "examine", "say", "shout"}
	rooms     []*Room
	players   []*Player
	who       = map[string]*Player{}
	verbs     = map[string]int{}
)

var rng uint32 = 1

func roll(n int) int { rng = rng*214013 + 2531011; return int(rng>>8) % n }

func itemName(i int) string { return looks[i/10] + " " + things[i%10] }

func typeLine() string {
	verb, item, n := roll(13), itemName(roll(80)), roll(600)
	if verb == 12 {
		return "polish the " + item
	}
	word := spellings[verb]
	switch verb / 2 {
	case verbGo:
		return word + " " + ways[n%6]
	case verbTake:
		return fmt.Sprintf("%s %d %s", word, 1+n%4, item)
	case verbDrop:
		return word + " the " + item
	case verbGive:
		return fmt.Sprintf("%s %s to guest%d", word, item, n%240)
	case verbSay:
		return word + " who has seen my " + item
	}
	return word
}

func amount(word string) int {
	if word[0] < '0' || word[0] > '9' {
		return 1
	}
	n, _ := strconv.Atoi(word)
	return max(1, n)
}

func parse(line string) any {
	parts := strings.Split(line, " ")
	n := len(parts)
	if verb, known := verbs[parts[0]]; known {
		switch verb {
		case verbGo:
			return Go{parts[1]}
		case verbTake:
			return Take{parts[n-2] + " " + parts[n-1], amount(parts[1])}
		case verbDrop:
			return Drop{parts[n-2] + " " + parts[n-1], amount(parts[1])}
		case verbGive:
			return Give{parts[1] + " " + parts[2], parts[n-1]}
		case verbLook:
			return Look{}
		case verbSay:
			return Say{line[len(parts[0])+1:]}
		}
	}
	return Unknown{parts[0]}
}

func transfer(from, to map[string]int, item string, wanted int) int {
	have := from[item]
	count := min(have, wanted)
	if count == 0 {
		return 0
	}
	if count == have {
		delete(from, item)
	} else {
		from[item] = have - count
	}
	to[item] += count
	return count
}

func perform(player *Player, command any) string {
	room := rooms[player.room]
	switch c := command.(type) {
	case Go:
		next, open := room.exits[c.way]
		if !open {
			return "There is no way " + c.way + "."
		}
		player.room = next
		return "You enter " + rooms[next].title + "."
	case Take:
		if count := transfer(room.floor, player.bag, c.item, c.count); count > 0 {
			return fmt.Sprintf("You take %d %s.", count, c.item)
		}
		return "You see no " + c.item + "."
	case Drop:
		if transfer(player.bag, room.floor, c.item, c.count) == 0 {
			return "You have no " + c.item + "."
		}
		return "You drop the " + c.item + "."
	case Give:
		other := who[c.name]
		if other == nil {
			return "Nobody is called " + c.name + "."
		}
		if transfer(player.bag, other.bag, c.item, 1) == 0 {
			return "You have no " + c.item + "."
		}
		return c.name + " takes the " + c.item + "."
	case Look:
		return fmt.Sprintf("In %s lie %d kinds of thing.", room.title, len(room.floor))
	case Say:
		return player.name + " says: " + c.speech
	}
	return "You cannot " + command.(Unknown).word + " here."
}

func main() {
	for i, word := range spellings {
		verbs[word] = i / 2
	}
	for i := range roomCount {
		room := &Room{fmt.Sprint("hall ", i), map[string]int{}, map[string]int{}}
		for k, way := range ways {
			if k == 0 || roll(3) > 0 {
				room.exits[way] = roll(roomCount)
			}
		}
		for range 40 {
			room.floor[itemName(roll(80))] += 2
		}
		rooms = append(rooms, room)
	}
	for i := range playerCount {
		player := &Player{fmt.Sprint("guest", i), roll(roomCount), map[string]int{}}
		players = append(players, player)
		who[player.name] = player
	}
	var lines []string
	for range lineCount {
		lines = append(lines, typeLine())
	}
	var sum int32
	for range ticks {
		for _, player := range players {
			reply := perform(player, parse(lines[roll(lineCount)]))
			sum = sum*31 + int32(len(reply)) + int32(reply[len(reply)/2])
		}
	}
	fmt.Println(sum)
}
