// `File`, and with it `System`. A size is a count of records of 16 bytes.
package main

import (
	"bufio"
	"io"
	"os"
)

func main() {
	measure(Cases{
		"write, seek and read": func(n int) Round {
			record, file := make([]byte, 16), must(os.Create("go.bin"))
			writer, reader := bufio.NewWriter(file), bufio.NewReader(file)
			return func() (sum int) {
				must(file.Seek(0, io.SeekStart))
				for i := range n {
					record[3] = byte(i)
					sum += must(writer.Write(record))
				}
				must(0, writer.Flush())
				must(file.Seek(0, io.SeekStart))
				reader.Reset(file)
				for range n {
					sum += must(io.ReadFull(reader, record))
					sum += int(record[3])
				}
				return
			}
		},
	}, nil)
}
