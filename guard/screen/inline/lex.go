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
	shell.Scanner
	language Language
}

// tokens reads up to and including a closing bracket, or to the end.
func (l *lexer) tokens() []token {
	l.Enter()
	defer l.Leave()
	var all []token
	for l.Text != "" {
		switch c := l.Text[0]; {
		case l.skip():
		case l.At(")]}"):
			l.Advance(1)
			if l.Depth > 1 {
				return all
			}
		case c == '\n':
			l.Advance(1)
			indent := len(l.Text) - len(strings.TrimLeft(l.Text, " \t"))
			if last := len(all) - 1; last >= 0 && all[last].kind == newline {
				all = all[:last]
			}
			all = append(all, token{kind: newline, indent: indent})
		case c == '/' && l.language != Python && expectsOperand(all):
			l.Advance(1)
			l.pattern()
			all = append(all, token{kind: literal, text: shell.Unknown})
		default:
			all = append(all, l.token())
			l.Count(maxTokens)
		}
	}
	return all
}

// skip passes space or a comment.
func (l *lexer) skip() bool {
	slashes := l.language == JavaScript || l.language == Mongo || l.language == PHP
	switch {
	case l.Take(" "), l.Take("\t"), l.Take("\r"), l.Take("\\\n"):
	case slashes && l.Take("/*"):
		l.Through("*/")
	case slashes && l.Take("//"), (!slashes || strings.HasPrefix(l.Text, "#!")) && l.Take("#"):
		l.RestOfLine()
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
	for l.Text != "" && l.Text[0] != '\n' && !l.Take("/") {
		l.Take(`\`)
		l.Advance(1)
	}
}

func nameLength(text string) int { return shell.WordLength(text, "$") }

func (l *lexer) token() token {
	switch {
	case l.At("([{"):
		return token{kind: brackets, text: l.Advance(1), children: l.tokens()}
	case l.At("'\"`"):
		return l.quoted("")
	case nameLength(l.Text) > 0:
		word := l.Advance(nameLength(l.Text))
		if l.language == Python && l.At(`'"`) && shell.In(strings.ToLower(word), "r b f u rb br rf fr") {
			return l.quoted(strings.ToLower(word))
		}
		return token{kind: name, text: word}
	case l.Take("::"), l.Take("?."), l.Take("->"):
		return token{text: "."}
	}
	return token{text: l.TakeAny("===", "!==", "==", "!=", "<=", ">=", "=>", "+=", "||", l.Text[:1])}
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
	quote := l.Advance(1)
	if l.language == Python && l.Take(quote+quote) {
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
	for l.Text != "" && !l.Take(quote) {
		switch {
		case l.Text[0] == '\\', opener == "{" && strings.HasPrefix(l.Text, "{{"):
			text.WriteString(l.Advance(2))
		case opener == "$" && l.Text[0] == '$':
			flush()
			t.children = append(t.children, l.variable())
		case opener != "" && l.Take(opener):
			flush()
			t.children = append(t.children, token{kind: brackets, text: "(", children: l.tokens()})
		default:
			text.WriteString(l.Advance(1))
		}
	}
	flush()
	if len(t.children) == 1 && t.kind == template {
		return t.children[0]
	}
	return t
}

// variable reads $name or $name{key} inside a Perl or PHP string.
func (l *lexer) variable() token {
	parts := []token{{kind: name, text: l.Advance(nameLength(l.Text))}}
	if l.Take("{") {
		parts = append(parts, token{kind: brackets, text: "[", children: l.tokens()})
	}
	return token{kind: brackets, text: "(", children: parts}
}
