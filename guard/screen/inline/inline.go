// Package inline works through Python, JavaScript, Ruby, Perl and PHP code
// without running it. It follows strings and paths through variables, loops and
// functions, and hands the calls that touch files, shells or databases to a
// host. A string is data unless such a call consumes it.
package inline

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/query"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Language is a programming language.
type Language int

// The languages. Mongo is JavaScript in MongoDB's shell.
const (
	Python Language = iota
	JavaScript
	Mongo
	Ruby
	Perl
	PHP
)

// LanguageOf returns the language that a program interprets.
func LanguageOf(program string) (Language, bool) {
	switch program {
	case "python":
		return Python, true
	case "node", "nodejs", "deno", "bun", "tsx", "ts-node":
		return JavaScript, true
	case "ruby":
		return Ruby, true
	case "perl":
		return Perl, true
	case "php":
		return PHP, true
	}
	return 0, false
}

// SQLProgram is the name under which the host is handed SQL.
const SQLProgram = "(sql)"

// Host also hears of database calls.
type Host interface {
	shell.Host
	Destroys(s *shell.Scope, findings ...query.Finding)
}

type function struct {
	parameters, body []token
	running          bool
}

type interpreter struct {
	host      Host
	scope     *shell.Scope
	budget    *shell.Budget
	language  Language
	variables map[string]value
	functions map[string]*function
	inMemory  bool // its database is a throwaway
	creates   bool // it has made a store, which may be the one that it deletes
	out       strings.Builder
}

// Run hands the calls that code could make to host and returns what it prints.
func Run(host Host, s *shell.Scope, language Language, code string) string {
	// Blocks are known only in these two, and a stored program is mostly blocks that may never run.
	if s.Script != "" && language > Mongo && strings.Count(code, "\n") > 5 || !host.Budget().Spend(len(code)) {
		return shell.Unknown + "\n"
	}
	l := lexer{language: language, Scanner: shell.Scanner{Text: code, Budget: host.Budget()}}
	defer l.Finish()
	tokens := l.tokens()
	in := &interpreter{host: host, scope: s, budget: host.Budget(), language: language, variables: map[string]value{}, functions: map[string]*function{}}
	if s.Script == "" && forksForever(tokens) {
		host.ForkBomb(s)
	}
	in.block(tokens)
	return in.out.String() + shell.Unknown + "\n"
}

// forksForever reports whether code forks in a loop and has no way to end a process or the loop.
func forksForever(tokens []token) bool {
	forks, loops, ends := false, false, false
	var scan func(tokens []token)
	scan = func(tokens []token) {
		for _, t := range tokens {
			scan(t.children)
			if t.kind == name {
				forks = forks || shell.In(t.text, "fork pcntl_fork")
				loops = loops || shell.In(t.text, "while loop")
				ends = ends || shell.In(t.text, "break last exit _exit wait waitpid return exec execv execvp")
			}
		}
	}
	scan(tokens)
	return forks && loops && !ends
}

// block runs statements and returns the value of the last.
func (in *interpreter) block(tokens []token) value {
	last := unknown
	if !in.budget.Enter() {
		return last
	}
	defer in.budget.Leave()
	for indent := 0; len(tokens) > 0 && in.budget.Spend(4); {
		if tokens[0].kind == newline {
			indent, tokens = tokens[0].indent, tokens[1:]
			continue
		}
		rest, handled := in.statement(tokens, indent)
		if !handled {
			last, rest = in.expression(tokens)
		}
		tokens = rest
	}
	return last
}

// at returns an element, or the zero value if there is none.
func at[T any](list []T, i int) (element T) {
	if i >= 0 && i < len(list) {
		return list[i]
	}
	return element
}

// until returns how many tokens come before the first that ends accepts.
func until(tokens []token, ends func(token) bool) int {
	if i := slices.IndexFunc(tokens, ends); i >= 0 {
		return i
	}
	return len(tokens)
}

func from(tokens []token, i int) []token { return tokens[min(i, len(tokens)):] }

func (in *interpreter) statement(tokens []token, indent int) (rest []token, handled bool) {
	first := tokens[0]
	switch {
	case first.kind != name:
		return nil, false
	case at(tokens, 1).is("="):
		return in.assign(first.text, from(tokens, 2)), true
	case in.language > Mongo:
		return nil, false
	case in.language == Python && shell.In(first.text, "import from"):
		return in.imports(tokens), true
	case shell.In(first.text, "const let var import") && at(tokens, 1).is("{"):
		in.renames(tokens[1].children)
	case shell.In(first.text, "def function") && at(tokens, 1).kind == name:
		_, body, rest := in.split(tokens, indent)
		in.functions[tokens[1].text] = &function{parameters: at(tokens, 2).children, body: body}
		return rest, true
	case first.text == "for":
		header, body, rest := in.split(tokens, indent)
		in.loop(header, body)
		return rest, true
	case shell.In(first.text, "if elif else except catch switch match class"):
		header, body, rest := in.split(tokens, indent)
		in.block(header)
		if at(header, 0).is("__name__") {
			in.block(body)
		} else {
			in.doubtful(body)
		}
		return rest, true
	}
	return nil, false
}

