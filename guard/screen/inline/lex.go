package inline

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

type kind int

const (
	symbol   kind = iota
	name          // or number
	literal       // a string, in text
	template      // a string made of its children
	command       // a template in backquotes that a shell runs
	brackets      // text is the opening one
	newline
)

type token struct {
	kind     kind
	text     string
	children []token
	indent   int // of the line after a newline
}

func (t token) is(text string) bool { return t.kind != literal && t.text == text }

func (t token) endsStatement() bool { return t.kind == newline || t.is(";") }

// maxTokens bounds the lexer's memory.
const maxTokens = 2 * shell.MaxParts

// lexer turns code into a tree of tokens by its brackets. It accepts any text.
type lexer struct {
	language Language
	text     string
	depth    int
	tooDeep  bool
	count    int
}

func (l *lexer) advance(n int) string {
	taken := l.text[:min(n, len(l.text))]
	l.text = l.text[len(taken):]
	return taken
}

func (l *lexer) take(prefix string) bool {
	rest, ok := strings.CutPrefix(l.text, prefix)
	l.text = rest
	return ok
}

// tokens reads up to and including a closing bracket, or to the end.
func (l *lexer) tokens() []token {
	if l.depth++; l.depth > shell.MaxDepth+1 {
		l.text, l.tooDeep = "", true
	}
	defer func() { l.depth-- }()
	var all []token
	for l.text != "" {
		switch c := l.text[0]; {
		case l.skip():
		case l.count > maxTokens:
			l.text = ""
		case strings.IndexByte(")]}", c) >= 0:
			if l.advance(1); l.depth > 1 {
				return all
			}
		case c == '\n':
			l.advance(1)
			indent := len(l.text) - len(strings.TrimLeft(l.text, " \t"))
			if last := len(all) - 1; last >= 0 && all[last].kind == newline {
				all = all[:last]
			}
			all = append(all, token{kind: newline, indent: indent})
		case c == '/' && l.language != Python && expectsOperand(all):
			l.advance(1)
			l.pattern()
			all = append(all, token{kind: literal, text: shell.Unknown})
		default:
			all = append(all, l.token())
		}
	}
	return all
}

// skip passes space or a comment.
func (l *lexer) skip() bool {
	slashes := l.language == JavaScript || l.language == Mongo || l.language == PHP
	switch {
	case l.take(" "), l.take("\t"), l.take("\r"), l.take("\\\n"):
	case slashes && l.take("/*"):
		_, l.text, _ = strings.Cut(l.text, "*/")
	case slashes && l.take("//"), (!slashes || strings.HasPrefix(l.text, "#!")) && l.take("#"):
		line, _, _ := strings.Cut(l.text, "\n")
		l.advance(len(line))
	default:
		return false
	}
	return true
}

func expectsOperand(before []token) bool {
	return len(before) == 0 || before[len(before)-1].kind == symbol
}

// pattern passes a regular expression.
func (l *lexer) pattern() {
	for l.text != "" && l.text[0] != '\n' && !l.take("/") {
		l.take(`\`)
		l.advance(1)
	}
}

func nameLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c != '_' && c != '$' && c < 0x80 && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(text)
}

func (l *lexer) token() token {
	l.count++
	switch c := l.text[0]; {
	case strings.IndexByte("([{", c) >= 0:
		return token{kind: brackets, text: l.advance(1), children: l.tokens()}
	case strings.IndexByte("'\"`", c) >= 0:
		return l.quoted("")
	case nameLength(l.text) > 0:
		word := l.advance(nameLength(l.text))
		if l.language == Python && l.text != "" && strings.IndexByte(`'"`, l.text[0]) >= 0 && shell.In(strings.ToLower(word), "r b f u rb br rf fr") {
			return l.quoted(strings.ToLower(word))
		}
		return token{kind: name, text: word}
	case l.take("::"), l.take("?."), l.take("->"):
		return token{text: "."}
	}
	for _, op := range []string{"===", "!==", "==", "!=", "<=", ">=", "=>", "+=", "||"} {
		if l.take(op) {
			return token{text: op}
		}
	}
	return token{text: l.advance(1)}
}

// opener returns what begins an expression inside a string, or "".
func (l *lexer) opener(quote, prefix string) string {
	switch {
	case strings.Contains(prefix, "f"):
		return "{"
	case quote == "`" && (l.language == JavaScript || l.language == Mongo):
		return "${"
	case quote != "'" && l.language == Ruby:
		return "#{"
	case quote != "'" && (l.language == Perl || l.language == PHP):
		return "$"
	}
	return ""
}

func (l *lexer) quoted(prefix string) token {
	quote := l.advance(1)
	if l.language == Python && l.take(quote+quote) {
		quote = strings.Repeat(quote, 3)
	}
	t, opener := token{kind: template}, l.opener(quote, prefix)
	if quote == "`" && opener != "${" {
		t.kind = command
	}
	var text strings.Builder
	flush := func() {
		value := text.String()
		if !strings.Contains(prefix, "r") {
			value = shell.Unescape(value)
		}
		t.children = append(t.children, token{kind: literal, text: value})
		text.Reset()
	}
	for l.text != "" && !l.take(quote) {
		switch {
		case l.text[0] == '\\', opener == "{" && strings.HasPrefix(l.text, "{{"):
			text.WriteString(l.advance(2))
		case opener == "$" && l.text[0] == '$':
			flush()
			t.children = append(t.children, l.variable())
		case opener != "" && l.take(opener):
			flush()
			t.children = append(t.children, token{kind: brackets, text: "(", children: l.tokens()})
		default:
			text.WriteString(l.advance(1))
		}
	}
	if flush(); len(t.children) == 1 && t.kind == template {
		return t.children[0]
	}
	return t
}

// variable reads $name or $name{key} inside a Perl or PHP string.
func (l *lexer) variable() token {
	parts := []token{{kind: name, text: l.advance(nameLength(l.text))}}
	if l.take("{") {
		parts = append(parts, token{kind: brackets, text: "[", children: l.tokens()})
	}
	return token{kind: brackets, text: "(", children: parts}
}
