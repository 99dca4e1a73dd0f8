// `BigInt`, `Decimal` and `Huge`. A size is a count of operations. As in Ludic, each result is a new number.
package main

import "math/big"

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
			return func() (exponent int) {
				mantissa := 1.0
				for range n {
					for mantissa += mantissa * 6; mantissa >= 10; mantissa /= 10 {
						exponent++
					}
				}
				return
			}
		},
	}, nil)
}
