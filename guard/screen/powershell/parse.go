package powershell

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

type kind int

const (
	text       kind = iota // a literal, in text
	joined                 // a string made of its children
	variable               // named by text
	list                   // a, b
	group                  // statements in ( ), $( ) or @( )
	block                  // statements in { }
	table                  // @{ }: assignments whose targets are keys
	typeName               // [text]
	operation              // operands, with operator nodes between them
	operator               // spelled by text
	access                 // its first child, then member, method and index nodes
	member                 // .text
	method                 // .text(children)
	index                  // [children]
	assignment             // target, value; text is the operator
	pipeline               // its stages; text is && if that precedes it
	command                // name, then arguments, parameters and redirections
	parameter              // -text, or -text:child
	splat                  // @text
	redirect               // text is the operator; the child is the path
	keyword                // text, then its groups and blocks
)

type node struct {
	kind     kind
	text     string
	children []node
}

// gather returns a node of several parts, or a single part as it is.
func gather(k kind, parts []node) node {
	if len(parts) == 1 {
		return parts[0]
	}
	return node{kind: k, children: parts}
}

// parser reads PowerShell. It accepts any text: what it does not know it skips.
type parser struct{ shell.Scanner }

// typography maps the quotes and dashes that PowerShell takes for plain ones.
func typography(r rune) rune {
	switch r {
	case '‘', '’', '‚', '‛':
		return '\''
	case '“', '”', '„':
		return '"'
	case '–', '—', '―':
		return '-'
	}
	return r
}

func newParser(code string, budget *shell.Budget) *parser {
	return &parser{shell.Scanner{Text: strings.Map(typography, strings.ReplaceAll(code, "\r\n", "\n")), Budget: budget}}
}

// span returns how many bytes at the start of s are word bytes or in extra.
func span(s, extra string) int {
	n := 0
	for n < len(s) && (shell.IsWordByte(s[n]) || strings.IndexByte(extra, s[n]) >= 0) {
		n++
	}
	return n
}

// skip passes space and comments, and line breaks too if lines is set.
func (p *parser) skip(lines bool) {
	for {
		switch {
		case p.At(" \t\r"), lines && p.At("\n"):
			p.Advance(1)
		case p.Take("`\n"):
		case p.Take("<#"):
			p.Through("#>")
		case p.At("#"):
			p.RestOfLine()
		default:
			return
		}
	}
}

// statements reads up to and including end.
func (p *parser) statements(end byte) []node {
	p.Enter()
	defer p.Leave()
	var all []node
	for joint := ""; ; {
		p.skip(true)
		switch {
		case p.Text == "":
			return all
		case p.Text[0] == end:
			p.Advance(1)
			return all
		case p.Take("&&"):
			joint = "&&"
		case p.At(";)}]|,"):
			p.Advance(1)
		default:
			before := len(p.Text)
			statement := p.statement()
			if statement.kind == pipeline {
				statement.text = joint
			}
			all, joint = append(all, statement), ""
			if len(p.Text) == before {
				p.Advance(1)
			}
		}
	}
}

const keywords = "if elseif else foreach for while do until switch try catch finally trap function filter param begin process end class"

func (p *parser) statement() node {
	word := strings.ToLower(p.Text[:span(p.Text, `-.\/:`)])
	switch {
	case shell.In(word, keywords):
		p.Advance(len(word))
		return p.keyword(word)
	case shell.In(word, "return throw exit"):
		p.Advance(len(word))
		p.skip(false)
	}
	first := p.stage()
	if op := p.TakeAny("=", "+=", "-=", "*=", "/=", "??="); op != "" {
		return p.assignment(op, first)
	}
	stages := []node{first}
	for p.continuesPipeline() {
		stages = append(stages, p.stage())
	}
	return node{kind: pipeline, children: stages}
}

func (p *parser) assignment(op string, target node) node {
	p.Enter()
	defer p.Leave()
	p.skip(true)
	return node{assignment, op, []node{target, p.statement()}}
}

