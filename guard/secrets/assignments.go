package secrets

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/words"
)

// assignments reads the lines of dotenv, INI, TOML and YAML files, and lists of
// URLs. A line that is commented out counts too: its key often still works.
func assignments(text string) (found []Value) {
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		key, start, ok := cutKey(line)
		switch {
		case !ok:
		case start == 0:
			found = append(found, Value{Key: key, Text: strings.TrimSpace(line), commented: isComment(line)})
		default:
			var value string
			value, rest = cutValue(text[start:], !isComment(line))
			if !isComment(line) || !strings.Contains(value, " ") {
				found = append(found, Value{Key: key, Text: withoutVariable(value), commented: isComment(line)})
			}
		}
		text = rest
	}
	return found
}

func isComment(line string) bool { return strings.IndexAny(strings.TrimSpace(line), "#;") == 0 }

// cutKey returns a line's key and where its value starts. A bare URL is its own value.
func cutKey(line string) (key string, start int, ok bool) {
	end := strings.IndexByte(line, '=')
	if colon := strings.Index(line, ": "); colon >= 0 && (end < 0 || colon < end) {
		end = colon
	}
	if scheme := strings.Index(line, "://"); scheme >= 0 && (end < 0 || scheme < end) {
		a, ok := parseAddress(strings.Trim(line, "#; \t"))
		return "address of " + a.host, 0, ok
	}
	if end < 0 {
		return "", 0, false
	}
	key = strings.TrimRight(strings.TrimLeft(line[:end], "#;- \t\ufeff"), ":?") // Files are joined with cat, and make has := and ?=.
	if parts := strings.Fields(key); len(parts) > 1 && isDeclaration(parts[:len(parts)-1]) {
		key = parts[len(parts)-1]
	}
	key = strings.Trim(strings.TrimSpace(key), "\"' \t")
	// A key is shown to the user, so it must not be a stray line of base64 with its padding.
	isPadding := strings.Trim(line[end:], "= \t") == "" && (!isVariableName(key) || strings.HasPrefix(line[end:], "=="))
	return key, end + 1, key != "" && !strings.ContainsAny(key, " \t") && !isPadding
}

// isDeclaration reports whether the words before a key are a shell's, such as `declare -x`.
func isDeclaration(before []string) bool {
	hasOnlyOptions := !slices.ContainsFunc(before[1:], func(word string) bool { return word[0] != '-' })
	return hasOnlyOptions && words.In(strings.ToLower(before[0]), "export set declare typeset readonly")
}

// isVariableName reports whether text is spelt as the variables of an environment file are.
func isVariableName(text string) bool {
	const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return strings.Trim(text, capitals+digits+"_") == "" && (strings.Contains(text, "_") || !strings.ContainsAny(text, digits))
}

// cutValue reads the value at the start of text and returns the lines after it.
func cutValue(text string, maySpanLines bool) (value, rest string) {
	text = strings.TrimLeft(text, " \t")
	line, rest, _ := strings.Cut(text, "\n")
	if !maySpanLines {
		text = text[:len(line)]
	}
	if end := closingQuote(text); end > 0 && (end < len(line) || endsLine(text[end+1:])) {
		value = text[1:end]
		if text[0] == '"' && strings.Contains(value, `\`) {
			value = strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\$`, "$").Replace(value)
		}
		if end > len(line) {
			_, rest, _ = strings.Cut(text[end:], "\n")
		}
		return value, rest
	}
	if strings.HasPrefix(line, "-----BEGIN") && !strings.Contains(line, "-----END") { // a key that was pasted without quotes
		if key, last, closed := strings.Cut(text, "\n-----END"); closed {
			_, rest, _ = strings.Cut(last, "\n")
			return key, rest
		}
	}
	value, _, _ = strings.Cut(strings.ReplaceAll(line, "\t#", " #"), " #")
	return strings.TrimSuffix(strings.TrimSpace(value), ";"), rest
}

// endsLine tells a closing quote from the opening one of a later value, which an unclosed quote would run into.
func endsLine(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	return strings.Trim(line, " \t,;") == "" || isComment(line)
}

func closingQuote(text string) int {
	if strings.IndexAny(text[:min(1, len(text))], "\"'`") != 0 {
		return -1
	}
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == text[0]:
			return i
		case text[i] == '\\' && text[0] == '"':
			i++
		}
	}
	return -1
}
