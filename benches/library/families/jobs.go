// `Job`, `Promise` and `Sync`. A size is a count of indices, jobs or values.
package main

import (
	"runtime"
	"sync"
	"sync/atomic"
)

func churn(out []int32, from, to int) {
	for i := from; i < to; i++ {
		x := uint32(i)
		for turn := range uint32(2000) {
			x = mix(x + turn)
		}
		out[i] = int32(x)
	}
}

func main() {
	measure(Cases{
		"work on every core": func(n int) Round {
			out, cores := make([]int32, n), runtime.GOMAXPROCS(0)
			return func() int {
				var group sync.WaitGroup
				group.Add(cores)
				for core := range cores {
					go func() {
						churn(out, n*core/cores, n*(core+1)/cores)
						group.Done()
					}()
				}
				group.Wait()
				return int(out[0] + out[n-1])
			}
		},
		"work in order": func(n int) Round {
			out := make([]int32, n)
			return func() int {
				churn(out, 0, n)
				return int(out[0] + out[n-1])
			}
		},
		"promises": func(n int) Round {
			jobs := make([]chan int, n)
			return func() (count int) {
				for i := range jobs {
					jobs[i] = make(chan int, 1)
				}
				for i, job := range jobs {
					job <- i
				}
				for _, job := range jobs {
					<-job
					count++
				}
				return
			}
		},
		"channel and counter": func(n int) Round {
			channel, total := make(chan int32, 1024), new(atomic.Int32)
			return func() int {
				for i := range int32(n) {
					channel <- i
				}
				for len(channel) > 0 {
					total.Add(<-channel)
				}
				return int(total.Load())
			}
		},
	}, nil)
}
