// `Os`, `Log`, `Time`, `Mem` and `Memory`. A size is a count of calls, texts or bytes.
package main

import (
	"cmp"
	"log"
	"os"
	"runtime"
	"time"
)

func main() {
	measure(Cases{
		"Mem.collect": func(n int) Round {
			xs := names(n, "")
			return func() int {
				runtime.GC()
				return taste(xs[n-1])
			}
		},
		"Os.env": func(n int) Round {
			os.Setenv("DIFFICULTY", "hard")
			return func() (sum int) {
				for range n {
					sum += taste(os.Getenv("DIFFICULTY")) + taste(cmp.Or(os.Getenv("NO_SUCH_SETTING"), "none"))
				}
				return
			}
		},
		"Log.info": func(n int) Round {
			log.SetFlags(0)
			xs := names(n, "")
			return func() int {
				for i, x := range xs {
					log.Printf("[INFO] picked up item=%s count=%d", x, i)
				}
				return n
			}
		},
		"Time.now_us": func(n int) Round {
			began := time.Now()
			return func() (sum int) {
				for range n {
					sum += bit(time.Since(began).Microseconds() >= 0)
				}
				return
			}
		},
		"Memory.fill and copy": func(n int) Round {
			from, to := make([]byte, n), make([]byte, n)
			return func() int {
				v := to[0] + 1
				for i := range from {
					from[i] = v
				}
				copy(to, from)
				return int(to[n-1])
			}
		},
	}, nil)
}
