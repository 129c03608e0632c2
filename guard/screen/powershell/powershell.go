// Package powershell works through PowerShell commands without running them.
package powershell

import (
	"slices"
	"strconv"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// values are the objects that flow through a pipeline, each as its text: a
// file is its path, and a process its id.
type values []string

func (v values) text() string { return strings.Join(v, " ") }

func (v values) lines() string {
	if len(v) == 0 {
		return ""
	}
	return strings.Join(v, "\n") + "\n"
}

var unknown = values{shell.Unknown}

type interpreter struct {
	host    shell.Host
	budget  *shell.Budget
	calling []string
}

// Run hands every call that code could make to host and returns its output.
func Run(host shell.Host, s *shell.Scope, code string) string {
	in := &interpreter{host: host, budget: host.Budget()}
	p := newParser(code, in.budget)
	defer p.Finish()
	return in.statements(s, p.statements(0)).lines()
}

func (in *interpreter) statements(s *shell.Scope, statements []node) values {
	var out values
	for _, statement := range statements {
		if onError, _ := s.Lookup("$erroractionpreference"); statement.text == "&&" || strings.EqualFold(onError, "stop") {
			s.Checked(func() { out = append(out, in.evaluate(s, statement)...) })
		} else {
			out = append(out, in.evaluate(s, statement)...)
		}
	}
	return out
}

func (in *interpreter) nested(s *shell.Scope, statements []node) values {
	if !in.budget.Enter() {
		return nil
	}
	defer in.budget.Leave()
	return in.statements(s, statements)
}

func (in *interpreter) evaluate(s *shell.Scope, n node) values {
	if !in.budget.Spend(4) {
		return nil
	}
	out := in.valueOf(s, n)
	in.budget.Scan(out...)
	return out
}

func (in *interpreter) valueOf(s *shell.Scope, n node) values {
	switch n.kind {
	case text:
		return values{n.text}
	case variable:
		return get(s, n.text)
	case joined:
		return values{strings.Join(in.each(s, n.children), "")}
	case list:
		return in.statements(s, n.children)
	case group:
		return in.nested(s, n.children)
	case table:
		return in.table(s, n)
	case operation:
		return in.operation(s, n.children)
	case access:
		return in.access(s, n.children)
	case assignment:
		in.assign(s, n)
	case pipeline:
		return in.pipeline(s, n.children)
	case keyword:
		return in.keyword(s, n)
	case block:
		return values{in.remember(s, n)}
	}
	return nil
}

// each returns one text for each node.
func (in *interpreter) each(s *shell.Scope, nodes []node) []string {
	texts := make([]string, len(nodes))
	for i, n := range nodes {
		texts[i] = in.evaluate(s, n).text()
	}
	return texts
}

// remember returns a value by which a script block can be called later.
func (in *interpreter) remember(s *shell.Scope, body node) string {
	name := shell.Unknown + "{" + strconv.Itoa(in.budget.Left) + "}"
	s.Define(name, body)
	return name
}

// table returns a hash table as parameters, which is how splatting uses it.
func (in *interpreter) table(s *shell.Scope, n node) values {
	var out values
	for _, entry := range n.children {
		for _, value := range in.evaluate(s, entry.children[1]) {
			out = append(out, "-"+strings.Trim(entry.children[0].text, `'"`)+":"+value)
		}
	}
	return out
}

// key returns the scope's name for a variable, and whether it is of the environment.
func key(name string) (string, bool) {
	drive, rest, found := strings.Cut(strings.ToLower(name), ":")
	switch {
	case !found:
		return "$" + drive, false
	case drive == "env":
		return strings.ToUpper(rest), true
	}
	return "$" + rest, false
}

func get(s *shell.Scope, name string) values {
	name, environment := key(name)
	if environment {
		return values{s.Get(name)}
	}
	switch name {
	case "$home": // read-only: an assignment fails, and the script goes on
		return values{s.Get("USERPROFILE")}
	case "$pwd":
		return values{s.Dir}
	case "$true", "$false":
		return values{name[1:]}
	case "$null":
		return nil
	case "$pid", "$lastexitcode", "$?":
		return values{shell.Token}
	case "$psscriptroot":
		if s.Script != "" {
			return values{parent(s.Script)}
		}
	}
	if value, ok := s.Lookup(name); ok {
		return strings.Split(value, shell.Separator)
	}
	return values{shell.Unset}
}

func set(s *shell.Scope, name string, v values) {
	if name, environment := key(name); environment {
		s.Export(name, v.text())
	} else {
		s.Set(name, strings.Join(v, shell.Separator))
	}
}

// target returns the name of the variable in n, past any type before it.
func target(n node) string {
	for (n.kind == operation || n.kind == pipeline) && len(n.children) > 0 {
		n = n.children[len(n.children)-1]
	}
	if n.kind != variable {
		return ""
	}
	return n.text
}

func (in *interpreter) assign(s *shell.Scope, n node) {
	name, value := target(n.children[0]), in.evaluate(s, n.children[1])
	switch {
	case name == "":
	case n.text == "=":
		set(s, name, value)
	default:
		set(s, name, values{shell.Derived(append(in.evaluate(s, node{kind: variable, text: name}), value...)...)})
	}
}

func (in *interpreter) pipeline(s *shell.Scope, stages []node) values {
	var flow values
	for i, stage := range stages {
		if !in.budget.Spend(4) || !in.budget.Scan(flow...) {
			return nil
		}
		if stage.kind == command {
			flow = in.command(s, stage, flow, i > 0)
		} else {
			flow = in.evaluate(s, stage)
		}
	}
	return flow
}

func (in *interpreter) operation(s *shell.Scope, parts []node) values {
	var left values
	op := ""
	for _, part := range parts {
		switch part.kind {
		case operator:
			op = part.text
		case typeName:
			if shell.In(part.text, "bool boolean int void") {
				op = "-as"
			}
		default:
			left, op = in.apply(left, op, in.evaluate(s, part)), ""
		}
	}
	return left
}

func (in *interpreter) apply(left values, op string, right values) values {
	if !in.budget.Spend(len(left.text()) * max(min(len(right), 16), 1) / 4) {
		return nil
	}
	switch op {
	case "", "in":
		return right
	case "+":
		if len(left) == 1 {
			return values{left[0] + right.text()}
		}
		return slices.Concat(left, right)
	case "-f":
		format := left.text()
		for i, value := range right[:min(len(right), 16)] {
			format = strings.Replace(format, "{"+strconv.Itoa(i)+"}", value, 2)
		}
		return values{format}
	case "-match", "-notmatch", "-like", "-notlike", "-ne":
		if len(left) > 1 {
			return shell.Filtered(left)
		}
	case "-join":
		return values{shell.Derived(left...)}
	case "..", "-", "*", "/", "%":
		return values{shell.Token}
	}
	return unknown
}

func (in *interpreter) keyword(s *shell.Scope, n node) values {
	switch n.text {
	case "function", "filter":
		if len(n.children) > 1 {
			s.Define(strings.ToLower(in.evaluate(s, n.children[0]).text()), node{kind: block, children: signed(n.children[1:])})
		}
		return nil
	case "param":
		in.bind(s, n.children)
		return nil
	case "foreach":
		if len(n.children) == 2 {
			return in.foreach(s, n.children[0], n.children[1])
		}
	case "class":
		return nil
	}
	var out values
	for _, part := range n.children {
		if part.kind != block {
			in.evaluate(s, part)
			continue
		}
		branch := s.Branch()
		if n.text == "if" || n.text == "elseif" {
			in.assume(branch, n.children[0])
		}
		out = append(out, in.nested(branch, cases(n.text, part.children))...)
		s.Merge(branch)
	}
	return out
}

// assume notes the path that a condition such as -not (Test-Path x) finds missing.
func (in *interpreter) assume(s *shell.Scope, condition node) {
	negation := sole(condition)
	if negation.kind != operation || len(negation.children) != 2 || !shell.In(negation.children[0].text, "-not !") {
		return
	}
	if test := sole(negation.children[1]); test.kind == command && len(test.children) > 1 && strings.EqualFold(test.children[0].text, "test-path") {
		s.Missing = in.host.Absolute(s, in.arguments(s, test.children[1:]).argument(0, "path", "literalpath").text())
	}
}

// sole returns what n holds, without the brackets around it.
func sole(n node) node {
	for len(n.children) == 1 && (n.kind == group || n.kind == pipeline || n.kind == operation || n.kind == access) {
		n = n.children[0]
	}
	return n
}

// signed returns a function's statements, with its parameters as the first.
func signed(parts []node) []node {
	last := len(parts) - 1
	return append([]node{{keyword, "param", parts[:last]}}, parts[last].children...)
}

// cases returns the statements of a block, which in a switch are those of its cases.
func cases(word string, statements []node) []node {
	if word != "switch" {
		return statements
	}
	var all []node
	for _, n := range statements {
		if n.kind == block {
			all = append(all, n.children...)
		} else {
			all = append(all, cases(word, n.children)...)
		}
	}
	return all
}

func (in *interpreter) foreach(s *shell.Scope, header, body node) values {
	name, statements := "_", header.children
	if len(statements) > 0 && len(statements[0].children) > 0 {
		if parts := statements[0].children[0].children; len(parts) > 0 {
			name = target(parts[0])
		}
	}
	var out values
	in.budget.Each(in.nested(s, statements), func(item string) {
		set(s, name, values{item})
		out = append(out, in.nested(s, body.children)...)
	})
	return out
}

// bind gives the parameters of a function or script the values of its arguments.
func (in *interpreter) bind(s *shell.Scope, declarations []node) {
	if !in.budget.Scan(s.Args...) {
		return
	}
	named, positional := map[string]string{}, values{}
	for i := 1; i < len(s.Args); i++ {
		if name, ok := strings.CutPrefix(s.Args[i], "-"); ok && i+1 < len(s.Args) {
			i++
			named[strings.ToLower(name)] = s.Args[i]
		} else {
			positional = append(positional, s.Args[i])
		}
	}
	var declare func(nodes []node)
	declare = func(nodes []node) {
		in.budget.Spend(4 * len(nodes))
		for _, n := range nodes {
			if n.kind != variable && n.kind != assignment {
				declare(n.children)
				continue
			}
			name := n.text
			if n.kind == assignment {
				name = target(n.children[0])
				in.assign(s, n)
			}
			if value, ok := named[strings.ToLower(name)]; ok {
				set(s, name, values{value})
			} else if len(positional) > 0 {
				set(s, name, positional[:1])
				positional = positional[1:]
			}
		}
	}
	declare(declarations)
}
