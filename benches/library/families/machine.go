// `Udp`, `Http` and `Process`. A size is a count of datagrams or programs, or the bytes of a body.
package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
)

func main() {
	measure(Cases{
		"datagrams": func(n int) Round {
			socket := must(net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}))
			home, data := socket.LocalAddr().(*net.UDPAddr).AddrPort(), make([]byte, 64)
			return func() (sum int) {
				for range n {
					must(socket.WriteToUDPAddrPort(data, home))
					sum += must(socket.Read(data))
				}
				return
			}
		},
		"parse a reply": func(n int) Round {
			raw := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: %d\r\n\r\n%s", n, prose(n))
			return func() int {
				reply := must(http.ReadResponse(bufio.NewReader(strings.NewReader(raw)), nil))
				return reply.StatusCode + taste(reply.Header.Get("content-type")) + taste(string(must(io.ReadAll(reply.Body))))
			}
		},
		"children": func(n int) Round {
			children := make([]*os.Process, n)
			return func() (sum int) {
				for i := range children {
					children[i] = must(os.StartProcess("/bin/false", []string{"/bin/false"}, &os.ProcAttr{}))
				}
				for _, child := range children {
					sum += must(child.Wait()).ExitCode()
				}
				return
			}
		},
	}, nil)
}
