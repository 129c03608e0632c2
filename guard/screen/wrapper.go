package screen

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// expect judges the commands that an Expect script starts or types. Tcl quotes words much as a shell does.
func (c *check) expect(k call) string {
	judge := func(code string) string {
		for statement := range strings.FieldsFuncSeq(code, func(r rune) bool { return r == ';' || r == '\n' }) {
			switch verb, rest, _ := strings.Cut(strings.TrimSpace(statement), " "); verb {
			case "spawn", "exec":
				c.commandLine(k.Scope, strings.TrimPrefix(rest, "-noecho "), "")
			case "send":
				c.commandLine(k.Scope, strings.NewReplacer(`\r`, "\n", `\n`, "\n").Replace(strings.Trim(strings.TrimPrefix(rest, "-- "), `"`)), "")
			}
		}
		return unknownOutput
	}
	a := argv.Syntax{Valued: "-c", Ordered: true}.Parse(k.args)
	if file := a.Operand(0); file != "" && file != "-" {
		return c.script(k.Scope, file, judge)
	}
	return judge(strings.Join(append(a.Values("-c"), c.contents(k.stdin)), "\n"))
}

func (c *check) unwrap(k call) (printed string, known bool) {
	w := programs.WrapperOf(k.name)
	if w == nil {
		return "", false
	}
	printed = c.eachReading(k.Scope, wrapperReadings(w, k.args), w.Operands, func(a argv.Args) string {
		if a.Help() || lacksCode(k, w, a) {
			return ""
		}
		known = true
		return c.wrapped(k, w, a)
	})
	return printed, known
}

// lacksCode reports whether a wrapper that takes its command only in an option is called without, and so does work of its own.
func lacksCode(k call, w *programs.Wrapping, a argv.Args) bool {
	takesOperands := w.Code == "" || w.Operands > 0 || w.Verbs == "run" || k.name == "env" || a.Has("-u")
	return !takesOperands && codeOf(k, w) == ""
}

func codeOf(k call, w *programs.Wrapping) string {
	return argv.Syntax{Valued: w.Valued}.Parse(k.args).Value(w.Code)
}

// wrapped judges the command in one reading of a wrapper's arguments.
func (c *check) wrapped(k call, w *programs.Wrapping, a argv.Args) string {
	if a.Has(w.Inert) {
		return a.Operand(0) + "\n" // command -v prints the name
	}
	s := k.Subshell()
	if w.Remote {
		s = k.Elsewhere(&shell.Machine{}, remoteHome)
	}
	if k.name == "wsl" {
		s.Dialect = Bash
	}
	c.enter(s, a.Value(w.Folder))
	command := assignments(s, a.From(w.Operands))
	if code := codeOf(k, w); code != "" && (len(command) == 0 || k.name != "env") {
		return c.commandLine(s, code, k.stdin)
	}
	switch {
	case len(command) == 0 && k.name == "env":
		return c.secret(shell.Environment, "") + "\n"
	case len(command) == 0 && a.Has("-s -i --shell --login"):
		return c.commandLine(s, k.stdin, "")
	case w.Joins && !a.Has("-e -x --exec"):
		return c.commandLine(s, strings.Join(command, " "), k.stdin)
	case k.name == "uv" && len(command) > 0 && (command[0] == "-" || strings.HasSuffix(command[0], ".py")):
		command = append([]string{"python"}, command...)
	}
	return c.inner(s, command, k.stdin)
}

// wrapperReadings yields the readings of the wrapper's own options, and of its operands after the verb.
func wrapperReadings(w *programs.Wrapping, args []string) iter.Seq[argv.Args] {
	syntax := argv.Syntax{Valued: w.Valued}
	if w.Verbs == "" {
		return syntax.Readings(args)
	}
	before := syntax.Subcommand(args, w.Verbs)
	return func(yield func(argv.Args) bool) {
		if !shell.In(before.Operand(0), w.Verbs) {
			return
		}
		for after := range syntax.Readings(before.From(1)) {
			after.Options = slices.Concat(before.Options, after.Options)
			if !yield(after) {
				return
			}
		}
	}
}

// eachReading judges the readings up to the first in which the command, at this operand, is an installed program.
// Until then, the word in its place may be the value of an option that the screen does not know.
func (c *check) eachReading(s *shell.Scope, readings iter.Seq[argv.Args], command int, judge func(argv.Args) string) string {
	var out strings.Builder
	for a := range readings {
		if !c.budget.Spend(8 * len(a.Operands)) {
			break
		}
		out.WriteString(judge(a))
		if a.MaybeValue(0) && c.installed(s, a.Operand(command)) {
			break
		}
	}
	return out.String()
}

// installed reports whether a word names a program on this machine.
func (c *check) installed(s *shell.Scope, word string) bool {
	if word == "" {
		return false
	}
	folders := []string{s.Dir}
	if !strings.Contains(word, "/") {
		search, _ := c.getenv("PATH", true)
		folders = append(filepath.SplitList(search), "/usr/bin", "/bin")
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		here := &shell.Scope{Dialect: Bash, Dir: folder}
		info := c.lstat(here, c.resolve(here, lexical(here, word)))
		return info != nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
	})
}

// assignments exports the NAME=value words that lead command, and returns the rest.
func assignments(s *shell.Scope, command []string) []string {
	for ; len(command) > 0; command = command[1:] {
		name, value, assigns := strings.Cut(command[0], "=")
		switch {
		case assigns && !strings.ContainsAny(name, " /"):
			s.Export(name, value)
		case strings.Contains(name, shell.SecretFile), name == "--": // env $(cat .env) COMMAND
		default:
			return command
		}
	}
	return nil
}

// commandLine runs code in a new POSIX shell.
func (c *check) commandLine(s *shell.Scope, code, stdin string) string {
	s = s.Process()
	s.Stdin = stdin
	return c.Interpret(s, Bash, code)
}

// multiplexer is for programs whose operands are command lines or script names.
func (c *check) multiplexer(k call) string {
	a := argv.Syntax{Valued: "-n -c -s -t -p --names --prefix --prefix-colors"}.Parse(k.args)
	lines := a.Operands
	if k.name != "concurrently" {
		lines = nil
		for _, script := range gnu("").Parse(k.args).Operands {
			lines = append(lines, "npm run "+script)
		}
	}
	var out strings.Builder
	for _, line := range lines {
		if script, ok := strings.CutPrefix(line, "npm:"); ok {
			line = "npm run " + script
		}
		out.WriteString(c.commandLine(k.Scope, line, ""))
	}
	return out.String()
}