func (p *parser) continuesPipeline() bool {
	p.skip(true)
	if !strings.HasPrefix(p.Text, "||") && p.Take("|") {
		p.skip(true)
		return true
	}
	return false
}

// keyword reads the groups of a statement such as if, and its block.
func (p *parser) keyword(word string) node {
	n := node{kind: keyword, text: word}
	for p.skip(true); p.Text != "" && !p.At(";)}|&"); p.skip(true) {
		part := p.argument()
		n.children = append(n.children, part)
		if part.kind == block || part.kind == group && shell.In(word, "param until") {
			break
		}
		p.skip(false)
		if word == "while" && p.At("\n") && !strings.HasPrefix(strings.TrimSpace(p.Text[:min(len(p.Text), 80)]), "{") {
			break // the end of do { } while ( )
		}
	}
	return n
}

// stage reads one element of a pipeline: a command or an expression.
func (p *parser) stage() node {
	digits := len(p.Text) - len(strings.TrimLeft(p.Text, "0123456789"))
	if !p.At(`$'"([@{-+!`) && (digits == 0 || span(p.Text, "") > digits) {
		return p.command()
	}
	expression := p.expression(true)
	redirected := node{kind: command, children: []node{{kind: text, text: "write-output"}, expression}}
	p.arguments(&redirected, true)
	if len(redirected.children) > 2 {
		return redirected
	}
	return expression
}

func (p *parser) command() node {
	n := node{kind: command, text: strings.TrimSpace(p.TakeAny("&", ". "))}
	p.arguments(&n, false)
	return n
}

func (p *parser) arguments(n *node, onlyRedirections bool) {
	for p.skip(false); p.Text != "" && !p.At("\n;|)}&"); p.skip(false) {
		switch op := p.redirection(); {
		case strings.Contains(op, "&"):
		case op != "":
			p.skip(false)
			n.children = append(n.children, node{redirect, op, []node{p.argument()}})
		case onlyRedirections:
			return
		case p.Take("--%"): // the rest of the line goes to the program as it is
			for word := range strings.FieldsSeq(p.RestOfLine()) {
				n.children = append(n.children, node{text: strings.ReplaceAll(word, `"`, "")})
			}
		default:
			n.children = append(n.children, p.element())
		}
	}
}

func (p *parser) redirection() string {
	n := 0
	if p.At("123456*") {
		n++
	}
	for _, op := range []string{">>", ">&1", ">&2", ">"} {
		if strings.HasPrefix(p.Text[n:], op) {
			return p.Advance(n + len(op))
		}
	}
	return ""
}

// element reads a parameter, or an argument with those that commas join to it.
func (p *parser) element() node {
	if end := span(p.Text, "-?"); p.At("-") && end > 1 && p.Text[1] != '-' {
		switch next := (shell.Scanner{Text: p.Text[end:]}); {
		case next.Text == "" || next.At(" \t\r\n;|)}("):
			return node{kind: parameter, text: p.Advance(end)[1:]}
		case next.At(":"):
			name := p.Advance(end + 1)[1:end]
			p.skip(false)
			return node{parameter, name, []node{p.argument()}}
		}
	}
	items := []node{p.argument()}
	for p.skip(false); p.Take(","); p.skip(false) {
		p.skip(true)
		items = append(items, p.argument())
	}
	return gather(list, items)
}

// argument reads one argument of a command. It takes at least a byte, unless
// the command ends there.
func (p *parser) argument() node {
	p.Count(shell.MaxParts)
	switch {
	case p.At(`'"({`), p.At("@") && len(p.Text) > 1 && strings.IndexByte(`'"({`, p.Text[1]) >= 0:
		return p.postfix() // a closing quote ends the argument, whatever follows
	case p.At("@") && span(p.Text[1:], "") > 0 && span(p.Text[1:], "") == span(p.Text[1:], "/.-"):
		return node{kind: splat, text: p.Advance(1 + span(p.Text[1:], ""))[1:]}
	case p.Take(","):
		return node{}
	}
	var parts []node
	if p.At("$") {
		parts = append(parts, p.postfix())
	}
	return gather(joined, append(parts, p.bareWord()...))
}
