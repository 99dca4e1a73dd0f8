// `BigInt`, `Decimal` and `Huge`. A size is a count of operations. As in Ludic, each result is a new number.
package main

import "math/big"

// Huge is a Q16.16 mantissa and a power of ten. A float's digits would differ, so the twin spells out the same steps.
type Huge struct{ bits, power int }

const guard, guardDigits = 1000000, 6

func rounded(bits, power int) Huge {
	unit := 1
	for ; bits+unit/2 >= 10<<16*unit; unit *= 10 {
		power++
	}
	for bits = (bits + unit/2) / unit; bits < 1<<16 && bits != 0; bits *= 10 {
		power--
	}
	return Huge{bits, power}
}

func (a Huge) at(power int) int {
	bits := a.bits * guard
	for own := a.power; own < power && bits != 0; own++ {
		bits /= 10
	}
	return bits
}

func (a Huge) add(b Huge) Huge {
	power := max(a.power, b.power)
	return rounded(a.at(power)+b.at(power), power-guardDigits)
}

func (a Huge) mul(b Huge) Huge {
	return rounded(a.bits*b.bits*guard>>16, a.power+b.power-guardDigits)
}

func main() {
	measure(Cases{
		"factorial": func(n int) Round {
			return func() int {
				product := big.NewInt(1)
				for i := range n {
					product = new(big.Int).Mul(product, big.NewInt(int64(i+1)))
				}
				return taste(product.String())
			}
		},
		"prices": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() int {
				rate, ten, cents := big.NewInt(1075), big.NewInt(10), new(big.Int)
				for _, x := range xs {
					price := new(big.Int).Mul(big.NewInt(int64(x)), rate)
					cents = new(big.Int).Add(cents, new(big.Int).Quo(price, ten))
				}
				return len(cents.String()) + len(".")
			}
		},
		"huge": func(n int) Round {
			return func() int {
				gold := rounded(1<<16, 0)
				for range n {
					gold = gold.add(gold.mul(rounded(6<<16, 0)))
				}
				return gold.power + gold.bits
			}
		},
	}, nil)
}
