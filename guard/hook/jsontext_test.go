package hook

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func FuzzUnescapedLines(f *testing.F) {
	f.Add("a \"b\" \\ <c>\t\r\b\f\x00/é😀\n\\n")
	f.Add(strings.Repeat("a line of some length\n", 2000) + strings.Repeat("x\t", 40_000))
	f.Fuzz(func(t *testing.T, text string) {
		for range unescapedLines(text) { // It need not be JSON.
		}
		if !utf8.ValidString(text) {
			return
		}
		quoted, _ := json.Marshal(text)
		var allEscaped strings.Builder
		for _, unit := range utf16.Encode([]rune(text)) {
			fmt.Fprintf(&allEscaped, `\u%04x`, unit)
		}
		for _, raw := range []string{string(quoted), `"` + allEscaped.String() + `"`} {
			var got []byte
			for lines := range unescapedLines(raw) {
				if len(got) > 0 && got[len(got)-1] != '\n' {
					t.Fatalf("a line was cut at byte %d", len(got))
				}
				got = append(got, lines...)
			}
			if string(got) != `"`+text+`"` {
				t.Errorf("%.200s became %.200q", raw, got)
			}
		}
	})
}
