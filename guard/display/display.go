// Package display makes file names and command lines safe to show, so that no
// control sequence in them takes effect in a terminal or a log, and measures their width.
package display

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text returns s on one line, with control characters, direction overrides
// and invalid bytes written as escapes.
func Text(s string) string { return escape(s, "") }

// Lines is Text for content whose line breaks and tabs are meant.
func Lines(s string) string { return escape(s, "\n\t") }

func escape(s, spared string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case takesEffect(r) && !strings.ContainsRune(spared, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func takesEffect(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Shorten cuts text that is longer than limit bytes, and marks the cut.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// FirstOf returns at most so many texts, and then one that counts the rest.
func FirstOf(texts []string, most int) []string {
	if len(texts) <= most {
		return texts
	}
	return append(texts[:most:most], fmt.Sprintf("and %d more", len(texts)-most))
}
