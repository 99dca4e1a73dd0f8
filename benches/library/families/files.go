// `Fs` and `Path`. A size is the bytes of a file, or a count of files or paths.
package main

import (
	"fmt"
	"os"
	"path"
)

func stock(n int) string {
	folder := fmt.Sprint("go-", n)
	os.MkdirAll(folder, 0o777)
	for _, file := range names(n, "") {
		os.WriteFile(path.Join(folder, file), []byte(file), 0o666)
	}
	return folder
}

func main() {
	measure(Cases{
		"Fs.write_text": func(n int) Round {
			s := []byte(prose(n))
			return func() int {
				return bit(replace("go.txt", s))
			}
		},
		"Fs.read_text": func(n int) Round {
			os.WriteFile("go.txt", []byte(prose(n)), 0o666)
			return func() int { return taste(string(must(os.ReadFile("go.txt")))) }
		},
		"Fs.read_bytes": func(n int) Round {
			os.WriteFile("go.txt", []byte(prose(n)), 0o666)
			return func() int { return int(must(os.ReadFile("go.txt"))[n-1]) }
		},
		"Fs.list and size": func(n int) Round {
			folder := stock(n)
			return func() (sum int) {
				for _, entry := range must(os.ReadDir(folder)) {
					sum = sum*31 + int(must(os.Stat(path.Join(folder, entry.Name()))).Size())
				}
				return
			}
		},
		"Path.join, dir, base and ext": func(n int) Round {
			xs := names(n, "")
			return func() (sum int) {
				for _, x := range xs {
					p := path.Join("assets/sprites", x+".png")
					sum += taste(path.Dir(p)) + taste(path.Base(p)) + taste(path.Ext(p))
				}
				return
			}
		},
		"Path.normalize": func(n int) Round {
			xs := names(n, "assets/./levels/../sprites//")
			return func() (sum int) {
				for _, x := range xs {
					sum += taste(path.Clean(x))
				}
				return
			}
		},
	}, nil)
}
