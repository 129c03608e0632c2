// Package batch works through cmd.exe commands without running them.
package batch

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

type interpreter struct {
	host   shell.Host
	budget *shell.Budget
}

// Run hands every call that code could make to host and returns its output.
func Run(host shell.Host, s *shell.Scope, code string) string {
	in := interpreter{host, host.Budget()}
	var out strings.Builder
	for code = strings.ReplaceAll(code, "\r\n", "\n"); code != "" && in.budget.Spend(16); {
		// cmd expands a whole line before it parses it.
		extent := newParser(code, in.budget)
		extent.line(false)
		extent.Take("\n")
		p := newParser(in.expand(s, code[:len(code)-len(extent.Text)], '%'), in.budget)
		code = extent.Text
		out.WriteString(in.sequence(s, p.line(true)))
		p.Finish()
		extent.Finish()
	}
	return out.String()
}

// expand replaces the variables between a pair of % or !.
func (in interpreter) expand(s *shell.Scope, text string, mark byte) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, string(mark))
		out.WriteString(before)
		if !found {
			return out.String()
		}
		value, rest := variable(s, after, mark)
		if !in.budget.Spend(len(value) + 16) {
			return ""
		}
		out.WriteString(value)
		text = rest
	}
}

// variable expands the reference whose opening mark came just before text.
func variable(s *shell.Scope, text string, mark byte) (value, rest string) {
	if mark == '%' {
		if strings.HasPrefix(text, "%") {
			return "%", text[1:]
		}
		if modifiers, name, rest := modified(text); s.Args != nil && name >= '0' && name <= '9' {
			if int(name-'0') >= len(s.Args) {
				return shell.Unset, rest
			}
			return modify(s.Args[name-'0'], modifiers), rest
		}
	}
	reference, _, closed := strings.Cut(text[:min(len(text), 128)], string(mark))
	name, edit, _ := strings.Cut(strings.ToUpper(reference), ":")
	// One letter and a separator is a loop variable, as in %d\%f.
	if !closed || name == "" || strings.ContainsAny(name, " \t\n\"\\/.~&|") {
		return string(mark), text
	}
	rest = text[len(reference)+1:]
	value = s.Get(name)
	switch {
	case name == "CD":
		return s.Dir, rest
	case shell.In(name, "RANDOM DATE TIME ERRORLEVEL"):
		return shell.Token, rest
	case edit != "":
		return shell.Unknown, rest
	case value == shell.Unset && mark == '%' && s.Script == "":
		return "!" + name + "!", rest // perhaps set earlier on this line
	}
	return value, rest
}

// modified splits the ~dp and the name off a reference such as %~dp0.
func modified(text string) (modifiers string, name byte, rest string) {
	end := 0
	if strings.HasPrefix(text, "~") {
		end = len(text) - len(strings.TrimLeft(text[1:], "fdpnxs"))
	}
	if end >= len(text) {
		return "", 0, text
	}
	return text[:end], text[end], text[end+1:]
}