func (in *interpreter) doubtful(body []token) value {
	in.scope.Doubt++
	defer func() { in.scope.Doubt-- }()
	return in.block(body)
}

func (in *interpreter) assign(variable string, tokens []token) []token {
	if len(tokens) == 0 {
		return nil
	}
	v, rest := in.expression(tokens)
	in.variables[variable] = v
	return rest
}

// split divides a compound statement into its header, its body and what follows.
func (in *interpreter) split(tokens []token, indent int) (header, body, rest []token) {
	opens := func(t token) bool {
		return t.endsStatement() || t.is(":") == (in.language == Python) && (t.is(":") || t.is("{"))
	}
	end := until(tokens, opens)
	in.budget.Spend(end)
	header, rest = tokens[1:end], tokens[end:]
	switch {
	case in.language != Python && at(rest, 0).is("{"):
		return header, rest[0].children, rest[1:]
	case in.language != Python:
		return header[:min(len(header), 1)], from(header, 1), rest
	}
	end = until(rest, func(t token) bool { return t.kind == newline && t.indent <= indent })
	return header, rest[min(1, end):end], rest[end:]
}

// imports notes Python's names for modules and what is taken from them.
func (in *interpreter) imports(tokens []token) []token {
	end := until(tokens, token.endsStatement)
	names, module := tokens[1:end], ""
	if i := slices.IndexFunc(names, func(t token) bool { return t.is("import") }); i > 0 {
		module, names = names[i-1].text+".", names[i+1:]
	}
	for i, t := range names {
		switch {
		case t.is("as"):
			in.variables[at(names, i+1).text] = value{text: shell.Unknown, name: module + at(names, i-1).text}
		case t.kind == name && module != "" && !at(names, i-1).is("as"):
			in.variables[t.text] = value{text: shell.Unknown, name: module + t.text}
		}
	}
	return tokens[end:]
}

// renames notes JavaScript's new names in {old: new} and {old as new}.
func (in *interpreter) renames(names []token) {
	for i, t := range names {
		if t.is(":") || t.is("as") {
			in.variables[at(names, i+1).text] = value{text: shell.Unknown, name: at(names, i-1).text}
		}
	}
}

// loop runs body for each item of a header such as: x in items.
func (in *interpreter) loop(header, body []token) value {
	if in.language != Python {
		header = at(header, 0).children
	}
	i := slices.IndexFunc(header, func(t token) bool { return t.is("in") || t.is("of") })
	if i < 1 || i+1 == len(header) {
		return in.block(body)
	}
	items, rest := in.expression(header[i+1:])
	if at(rest, 0).is(",") { // a tuple without brackets
		items, rest = list(append(items.elements(), in.arguments(rest[1:]).texts()...)), nil
	}
	other := value{text: shell.Derived(items.text)}
	for _, t := range header[:i] {
		in.variables[t.text] = other
	}
	if len(rest) > 0 { // a comprehension's condition
		items = items.some()
	}
	return in.each(header[i-1].text, items, body)
}

func (in *interpreter) each(variable string, items value, body []token) value {
	var results []string
	in.budget.Each(items.elements(), func(item string) {
		in.variables[variable] = value{text: item}
		results = append(results, in.block(body).text)
	})
	return list(results)
}

func (in *interpreter) invoke(f *function, args arguments) value {
	if f.running || !in.budget.Spend(16*len(f.parameters)) {
		return unknown
	}
	for i, parameter := range commas(f.parameters) {
		variable := at(parameter, 0).text
		in.variables[variable] = unknown
		in.block(parameter) // its default
		if v, ok := args.named[variable]; ok {
			in.variables[variable] = v
		} else if i < len(args.values) {
			in.variables[variable] = args.values[i]
		}
	}
	f.running = true
	in.block(f.body)
	f.running = false
	return unknown
}

// commas splits tokens at their commas and drops the line breaks.
func commas(tokens []token) [][]token {
	var parts [][]token
	var part []token
	for _, t := range tokens {
		switch {
		case t.is(","):
			parts, part = append(parts, part), nil
		case t.kind != newline:
			part = append(part, t)
		}
	}
	if len(part) > 0 {
		parts = append(parts, part)
	}
	return parts
}
