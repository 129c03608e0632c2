package powershell

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// invocation is a command with its arguments evaluated.
type invocation struct {
	name       string            // of the cmdlet, in lower case
	words      []string          // the arguments as a program would get them
	named      map[string]values // by full parameter name
	positional []values
	blocks     []node
	input      values
	piped      bool
}

// Parameters in the order in which an abbreviation picks them.
const (
	switches = "recurse force whatif confirm verbose debug raw file directory hidden append passthru nonewline wait " +
		"quiet list simplematch casesensitive notmatch noclobber nonewwindow usebasicparsing unique descending parent leaf rf fr"
	valued = "path literalpath filter include exclude name id value destination newname itemtype erroraction " +
		"filepath argumentlist workingdirectory inputobject pattern childpath process command scriptblock outfile " +
		"expandproperty property methodname"
)

func fullName(given string) string {
	given = strings.ToLower(given)
	switch given {
	case "lp", "pspath":
		return "literalpath"
	case "wi":
		return "whatif"
	case "ea":
		return "erroraction"
	case "args":
		return "argumentlist"
	case "processname":
		return "name"
	case "p", "pa", "n", "l", "d", "de", "des", "v", "va":
		return firstWithPrefix(valued, given)
	}
	if shell.In(given, valued) {
		return given
	}
	return firstWithPrefix(switches+" "+valued, given)
}

func firstWithPrefix(names, prefix string) string {
	for name := range strings.FieldsSeq(names) {
		if strings.HasPrefix(name, prefix) {
			return name
		}
	}
	return prefix
}

func (c *invocation) on(name string) bool {
	value, given := c.named[name]
	return given && value.text() != "false"
}

// argument returns the first of the named parameters, or else the one at position.
func (c *invocation) argument(position int, names ...string) values {
	for _, name := range names {
		if value, ok := c.named[name]; ok {
			return value
		}
	}
	if position >= 0 && position < len(c.positional) {
		return c.positional[position]
	}
	return nil
}

// second returns the named parameter, or the positional one after the path.
func (c *invocation) second(name string) values {
	if c.argument(-1, "path", "literalpath", "filepath") != nil || c.piped && len(c.positional) == 1 && name != "value" {
		return c.argument(0, name)
	}
	return c.argument(1, name)
}

func (in *interpreter) arguments(s *shell.Scope, nodes []node) *invocation {
	c := &invocation{named: map[string]values{}}
	waiting := ""
	for _, n := range nodes {
		switch n.kind {
		case redirect:
		case parameter:
			name, value := fullName(n.text), in.statements(s, n.children)
			c.named[name], waiting = value, ""
			c.words = append(c.words, strings.Join(append([]string{"-" + n.text}, value...), ":"))
			if len(n.children) == 0 && !shell.In(name, switches) {
				waiting = name
			}
		case splat:
			if words := in.evaluate(s, node{kind: variable, text: n.text}); in.budget.Spend(32 * len(words)) {
				c.splat(words)
			}
		default:
			value := in.evaluate(s, n)
			if body, ok := s.Function(value.text()).(node); ok && shell.Opaque(value.text()) {
				c.blocks = append(c.blocks, body)
			}
			c.words = append(c.words, value...)
			if waiting != "" {
				c.named[waiting], waiting = value, ""
			} else {
				c.positional = append(c.positional, value)
			}
		}
	}
	return c
}

func (c *invocation) splat(words values) {
	c.words = append(c.words, words...)
	for _, word := range words {
		if name, value, ok := strings.Cut(word, ":"); ok && strings.HasPrefix(name, "-") {
			name = fullName(name[1:])
			c.named[name] = append(c.named[name], value)
		} else {
			c.positional = append(c.positional, values{word})
		}
	}
}

func (in *interpreter) command(s *shell.Scope, n node, input values, piped bool) values {
	if len(n.children) == 0 {
		return nil
	}
	name := in.evaluate(s, n.children[0]).text()
	c := in.arguments(s, n.children[1:])
	c.name, c.input, c.piped = cmdletName(name), input, piped
	var out values
	switch {
	case n.text == "." && s.Function(name) == nil:
		out = shell.Lines(in.host.Source(s, shell.PowerShell, name))
	case s.Function(strings.ToLower(name)) != nil:
		out = in.invoke(s, strings.ToLower(name), c.words)
	case !c.on("whatif") && !c.on("?"):
		var known bool
		out, known = in.cmdlet(s, c)
		if !known {
			out = shell.Lines(in.host.Run(s, append([]string{name}, c.words...), input.lines()))
		}
	}
	return in.redirect(s, n.children, out)
}

func (in *interpreter) redirect(s *shell.Scope, nodes []node, out values) values {
	for _, n := range nodes {
		if n.kind != redirect {
			continue
		}
		content := shell.Unknown
		if strings.IndexByte(">1*", n.text[0]) >= 0 {
			content, out = out.lines(), nil
		}
		if path := in.evaluate(s, n.children[0]); len(path) > 0 {
			in.host.Write(s, path.text(), content, strings.HasSuffix(n.text, ">>"))
		}
	}
	return out
}

// invoke calls a function or a script block.
func (in *interpreter) invoke(s *shell.Scope, name string, args []string) values {
	body, ok := s.Function(name).(node)
	if !ok || slices.Contains(in.calling, name) {
		return unknown
	}
	in.calling = append(in.calling, name)
	defer func() { in.calling = in.calling[:len(in.calling)-1] }()
	inner := s.Subshell()
	inner.Args = append([]string{name}, args...)
	set(inner, "args", args)
	out := in.nested(inner, body.children)
	s.Dir, s.Stranded = inner.Dir, inner.Stranded
	return out
}

func (in *interpreter) run(s *shell.Scope, program string, args ...string) values {
	return shell.Lines(in.host.Run(s, append([]string{program}, args...), ""))
}

// aliases lists each cmdlet that matters to the screen, then its aliases.
var aliases = [...]string{
	"remove-item ri rm rmdir rd del erase", "get-childitem gci ls dir", "get-item gi", "get-content gc cat type",
	"set-location sl cd chdir", "push-location pushd", "pop-location popd", "get-location gl pwd", "resolve-path rvpa",
	"copy-item cpi cp copy", "move-item mi mv move", "rename-item rni ren", "new-item ni", "mkdir md",
	"add-content ac", "clear-content clc", "tee-object tee", "select-string sls",
	"get-process gps ps", "stop-process spps kill", "start-process saps start", "get-ciminstance gcim get-wmiobject gwmi",
	"foreach-object % foreach", "where-object ? where", "select-object select", "sort-object sort",
	"format-list fl", "format-table ft", "write-output echo write", "start-job sajb start-threadjob",
	"invoke-expression iex", "invoke-command icm", "invoke-webrequest iwr invoke-restmethod irm",
}

func cmdletName(name string) string {
	name = strings.ToLower(name)
	if module, rest, ok := strings.Cut(name, `\`); ok && strings.HasPrefix(module, "microsoft.powershell.") {
		name = rest
	}
	for _, names := range aliases {
		if shell.In(name, names) {
			cmdlet, _, _ := strings.Cut(names, " ")
			return cmdlet
		}
	}
	return name
}
