package query

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// statements splits SQL into statements of tokens. Words are in upper case. A
// string is ' and its content, and a quoted name is " and the name.
func statements(text string, backslashes bool) (all [][]string) {
	var words []string
	for text != "" {
		var token string
		token, text = next(text, backslashes)
		ends := token == ";" || token == "GO"
		if token != "" && !ends {
			words = append(words, token)
		}
		if len(words) > 0 && (ends || text == "") {
			all, words = append(all, words), nil
		}
	}
	return all
}

func after(text, end string) string {
	_, rest, _ := strings.Cut(text, end)
	return rest
}

// next returns the first token of text, or "" for space or a comment.
func next(text string, backslashes bool) (token, rest string) {
	switch c := text[0]; {
	case c <= ' ':
		return "", text[1:]
	case strings.HasPrefix(text, "--"), c == '#' && backslashes:
		return "", after(text, "\n")
	case strings.HasPrefix(text, "/*!"): // MySQL runs these comments
		return "", strings.TrimLeft(text[3:], "0123456789")
	case strings.HasPrefix(text, "/*"):
		return "", after(text[2:], "*/")
	case c == '\\': // a client's own command ends the statement, and its line
		return ";", after(text, "\n")
	case c == '\'':
		content, rest := quoted(text, backslashes)
		return "'" + content, rest
	case c == '"' || c == '`':
		content, rest := quoted(text, backslashes)
		return `"` + content, rest
	case c == '$':
		if end := 1 + shell.WordLength(text[1:], ""); end < len(text) && text[end] == '$' {
			content, rest, _ := strings.Cut(text[end+1:], text[:end+1])
			return "'" + content, rest
		}
	}
	end := max(shell.WordLength(text, ""), 1)
	return strings.ToUpper(text[:end]), text[end:]
}

func quoted(text string, backslashes bool) (content, rest string) {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashes, text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return text[1:i], text[i+1:]
		}
	}
	return text[1:], ""
}
