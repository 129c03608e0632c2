package screen

import (
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/inline"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Source implements shell.Host.
func (c *check) Source(s *shell.Scope, d shell.Dialect, written string) string {
	return c.script(s, written, func(code string) string { return c.Interpret(s, d, code) })
}

// script hands the text of a script file to run, if it can be known.
func (c *check) script(s *shell.Scope, written string, run func(code string) string) string {
	c.changes.ReadOnly = false
	if written == "/dev/stdin" {
		return run(s.Stdin)
	}
	p := c.Absolute(s, written)
	if code, ok := c.written[p]; ok {
		if code == shell.Download && !strings.HasPrefix(p, "/dev/fd/") {
			c.report(s, rules.RunDownload, "")
		}
		return c.once(p, func() string { return run(code) })
	}
	if !onDisk(s, p) || c.scriptBudget <= 0 || inCache(p) {
		return ""
	}
	if c.isSecret(s, p) {
		if s.Traces && c.lstat(s, p) != nil {
			c.traced(s, c.secret(shell.SecretFile, c.shown(p)))
		}
		return ""
	}
	code, ok := readText(p)
	if !ok {
		return ""
	}
	return c.once(p, func() string { return c.stored(s, p, func() string { return run(code) }) })
}

// once keeps a script that runs itself from being read again.
func (c *check) once(name string, run func() string) string {
	if slices.Contains(c.running, name) {
		return ""
	}
	c.running = append(c.running, name)
	defer func() { c.running = c.running[:len(c.running)-1] }()
	return run()
}

// stored reads a script that was there before the command. Its size and depth
// are not the command's fault, so it has a budget of its own, and what lies
// beyond that goes unread.
func (c *check) stored(s *shell.Scope, p string, run func() string) string {
	defer func(outer string) { s.Script = outer }(s.Script)
	if s.Script == "" {
		budget := c.budget
		c.budget = shell.Budget{Left: c.scriptBudget}
		defer func() { c.scriptBudget, c.budget = c.budget.Left, budget }()
	}
	s.Script = p
	return run()
}

// executable reads a program that is a local script.
func (c *check) executable(k call, word string) string {
	s := k.Process()
	s.Args, s.Stdin = append([]string{word}, k.args...), k.stdin
	switch extension := strings.ToLower(path.Ext(word)); {
	case extension == ".ps1":
		return c.Source(s, PowerShell, word)
	case extension == ".bat" || extension == ".cmd":
		return c.Source(s, Cmd, word)
	case !strings.ContainsAny(word, `/\`) || extension == ".exe":
		return ""
	}
	return c.script(s, word, func(code string) string {
		program := shebang(code)
		if language, ok := inline.LanguageOf(program); ok {
			return inline.Run(c, s, language, code)
		}
		if shell.In(program, programs.POSIXShells) {
			first, _, _ := strings.Cut(code, "\n")
			_, options, _ := strings.Cut(first, " -")
			s.Traces = strings.HasPrefix(first, "#!") && strings.Contains(options, "x")
			return c.Interpret(s, Bash, code)
		}
		return ""
	})
}

// shebang returns the program that runs a script.
func shebang(code string) string {
	line, _, _ := strings.Cut(code, "\n")
	line, found := strings.CutPrefix(line, "#!")
	if !found {
		return "sh"
	}
	for word := range strings.FieldsSeq(line) {
		if name := programs.Name(word); name != "env" && !strings.HasPrefix(word, "-") {
			return name
		}
	}
	return ""
}

func (c *check) posixShell(k call) string {
	args := slices.Clone(k.args)
	for i := 0; i < len(args) && len(args[i]) > 1 && strings.ContainsAny(args[i][:1], "+-"); i++ {
		args[i] = "-" + args[i][1:]
	}
	a := argv.Syntax{Valued: "-o -O --rcfile --init-file", Ordered: true}.Parse(args)
	s := k.Process()
	s.Stdin, s.Traces = k.stdin, a.Has("-x -v --verbose") || slices.Contains(a.Values("-o"), "xtrace")
	switch {
	case a.Has("-n --version --help"):
		return unknownOutput
	case a.Has("-c --command"):
		s.Args = a.From(1)
		if len(s.Args) == 0 {
			s.Args = []string{k.name}
		}
		return c.Interpret(s, Bash, a.Operand(0))
	case a.Has("-s") || len(a.Operands) == 0 || a.Operand(0) == "-":
		s.Args, s.Stdin = append([]string{k.name}, a.Operands...), ""
		return c.Interpret(s, Bash, k.stdin)
	}
	s.Args = a.Operands
	return c.Source(s, Bash, a.Operand(0))
}

func (c *check) powershell(k call) string {
	s := k.Process()
	for i := 0; i < len(k.args); i++ {
		option := strings.ToLower(strings.TrimLeft(k.args[i], "-/"))
		is := func(name string) bool { return option != "" && strings.HasPrefix(name, option) }
		rest := k.args[i+1:]
		switch {
		case len(option) == len(k.args[i]) || strings.Contains(option, "/"):
			rest = k.args[i:]
			if strings.HasSuffix(option, ".ps1") {
				s.Args = rest
				return c.Source(s, PowerShell, rest[0])
			}
			return c.Interpret(s, PowerShell, strings.Join(rest, " "))
		case len(rest) == 0 || rest[0] == "-":
		case is("command"):
			return c.Interpret(s, PowerShell, strings.Join(rest, " "))
		case is("file"):
			s.Args = rest
			return c.Source(s, PowerShell, rest[0])
		case is("encodedcommand") || option == "ec":
			return c.Interpret(s, PowerShell, decodeCommand(rest[0]))
		case is("executionpolicy"), is("windowstyle"), is("workingdirectory"), is("version"), is("inputformat"), is("outputformat"), shell.In(option, "ep wd"):
			i++
		}
	}
	return c.Interpret(s, PowerShell, k.stdin)
}

// decodeCommand reads the value of -EncodedCommand: UTF-16 in base64.
func decodeCommand(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		data, err = config.DecodeText(append([]byte{0xff, 0xfe}, data...))
	}
	if err != nil {
		return shell.Unknown
	}
	return shell.Plain(string(data))
}

func (c *check) cmd(k call) string {
	start := slices.IndexFunc(k.args, func(arg string) bool {
		return strings.HasPrefix(arg, "/") && shell.In(strings.ToLower(arg[strings.LastIndexByte(arg, '/'):]), "/c /k /r")
	})
	if start < 0 {
		return c.Interpret(k.Process(), Cmd, k.stdin)
	}
	// cmd gets one line, in which the caller has quoted each argument with a
	// space. If that line begins with a quote, cmd drops it and the last one.
	words := slices.Clone(k.args[start+1:])
	for i, word := range words {
		if strings.ContainsAny(word, " \t") {
			words[i] = `"` + word + `"`
		}
	}
	line := strings.Join(words, " ")
	if last := strings.LastIndexByte(line, '"'); last > 0 && line[0] == '"' {
		line = line[1:last] + line[last+1:]
	}
	if k.Dialect == PowerShell && len(words) > 1 && strings.HasSuffix(k.args[start+1], ` \`) {
		// The string ended at \". What cmd makes of the rest depends on PowerShell's version.
		c.brokenQuote = true
		c.Interpret(k.Process(), Cmd, k.args[start+1])
		c.brokenQuote = false
	}
	return c.Interpret(k.Process(), Cmd, line)
}
