package tui

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Key is what a terminal sends for one key: a character, or an escape sequence.
type Key string

const (
	keyUp        Key = "\x1b[A"
	keyDown      Key = "\x1b[B"
	keyPageUp    Key = "\x1b[5~"
	keyPageDown  Key = "\x1b[6~"
	keyHome      Key = "\x1b[H"
	keyEnd       Key = "\x1b[F"
	keyEnter     Key = "\r"
	keyTab       Key = "\t"
	keyEscape    Key = "\x1b"
	keyBackspace Key = "\x7f"
	keyClear     Key = "\x15" // Ctrl-U
	keyRedraw    Key = "\x0c" // Ctrl-L
	keyInterrupt Key = "\x03" // Ctrl-C

	pasteBegins Key = "\x1b[200~"
	pasteEnds   Key = "\x1b[201~"
)

func (k Key) printable() bool {
	r, _ := utf8.DecodeRuneInString(string(k))
	return unicode.IsPrint(r) && r != utf8.RuneError
}

// longestSequence keeps input that never ends its sequence from piling up.
const longestSequence = 64

// decodeKeys returns the keys in a terminal's input, and an unfinished key at its end.
func decodeKeys(input string) (keys []Key, rest string) {
	for size := keyLength(input); size > 0; size = keyLength(input) {
		keys, input = append(keys, usualForm(input[:size])), input[size:]
	}
	return keys, input
}

// keyLength returns 0 for a key that is unfinished. A sequence that nothing here
// knows is one key too, since its last letter could be a command.
func keyLength(input string) int {
	first, size := utf8.DecodeRuneInString(input)
	switch {
	case !utf8.FullRuneInString(input), Key(input) == keyEscape:
		return 0
	case Key(first) != keyEscape, Key(input[1:2]) == keyEscape, Key(input[1:2]) == keyInterrupt:
		return size
	case input[1] != '[' && input[1] != 'O':
		return 2 // with Alt
	}
	final := strings.IndexFunc(input[2:], func(r rune) bool { return r >= '@' && r <= '~' })
	switch {
	case final >= 0:
		return final + 3
	case len(input) > longestSequence:
		return len(input)
	}
	return 0
}

// usualForm gives one spelling to the keys that terminals send in several.
func usualForm(sent string) Key {
	key := Key(strings.Replace(sent, "\x1bO", "\x1b[", 1))
	switch key {
	case "\n":
		return keyEnter
	case "\b":
		return keyBackspace
	case "\x1b[1~", "\x1b[7~":
		return keyHome
	case "\x1b[4~", "\x1b[8~":
		return keyEnd
	}
	return key
}
