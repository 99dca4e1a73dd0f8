// `Text`, templates and numbers as text. A size is the bytes of a text, or a count of texts.
package main

import (
	"fmt"
	"strconv"
	"strings"
)

func numerals(n int, suffix string) (texts []string) {
	for _, x := range numbers(n, 1000000) {
		texts = append(texts, strconv.Itoa(x)+suffix)
	}
	return
}

func fnv1a(s string) int {
	h := uint32(0x811C9DC5)
	for i := range len(s) {
		h = (h ^ uint32(s[i])) * 0x01000193
	}
	return int(h)
}

func main() {
	measure(Cases{
		"index_of and contains": func(n int) Round {
			s := prose(n)
			return func() int { return strings.Index(s, "rope_x") + bit(strings.Contains(s, "lantern!")) }
		},
		"equals": func(n int) Round {
			s := prose(n)
			twin := prose(n)
			return func() int { return bit(s == twin) }
		},
		"upper and lower": func(n int) Round {
			s := prose(n)
			return func() int { return taste(strings.ToUpper(s)) + taste(strings.ToLower(s)) }
		},
		"replace": func(n int) Round {
			s := prose(n)
			return func() int { return taste(strings.ReplaceAll(s, "sword", "axe")) }
		},
		"split": func(n int) Round {
			s := prose(n)
			return func() int {
				parts := strings.Split(s, " ")
				return len(parts) + taste(parts[0])
			}
		},
		"slice, as a copy": func(n int) Round {
			s := prose(n)
			return func() int { return taste(strings.Clone(s[1 : n-1])) }
		},
		"concat": func(n int) Round {
			s := prose(n)
			return func() int { return taste(s + s) }
		},
		"repeat": func(n int) Round {
			return func() int { return taste(strings.Repeat("-=+", n)) }
		},
		"join": func(n int) Round {
			xs := names(n, "")
			return func() int { return taste(strings.Join(xs, ", ")) }
		},
		"t += piece": func(n int) Round {
			xs := names(n, "")
			return func() int {
				var t strings.Builder
				for _, x := range xs {
					t.WriteString(x)
				}
				return taste(t.String())
			}
		},
		"char_at": func(n int) Round {
			s := prose(n)
			return func() (sum int) {
				for i := range n {
					sum += int(s[i])
				}
				return
			}
		},
		"starts_with and ends_with": func(n int) Round {
			xs := names(n, "")
			return func() (sum int) {
				for _, x := range xs {
					sum += bit(strings.HasPrefix(x, "rope")) + bit(strings.HasSuffix(x, "19"))
				}
				return
			}
		},
		"trim, as a copy": func(n int) Round {
			xs := names(n, "   ")
			return func() (sum int) {
				for _, x := range xs {
					sum += taste(strings.Clone(strings.TrimSpace(x)))
				}
				return
			}
		},
		"pad_left and pad_right": func(n int) Round {
			xs := names(n, "")
			return func() (sum int) {
				for _, x := range xs {
					sum += taste(fmt.Sprintf("%16s", x)) + taste(fmt.Sprintf("%-16s", x))
				}
				return
			}
		},
		"template": func(n int) Round {
			xs := names(n, "")
			return func() (sum int) {
				for i, x := range xs {
					sum += taste(fmt.Sprintf("%s has %d of %d", x, i, n))
				}
				return
			}
		},
		"from_int": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					sum += taste(strconv.Itoa(x))
				}
				return
			}
		},
		"to_int": func(n int) Round {
			xs := numerals(n, "")
			return func() (sum int) {
				for _, x := range xs {
					sum += must(strconv.Atoi(x))
				}
				return
			}
		},
		"to_float": func(n int) Round {
			xs := numerals(n, ".25")
			return func() (sum int) {
				for _, x := range xs {
					sum += int(must(strconv.ParseFloat(x, 32)))
				}
				return
			}
		},
		"floats as text": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					sum += taste(strconv.FormatFloat(float64(float32(x*2+1)/64), 'f', -1, 32))
				}
				return
			}
		},
		"doubles as text": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					sum += taste(strconv.FormatFloat((float64(x)+0.5)/7, 'f', -1, 64))
				}
				return
			}
		},
		"large floats as text": func(n int) Round {
			xs := numbers(n, 1000000)
			return func() (sum int) {
				for _, x := range xs {
					sum += fnv1a(strconv.FormatFloat(float64(x+1)*1000000007*1000000007, 'g', -1, 64)[2:6])
				}
				return
			}
		},
	}, nil)
}
