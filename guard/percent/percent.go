// Package percent escapes text as addresses do.
//
// It stands in for net/url in all that the hook imports. With that package, Go would initialise
// the FUSE and MCP libraries before the hook, which costs a tenth of the hook's time.
package percent

import (
	"encoding/hex"
	"fmt"
	"strings"
)

const unreserved = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.~"

// Encode escapes text for any part of an address.
func Encode(text string) string { return encode(text, unreserved) }

// EncodeSegment is url.PathEscape.
func EncodeSegment(text string) string { return encode(text, unreserved+"$&+=:@") }

func encode(text, kept string) string {
	var encoded []byte
	for _, b := range []byte(text) {
		if strings.IndexByte(kept, b) >= 0 {
			encoded = append(encoded, b)
		} else {
			encoded = fmt.Appendf(encoded, "%%%02X", b)
		}
	}
	return string(encoded)
}

// Decode returns text itself if it has a percent sign that begins no escape.
func Decode(text string) string {
	parts := strings.Split(text, "%")
	for i := 1; i < len(parts); i++ {
		b, err := hex.DecodeString(parts[i][:min(len(parts[i]), 2)])
		if err != nil || len(b) == 0 {
			return text
		}
		parts[i] = string(b) + parts[i][2:]
	}
	return strings.Join(parts, "")
}
