// Guards run behaviour trees, which are data: conditions and sums over a blackboard of named values. They give orders.
package main

import "fmt"

const (
	guardCount = 500
	brainCount = 12
	frames     = 5000
)

type Board map[string]int
type Guard struct {
	id, x, y int
	brain    Node
	board    Board
}

var facts = []string{"health", "ammo", "alarm", "fatigue", "enemy_distance", "morale", "noise", "patrol_step"}
var guards []*Guard
var rng uint32 = 1

func roll(n int) int { rng = rng*214013 + 2531011; return int(rng>>8) % n }
func abs(n int) int  { return max(n, -n) }

type (
	Expr   interface{ evaluate(Board) int }
	Number int
	Fact   string
	Sum    struct{ a, b Expr }
	Gap    struct{ a, b Expr }
	Least  struct{ a, b Expr }
)

func (e Number) evaluate(Board) int      { return int(e) }
func (e Fact) evaluate(board Board) int  { return board[string(e)] }
func (e Sum) evaluate(board Board) int   { return e.a.evaluate(board) + e.b.evaluate(board) }
func (e Gap) evaluate(board Board) int   { return abs(e.a.evaluate(board) - e.b.evaluate(board)) }
func (e Least) evaluate(board Board) int { return min(e.a.evaluate(board), e.b.evaluate(board)) }

type (
	Node   interface{ think(*Guard, *[]Order) bool }
	First  []Node
	Every  []Node
	Unless struct{ inner Node }
	Below  struct{ a, b Expr }
	Learn  struct {
		name  string
		value Expr
	}
	Walk  struct{ dx, dy int }
	Shoot struct{ power Expr }
	Call  struct{}
)

func (n First) think(g *Guard, orders *[]Order) bool {
	for _, option := range n {
		if option.think(g, orders) {
			return true
		}
	}
	return false
}

func (n Every) think(g *Guard, orders *[]Order) bool {
	for _, step := range n {
		if !step.think(g, orders) {
			return false
		}
	}
	return true
}

func (n Unless) think(g *Guard, orders *[]Order) bool { return !n.inner.think(g, orders) }
func (n Below) think(g *Guard, _ *[]Order) bool       { return n.a.evaluate(g.board) < n.b.evaluate(g.board) }

func (n Learn) think(g *Guard, _ *[]Order) bool {
	g.board[n.name] = n.value.evaluate(g.board) % 100
	return true
}

func (n Walk) think(g *Guard, orders *[]Order) bool { return give(orders, Move{g.id, n.dx, n.dy}) }
func (n Shoot) think(g *Guard, orders *[]Order) bool {
	return give(orders, Fire{g.id, n.power.evaluate(g.board)})
}
func (Call) think(g *Guard, orders *[]Order) bool {
	return give(orders, Warn{(g.id + 1) % guardCount, "alarm"})
}

func give(orders *[]Order, order Order) bool {
	*orders = append(*orders, order)
	return true
}

type (
	Order interface{ obey() int }
	Move  struct{ id, dx, dy int }
	Fire  struct{ id, power int }
	Warn  struct {
		id   int
		fact string
	}
)

func (o Move) obey() int {
	g := guards[o.id]
	g.x, g.y = (g.x+o.dx)&255, (g.y+o.dy)&255
	return g.x + g.y
}

func (o Fire) obey() int {
	board := guards[o.id].board
	board["ammo"] = (board["ammo"] + 99) % 100
	return o.power
}

func (o Warn) obey() int {
	guards[o.id].board[o.fact] = 99
	return o.id
}

func makeExpr(depth int) Expr {
	kind := roll(7)
	if kind == 0 {
		return Number(roll(100))
	}
	if depth == 0 || kind < 4 {
		return Fact(facts[roll(8)])
	}
	a, b := makeExpr(depth-1), makeExpr(depth-1)
	return []Expr{Sum{a, b}, Gap{a, b}, Least{a, b}}[kind-4]
}

func makeTest() Node {
	test := Below{makeExpr(2), Number(20 + roll(50))}
	if roll(4) == 0 {
		return Unless{test}
	}
	return test
}

func makeDeed() Node {
	switch roll(5) {
	case 3:
		return Shoot{makeExpr(1)}
	case 4:
		return Call{}
	}
	return Walk{roll(5) - 2, roll(5) - 2}
}

func makeBrain(depth int) Node {
	var options First
	for range 4 {
		if depth > 0 {
			options = append(options, Every{makeTest(), makeBrain(depth - 1)})
		} else {
			options = append(options, Every{makeTest(), makeTest(), Learn{facts[roll(8)], makeExpr(2)}, makeDeed()})
		}
	}
	return options
}

func main() {
	var brains []Node
	for range brainCount {
		brains = append(brains, makeBrain(1))
	}
	for id := range guardCount {
		g := &Guard{id, roll(256), roll(256), brains[roll(brainCount)], Board{}}
		for _, fact := range facts {
			g.board[fact] = roll(100)
		}
		guards = append(guards, g)
	}
	var sum int32
	for frame := range frames {
		var orders []Order
		for _, g := range guards {
			sensed := facts[roll(8)]
			g.board[sensed] = roll(100)
			g.board["enemy_distance"] = (abs(g.x-frame%256) + abs(g.y-128)) / 4
			g.brain.think(g, &orders)
		}
		for _, order := range orders {
			sum = sum*31 + int32(order.obey())
		}
	}
	fmt.Println(sum)
}
