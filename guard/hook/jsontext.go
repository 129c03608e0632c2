package hook

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// jsonStrings yields each string of a JSON text, with its quotes, and where it starts. It does not recurse, however deep the text.
func jsonStrings(raw string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := -1
		for i := 0; i < len(raw); i++ {
			switch {
			case raw[i] == '\\':
				i++
			case raw[i] != '"':
			case start < 0:
				start = i
			case !yield(start, raw[start:i+1]):
				return
			default:
				start = -1
			}
		}
	}
}

// unescapedLines yields a JSON text without its escapes, some whole lines at a time. It uses one buffer
// for all, since touching fresh memory would cost a large payload more than searching it does.
func unescapedLines(raw string) iter.Seq[[]byte] {
	const enough = 16 << 10
	return func(yield func([]byte) bool) {
		lines := make([]byte, 0, min(len(raw), 2*enough))
		for rest := raw; rest != ""; {
			plain, escape, _ := strings.Cut(rest, `\`)
			character, width := unescape(escape)
			lines, rest = append(lines, plain...), escape[width:]
			if width > 0 {
				lines = utf8.AppendRune(lines, character)
			}
			if rest == "" || character == '\n' && len(lines) >= enough {
				if !yield(lines) {
					return
				}
				lines = lines[:0]
			}
		}
	}
}

// unescape reads what follows a backslash.
func unescape(text string) (character rune, width int) {
	if text == "" {
		return 0, 0
	}
	switch text[0] {
	case 'n':
		return '\n', 1
	case 't':
		return '\t', 1
	case 'r':
		return '\r', 1
	case 'b':
		return '\b', 1
	case 'f':
		return '\f', 1
	case 'u':
		first := codeUnit(text[1:])
		if len(text) >= len(`ud83d\ude00`) && utf16.IsSurrogate(first) && text[5:7] == `\u` {
			return utf16.DecodeRune(first, codeUnit(text[7:])), len(`ud83d\ude00`)
		}
		return first, min(len(text), len("u00e9"))
	}
	return rune(text[0]), 1
}

func codeUnit(digits string) rune {
	unit, _ := strconv.ParseUint(digits[:min(len(digits), 4)], 16, 16) // No client sends other digits.
	return rune(unit)
}
