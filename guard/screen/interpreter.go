package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/inline"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// interpreter is for Python, Node and their like.
func (c *check) interpreter(k call) string {
	language, _ := inline.LanguageOf(k.name)
	syntax, codeOptions := interpreterSyntax(k.name)
	args := k.args
	if module := slices.Index(args, "-m"); k.name == "python" && module >= 0 && !slices.ContainsFunc(args[:module], isName) {
		return c.inner(k.Scope, args[module+1:], k.stdin)
	}
	if k.name == "deno" && len(args) > 1 {
		args = args[1:]
		if k.args[0] == "eval" {
			args = append([]string{"-e"}, args...)
		}
	}
	a := syntax.Parse(args)
	s := k.Process()
	s.Stdin = k.stdin
	switch file := a.Operand(0); {
	case a.Has(codeOptions):
		s.Args = append([]string{"-c"}, a.Operands...)
		return c.oneLiner(k, s, language, a, strings.Join(a.Values(codeOptions), "\n"))
	case file == "" || file == "-":
		s.Args, s.Stdin = append([]string{"-"}, a.From(1)...), ""
		return c.code(s, language, c.contents(k.stdin))
	default:
		s.Args = a.Operands
		program := call{k.Scope, strings.TrimSuffix(programs.Base(file), ".js"), a.From(1), k.stdin} // manage.py, artisan, bin/rails
		out, settled := c.tabled(program)
		if !settled {
			out = c.general(program, file)
		}
		return out + c.script(s, file, func(code string) string { return c.code(s, language, code) }) + unknownOutput
	}
}

func interpreterSyntax(name string) (syntax argv.Syntax, codeOptions string) {
	switch name {
	case "python":
		return argv.Syntax{Valued: "-c -W -X", Ordered: true}, "-c"
	case "ruby", "perl":
		return argv.Syntax{Valued: "-e -E -I -r", Attached: "-i -M -m -F", Ordered: true}, "-e -E"
	case "php":
		return argv.Syntax{Valued: "-r -d -c", Ordered: true}, "-r"
	}
	return argv.Syntax{Valued: "-e -r --eval --require --import --loader --input-type", Ordered: true}, "-e --eval -p --print"
}

func (c *check) oneLiner(k call, s *shell.Scope, language inline.Language, a argv.Args, code string) string {
	switch {
	case language == inline.JavaScript && a.Has("-p --print"):
		if strings.TrimSpace(code) == "" {
			code = a.Operand(0)
		}
		code = "console.log(" + code + ")"
	case language != inline.JavaScript && a.Has("-i"):
		c.edit(k, a.Operands)
	case language != inline.JavaScript && a.Has("-p -n"):
		return c.code(s, language, code) + shell.Derived(c.input(k, a.Operands)) + "\n"
	}
	return c.code(s, language, code)
}

func (c *check) code(s *shell.Scope, language inline.Language, code string) string {
	if strings.HasPrefix(code, shell.Download) {
		c.report(s, rules.RunDownload, "")
	}
	defer func(outer string) { c.inlineCode = outer }(c.inlineCode)
	c.inlineCode = code
	return inline.Run(c, s, language, code) + c.valuesIn(s, code)
}

// console follows the code that a framework's console is given.
func (c *check) console(k call) string {
	if len(k.args) == 0 || !shell.In(k.name, "manage.py django-admin rails artisan flask") {
		return ""
	}
	a := gnu("-c -e --command --execute").Parse(k.args)
	switch a.Operand(0) {
	case "shell", "shell_plus":
		return c.code(k.Process(), inline.Python, a.Value("-c --command")+"\n"+c.contents(k.stdin))
	case "runner", "r", "console", "c":
		code := a.Operand(1) + "\n" + c.contents(k.stdin)
		if strings.Contains(code, "Sidekiq::") && (strings.Contains(code, ".clear") || strings.Contains(code, "&:clear")) {
			c.report(k.Scope, rules.DestroyData, "Clearing Sidekiq's jobs")
		}
		return c.code(k.Process(), inline.Ruby, code)
	case "tinker":
		return c.code(k.Process(), inline.PHP, a.Value("--execute")+"\n"+c.contents(k.stdin))
	}
	return ""
}

func (c *check) java(k call) string {
	jar := slices.Index(k.args, "-jar")
	if jar < 0 || jar+1 == len(k.args) {
		return unknownOutput
	}
	return c.inner(k.Scope, append([]string{strings.TrimSuffix(programs.Base(k.args[jar+1]), ".jar")}, k.args[jar+2:]...), k.stdin)
}
