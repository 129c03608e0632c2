package posix

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

type function struct {
	body  *syntax.Stmt
	forks int // of the interpreter, when it was last called
	// shadowed holds the values that its local variables hide while it runs.
	shadowed map[string]string
}

// alias is the text that an alias stands for.
type alias string

func (in *interpreter) define(s *shell.Scope, declaration *syntax.FuncDecl) string {
	if declaration.Name == nil && len(declaration.Names) == 0 { // zsh runs it at once
		return in.nested(s, []*syntax.Stmt{declaration.Body})
	}
	for _, name := range append([]*syntax.Lit{declaration.Name}, declaration.Names...) {
		if name != nil {
			s.Define(name.Value, &function{body: declaration.Body})
		}
	}
	return ""
}

func (in *interpreter) invoke(s *shell.Scope, f *function, args []string) string {
	if slices.Contains(in.calling, f) {
		if in.forks > f.forks && len(args) == 1 {
			in.host.ForkBomb(s)
		}
		return shell.Unknown
	}
	outer, jump := s.Args, in.jump
	s.Args, f.forks = append([]string{variable(s, "0")}, args[1:]...), in.forks
	in.calling = append(in.calling, f)
	out := in.statement(s, f.body)
	for name, value := range f.shadowed {
		s.Set(name, value)
	}
	f.shadowed = nil
	in.calling = in.calling[:len(in.calling)-1]
	s.Args = outer
	if in.jump != exiting {
		in.jump = jump
	}
	in.status = undecided
	return out
}

func (in *interpreter) call(s *shell.Scope, call *syntax.CallExpr) string {
	args := in.fields(s, call.Args)
	if len(args) > 0 && len(call.Assigns) > 0 && !shell.In(args[0], "read mapfile readarray cd") {
		s = s.Subshell()
	}
	for _, assign := range call.Assigns {
		switch {
		case assign.Name == nil:
		case len(args) > 0:
			s.Export(assign.Name.Value, in.value(s, assign))
		default:
			s.Set(assign.Name.Value, in.value(s, assign))
		}
	}
	in.status = undecided
	if len(args) == 0 {
		return ""
	}
	switch defined := s.Function(args[0]).(type) {
	case *function:
		return in.invoke(s, defined, args)
	case alias:
		s = s.Subshell()
		s.Define(args[0], nil)
		s.Args = args
		return in.host.Interpret(s, shell.Bash, string(defined)+` "$@"`)
	}
	for len(args) > 1 && (args[0] == "builtin" || args[0] == "command" && shell.In(args[1], "cd eval source .")) {
		args = args[1:]
	}
	if out, ok := in.builtin(s, args[0], args[1:]); ok {
		return out
	}
	return in.host.Run(s, args, s.Stdin)
}

// builtin runs the commands that change the shell itself.
func (in *interpreter) builtin(s *shell.Scope, name string, args []string) (out string, ok bool) {
	switch name {
	case "cd", "pushd", "popd", "chdir":
		in.changeFolder(s, name, operands(args))
	case "eval":
		out = in.host.Interpret(s, shell.Bash, strings.Join(args, " "))
	case "source", ".":
		out = in.source(s, args)
	case "trap":
		args = operands(args)
		if len(args) > 1 {
			in.traps = append(in.traps, args[0])
		}
	case "set":
		out = in.set(s, args)
	case "shift":
		in.budget.Spend(4 * len(s.Args))
		shift(s, args)
	case "unset":
		for _, name := range operands(args) {
			s.Set(name, "")
		}
	case "read", "mapfile", "readarray", "getopts":
		in.budget.Spend(4 * len(s.Stdin))
		read(s, name, args)
	case "alias":
		for _, definition := range args {
			if name, text, ok := strings.Cut(definition, "="); ok {
				s.Define(name, alias(text))
			}
		}
	case "printf":
		if len(args) < 3 || args[0] != "-v" {
			return "", false
		}
		s.Set(args[1], in.host.Run(s, append([]string{name}, args[2:]...), ""))
	default:
		return "", in.control(name, args)
	}
	return out, true
}

func (in *interpreter) control(name string, args []string) bool {
	switch name {
	case "true", ":":
		in.status = succeeded
	case "false":
		in.status = failed
	case "test":
		in.status = test(args...)
	case "[":
		in.status = test(args[:max(len(args)-1, 0)]...)
	case "continue":
		in.jump = continuing
	case "break":
		in.jump = breaking
	case "return":
		in.jump = returning
	case "exit":
		in.jump = exiting
	default:
		return false
	}
	return true
}

// operands drops the leading options of a builtin.
func operands(args []string) []string { return argv.Syntax{Ordered: true}.Parse(args).Operands }

func (in *interpreter) changeFolder(s *shell.Scope, name string, args []string) {
	from, to := s.Dir, shell.Unknown
	switch {
	case name == "popd":
		if last := len(in.folders) - 1; last >= 0 {
			to, in.folders = in.folders[last], in.folders[:last]
		}
	case len(args) == 0:
		to = s.Get("HOME")
	case args[0] == "-":
		to = s.Get("OLDPWD")
	default:
		to = args[0]
	}
	if name == "pushd" {
		in.folders = append(in.folders, from)
	}
	in.host.Chdir(s, to)
	s.Set("OLDPWD", from)
}

func (in *interpreter) source(s *shell.Scope, args []string) string {
	if len(args) == 0 {
		return ""
	}
	if len(args) > 1 {
		defer func(outer []string) { s.Args = outer }(s.Args)
		s.Args = args
	}
	return in.host.Source(s, shell.Bash, args[0])
}

func (in *interpreter) set(s *shell.Scope, args []string) string {
	if len(args) == 0 {
		return shell.Environment + "\n"
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			s.Args = append([]string{variable(s, "0")}, args[i+1:]...)
			return ""
		case !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+"):
			s.Args = append([]string{variable(s, "0")}, args[i:]...)
			return ""
		default:
			if strings.Contains(arg, "e") || strings.HasSuffix(arg, "o") && i+1 < len(args) && args[i+1] == "errexit" {
				in.errexit = arg[0] == '-'
			}
			if strings.ContainsAny(arg, "xv") || strings.HasSuffix(arg, "o") && i+1 < len(args) && shell.In(args[i+1], "xtrace verbose") {
				s.Traces = arg[0] == '-'
			}
			if strings.HasSuffix(arg, "o") {
				i++
			}
		}
	}
	return ""
}

func shift(s *shell.Scope, args []string) {
	count, err := 1, error(nil)
	if len(args) > 0 {
		count, err = strconv.Atoi(args[0])
	}
	switch {
	case err != nil || count < 0:
		s.Args = nil
	case count < len(s.Args):
		s.Args = append([]string{s.Args[0]}, s.Args[1+count:]...)
	}
}

func read(s *shell.Scope, builtin string, args []string) {
	valued := "-d"
	if builtin == "read" {
		valued = "-d -n -N -p -t -u"
	}
	names := argv.Syntax{Valued: valued}.Parse(args).Operands
	value, lines := shell.Derived(s.Stdin), shell.Lines(s.Stdin)
	switch {
	case len(lines) == 0 || len(names) != 1:
	case builtin == "read":
		value = lines[0]
	default:
		value = strings.Join(lines, shell.Separator)
	}
	for _, name := range names {
		s.Set(name, value)
	}
}
