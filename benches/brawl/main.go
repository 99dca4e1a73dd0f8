// A thousand fighters trade blows. Listeners block, wound and poison; reducers pay, level up and count feats by name.
package main

import (
	"fmt"
	"slices"
)

const (
	fighterCount = 1000
	teams        = 8
	frames       = 20000
)

type Kind int

const (
	Poison Kind = iota
	Mend
	Ward
)

type Effect struct {
	kind                Kind
	from, amount, until int
}
type Fighter struct {
	hp, level, xp, wait, school int
	effects                     []Effect
}

type Swing struct{ from, to int }
type Hurt struct {
	from, to, amount int
	school           string
}
type Fell struct {
	from, to int
	school   string
}

type Reward struct{ to, amount int }
type Promote struct{ who int }
type Feat struct{ name string }

var (
	schools        = []string{"blade", "venom", "flame", "frost"}
	fighters       []*Fighter
	gold           [teams]int
	feats          = map[string]int{}
	sum            int32
	blocked, frame int
	onSwing        []func(Swing) bool
	onHurt         []func(Hurt)
	onFell         []func(Fell)
	actions        []any
)

var rng uint32 = 1

func roll(n int) int { rng = rng*214013 + 2531011; return int(rng>>8) % n }

func emit[E any](listeners []func(E), event E) {
	for _, listener := range listeners {
		listener(event)
	}
}

func cancelled(swing Swing) (stopped bool) {
	for _, listener := range onSwing {
		stopped = listener(swing) || stopped
	}
	return
}

func dispatch(action any) { actions = append(actions, action) }

func dodge(Swing) bool { return roll(10) == 0 }

func block(e Swing) bool {
	warded := slices.ContainsFunc(fighters[e.to].effects, func(effect Effect) bool { return effect.kind == Ward })
	if warded {
		blocked++
	}
	return warded
}

func wound(e Hurt) {
	f := fighters[e.to]
	if f.hp -= e.amount; f.hp <= 0 {
		emit(onFell, Fell{e.from, e.to, e.school})
	}
}

func afflict(e Hurt) {
	f := fighters[e.to]
	if len(f.effects) >= 4 {
		return
	}
	if e.school == "venom" {
		f.effects = append(f.effects, Effect{Poison, e.from, 1 + e.amount/8, frame + 6})
	} else if e.school == "frost" && roll(4) == 0 {
		f.effects = append(f.effects, Effect{kind: Mend, amount: 2, until: frame + 4})
	}
}

func score(e Hurt) {
	sum = sum*31 + int32(e.amount+e.to)
	if e.amount > 20 {
		dispatch(Reward{e.from, 1})
	}
}

func revive(e Fell) {
	f := fighters[e.to]
	dispatch(Reward{e.from, 5 + f.level})
	f.hp, f.level, f.effects = 100, max(1, f.level-1), []Effect{{kind: Ward, until: frame + 5}}
}

func announce(e Fell) { dispatch(Feat{e.school}) }

func drain() {
	for i := 0; i < len(actions); i++ {
		switch a := actions[i].(type) {
		case Reward:
			gold[a.to%teams] += a.amount
			f := fighters[a.to]
			if f.xp += a.amount; f.xp >= 4*f.level*f.level {
				f.xp = 0
				dispatch(Promote{a.to})
			}
		case Promote:
			fighters[a.who].level++
			dispatch(Feat{"promotion"})
		case Feat:
			feats[a.name]++
		}
	}
	actions = actions[:0]
}

func fight() {
	for i, f := range fighters {
		if f.wait > 0 {
			f.wait--
			continue
		}
		f.wait = 1 + roll(4)
		if foe := roll(fighterCount); !cancelled(Swing{i, foe}) {
			emit(onHurt, Hurt{i, foe, 4 + roll(20) + f.level, schools[f.school]})
		}
	}
}

func linger() {
	for i, f := range fighters {
		for k := 0; k < len(f.effects); {
			effect := f.effects[k]
			if effect.kind == Mend {
				f.hp = min(100, f.hp+effect.amount)
			}
			if effect.until <= frame {
				f.effects = slices.Delete(f.effects, k, k+1)
			} else {
				k++
			}
			if effect.kind == Poison {
				emit(onHurt, Hurt{effect.from, i, effect.amount, "poison"})
			}
		}
	}
}

func main() {
	onSwing = append(onSwing, dodge, block)
	onHurt = append(onHurt, wound, afflict, score)
	onFell = append(onFell, revive, announce)
	for range fighterCount {
		fighters = append(fighters, &Fighter{hp: 100, level: 1, wait: roll(6), school: roll(4)})
	}
	for frame = range frames {
		fight()
		drain()
		linger()
		drain()
	}
	fmt.Println(sum, blocked, gold[0], gold[teams-1])
	fmt.Println(feats["blade"], feats["poison"], feats["promotion"])
}
