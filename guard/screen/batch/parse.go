package batch

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// command is one command of a line. Words keep their quotes.
type command struct {
	joint     string // the operator before it: "", &, &&, || or |
	words     []string
	redirects []redirect
	set       []string  // what a for loop ranges over
	body      []command // of a group, an if or a for
	otherwise []command
}

type redirect struct{ op, path string }

// parser reads cmd's syntax. It accepts any text, as cmd nearly does.
type parser struct {
	shell.Scanner
	groups int
}

func newParser(code string, budget *shell.Budget) parser {
	return parser{Scanner: shell.Scanner{Text: code, Budget: budget}}
}

func (p *parser) skipSpace() { p.Text = strings.TrimLeft(p.Text, " \t\r") }

// line reads to the end of a line, or inside a group to its closing bracket.
func (p *parser) line(multiline bool) []command {
	p.Enter()
	defer p.Leave()
	var commands []command
	for joint := ""; ; {
		p.skipSpace()
		switch {
		case p.Text == "", p.Text[0] == ')' && p.groups > 0, p.Text[0] == '\n' && !multiline:
			return commands
		case p.At("\n@);,"):
			p.Advance(1)
		case p.At("&|"):
			joint = p.TakeAny("&&", "||", "&", "|")
		default:
			c := p.command()
			c.joint, joint = joint, ""
			commands = append(commands, c)
		}
	}
}

func (p *parser) group() []command {
	p.groups++
	body := p.line(true)
	p.groups--
	p.Take(")")
	return body
}

func (p *parser) command() (c command) {
	p.Count(shell.MaxParts / 4) // a command is the size of several words
	if p.Take("(") {
		c.body = p.group()
		p.words(&c, -1)
		c.words = nil
		return c
	}
	p.words(&c, 1)
	if len(c.words) == 0 {
		return c
	}
	switch name := strings.ToLower(c.words[0]); {
	case name == "rem" || strings.HasPrefix(name, ":"):
		p.RestOfLine()
		return command{}
	case name == "if":
		p.condition(&c)
	case name == "for":
		p.loop(&c)
	default:
		p.words(&c, -1)
	}
	return c
}

// word reads one more word of c and returns it in lower case.
func (p *parser) word(c *command) string {
	before := len(c.words)
	p.words(c, 1)
	if len(c.words) == before {
		return ""
	}
	return strings.ToLower(c.words[before])
}

func (p *parser) condition(c *command) {
	word := p.word(c)
	for word == "/i" || word == "not" {
		word = p.word(c)
	}
	switch {
	case shell.In(word, "exist defined errorlevel cmdextversion"), strings.HasSuffix(word, "=="):
		p.word(c)
	case !strings.Contains(word, "=="):
		if op := p.word(c); op == "==" || !strings.HasPrefix(op, "==") {
			p.word(c)
		}
	}
	p.skipSpace()
	if !p.Take("(") {
		c.body = p.line(false)
		return
	}
	c.body = p.group()
	p.skipSpace()
	if len(p.Text) > 4 && strings.EqualFold(p.Text[:4], "else") {
		p.Advance(4)
		c.otherwise = p.line(false)
	}
}

func (p *parser) loop(c *command) {
	for word := "for"; word != "in" && word != ""; {
		word = p.word(c)
	}
	p.skipSpace()
	if p.Take("(") {
		var set command
		p.groups++
		p.words(&set, -1)
		p.groups--
		p.Take(")")
		c.set = set.words
	}
	p.word(&command{}) // do
	c.body = p.line(false)
}

// words reads up to n words, or all for a negative n, and the redirections among them.
func (p *parser) words(c *command, n int) {
	for n != 0 {
		p.skipSpace()
		if op := p.redirection(); op != "" {
			p.skipSpace()
			c.redirects = append(c.redirects, redirect{op, p.token()})
			continue
		}
		before := len(p.Text)
		word := p.token()
		if len(p.Text) == before {
			return
		}
		if word != "" {
			c.words = append(c.words, word)
			n--
		}
	}
}

func (p *parser) redirection() string {
	rest := p.Text
	if rest != "" && rest[0] >= '0' && rest[0] <= '9' {
		rest = rest[1:]
	}
	for _, op := range []string{">>", ">&", "<&", ">", "<"} {
		if strings.HasPrefix(rest, op) {
			return p.Advance(len(p.Text) - len(rest) + len(op))
		}
	}
	return ""
}

func (p *parser) token() string {
	var word strings.Builder
	quoted, i := false, 0
	for ; i < len(p.Text); i++ {
		c := p.Text[i]
		if c == '\n' || !quoted && (strings.IndexByte(" \t\r&|<>", c) >= 0 || c == ')' && p.groups > 0) {
			break
		}
		if c == '^' && !quoted && i+1 < len(p.Text) {
			i++
			if p.Text[i] != '\n' {
				word.WriteByte(p.Text[i])
			}
			continue
		}
		quoted = quoted != (c == '"')
		word.WriteByte(c)
	}
	p.Advance(i)
	return word.String()
}