func modify(value, modifiers string) string {
	switch modifiers {
	case "", "~", "~f":
		return value
	case "~dp":
		return path.Dir(strings.ReplaceAll(value, `\`, "/")) + "/"
	}
	return shell.Token
}

func (in interpreter) list(s *shell.Scope, commands []command) string {
	if len(commands) == 0 || !in.budget.Enter() {
		return ""
	}
	defer in.budget.Leave()
	return in.sequence(s, commands)
}

func (in interpreter) sequence(s *shell.Scope, commands []command) string {
	var out strings.Builder
	flow, stdin := "", s.Stdin
	for _, c := range commands {
		s.Stdin = flow
		if c.joint != "|" {
			out.WriteString(flow)
			s.Stdin = stdin
		}
		if c.joint == "&&" {
			s.Checked(func() { flow = in.redirected(s, c) })
		} else {
			flow = in.redirected(s, c)
		}
		if !in.budget.Spend(16 + len(flow)) {
			break
		}
	}
	s.Stdin = stdin
	return out.String() + flow
}

func (in interpreter) redirected(s *shell.Scope, c command) string {
	for _, r := range c.redirects {
		if r.op == "<" {
			s.Stdin = in.host.Read(s, in.word(s, r.path))
		}
	}
	out := in.command(s, c)
	for _, r := range c.redirects {
		switch appends := strings.HasSuffix(r.op, ">>"); {
		case !strings.HasSuffix(r.op, ">"):
		case r.op[0] == '>' || r.op[0] == '1':
			in.host.Write(s, in.word(s, r.path), out, appends)
			out = ""
		default:
			in.host.Write(s, in.word(s, r.path), shell.Unknown, appends)
		}
	}
	return out
}

// late expands what is only known as the command runs: !NAME! and loop variables.
func (in interpreter) late(s *shell.Scope, word string) string {
	var out strings.Builder
	for text := in.expand(s, word, '!'); ; {
		before, after, found := strings.Cut(text, "%")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		modifiers, name, rest := modified(after)
		value, set := s.Lookup("%" + string(name))
		if !set && len(modifiers) > 1 { // the name is itself a modifier's letter
			last := len(modifiers) - 1
			value, set = s.Lookup("%" + modifiers[last:])
			modifiers, rest = modifiers[:last], after[last+1:]
		}
		text = after
		if set && in.budget.Spend(len(value)) {
			out.WriteString(modify(value, modifiers))
			text = rest
		} else {
			out.WriteByte('%')
		}
	}
}

func (in interpreter) word(s *shell.Scope, word string) string {
	return unquote(in.late(s, word))
}

func unquote(word string) string { return strings.ReplaceAll(word, `"`, "") }

func (in interpreter) command(s *shell.Scope, c command) string {
	switch {
	case len(c.words) == 0:
		return in.list(s, c.body)
	case strings.EqualFold(c.words[0], "if"):
		var out string
		for i, body := range [][]command{c.body, c.otherwise} {
			branch := s.Branch()
			if last := len(c.words) - 1; last > 1 && strings.EqualFold(c.words[last-1], "exist") && strings.EqualFold(c.words[last-2], "not") == (i == 0) {
				branch.Missing = in.host.Absolute(s, in.word(s, c.words[last]))
			}
			out += in.list(branch, body)
			s.Merge(branch)
		}
		return out
	case strings.EqualFold(c.words[0], "for"):
		return in.loop(s, c)
	}
	words := make([]string, len(c.words))
	for i, word := range c.words {
		words[i] = in.late(s, word)
	}
	return in.call(s, words)
}

func (in interpreter) loop(s *shell.Scope, c command) string {
	named := slices.IndexFunc(c.words, func(w string) bool { return len(w) == 2 && w[0] == '%' })
	if named < 0 {
		return in.list(s, c.body)
	}
	var out strings.Builder
	in.budget.Each(in.items(s, c.words[1:named], c.set), func(item string) {
		s.Set(c.words[named], item)
		s.Set("%"+string(c.words[named][1]+1), shell.Derived(item)) // the second of several tokens
		out.WriteString(in.list(s, c.body))
	})
	return out.String()
}

// items returns what a for loop with these options ranges over.
func (in interpreter) items(s *shell.Scope, options, set []string) []string {
	var switches []string
	root := ""
	for _, option := range options {
		if strings.HasPrefix(option, "/") {
			switches = append(switches, option)
		} else {
			root = in.word(s, option) + "/"
		}
	}
	mode := strings.ToLower(strings.Join(switches, ""))
	text := in.late(s, strings.Join(set, " "))
	switch {
	case mode == "/l":
		return []string{shell.Token}
	case mode == "/f" && strings.ContainsAny(text[:min(len(text), 1)], "'`"):
		return shell.Lines(in.host.Interpret(s.Subshell(), shell.Cmd, strings.Trim(text, "'`")))
	case mode == "/f":
		return []string{shell.Derived(in.host.Read(s, unquote(text)))}
	}
	var items []string
	recursive := strings.Contains(mode, "/r")
	for _, word := range set {
		for item := range strings.SplitSeq(shell.SimpleGlob(in.word(s, word)), ",") {
			if recursive {
				item = root + shell.Tree + "/" + item
			}
			items = append(items, item)
		}
	}
	return items
}
