// `Date`, `DateTime`, `Duration` and `Clock`. A size is a count of instants.
package main

import "time"

func main() {
	measure(Cases{
		"parts": func(n int) Round {
			xs := numbers(n, 50000)
			return func() (sum int) {
				for _, x := range xs {
					date := time.Unix(int64(x)*86400, 0).UTC()
					year, month, day := date.Date()
					sum += int(time.Date(year+1, month, day, 0, 0, 0, 0, time.UTC).Unix()/86400) + int(date.Weekday())
				}
				return
			}
		},
		"Clock and Duration": func(n int) Round {
			xs := numbers(n, 600)
			return func() (sum int) {
				now := time.Unix(0, 0).UTC()
				for _, x := range xs {
					now = now.Add(time.Duration(x) * time.Minute)
					sum += now.Hour() + int(now.Unix()/86400)
				}
				return
			}
		},
		"format and parse": func(n int) Round {
			xs := numbers(n, 2000000000)
			return func() (sum int) {
				for _, x := range xs {
					sum += int(must(time.Parse(time.DateTime, time.Unix(int64(x), 0).UTC().Format(time.DateTime))).Unix())
				}
				return
			}
		},
	}, nil)
}
