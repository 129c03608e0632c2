package secrets

import (
	"strings"
	"unicode"
)

// Logs, tables and a model that checks a key all show a token cut short. So a token is known by its head too,
// and is then taken to go on as far as a token can.

const (
	// longestToken is exceeded by encoded documents, such as certificates, which all begin alike.
	longestToken = 200
	// randomBytes of a token are in its head: too many to occur by chance, or to be found from their hash by trying.
	randomBytes = 10
)

// headOf returns the start of a token that tells it from all others, or "" if text is no such token.
func headOf(text string) string {
	if len(text) > longestToken || IsWord(text) || strings.HasPrefix(text, "eyJ") { // JSON in base64
		return ""
	}
	start := endOfLabel(text)
	end := max(start+randomBytes, fragmentSize)
	if end >= len(text) || end > tokenLength(text) || !isJumbled(text[start:end]) {
		return ""
	}
	return text[:end]
}

// endOfLabel skips the words that all tokens of a service begin with, such as sk-ant-api03-.
func endOfLabel(text string) (end int) {
	for {
		length := strings.IndexAny(text[end:], "-_")
		if length < 0 || isJumbled(text[end:end+length]) {
			return end
		}
		end += length + 1
	}
}

// isJumbled reports whether digits, capitals and small letters follow each other as they do in no word.
func isJumbled(text string) bool {
	changes := 0
	for i := 1; i < len(text); i++ {
		if isDigit(text[i]) != isDigit(text[i-1]) || unicode.IsUpper(rune(text[i])) && unicode.IsLower(rune(text[i-1])) {
			changes++
		}
	}
	return changes >= 2
}

func tokenLength(text string) int {
	text = text[:min(len(text), longestToken)]
	return len(text) - len(strings.TrimLeft(text, letters+digits+"-_+/"))
}
