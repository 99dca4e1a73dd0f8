// `Crypto` and `Uuid`. A size is the bytes of a text, or a count of ids.
package main

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
)

func main() {
	measure(Cases{
		"sha256 and hmac": func(n int) Round {
			s := []byte(prose(n))
			return func() int {
				digest, mac := sha256.Sum256(s), hmac.New(sha256.New, []byte("key"))
				mac.Write(s)
				return taste(hex.EncodeToString(digest[:])) + taste(hex.EncodeToString(mac.Sum(nil)))
			}
		},
		"uuid": func(n int) Round {
			return func() (sum int) {
				for range n {
					var id [16]byte
					must(rand.Read(id[:]))
					id[6], id[8] = id[6]&15|0x40, id[8]&63|0x80
					s := hex.EncodeToString(id[:])
					sum += int((s[:8] + "-" + s[8:12] + "-" + s[12:16] + "-" + s[16:20] + "-" + s[20:])[14])
				}
				return
			}
		},
	}, nil)
}
