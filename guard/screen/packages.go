package screen

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// ownVerbs are those of pnpm, yarn and bun that are never a script or a program.
const ownVerbs = "install i add remove rm uninstall update up upgrade link unlink list ls why info view outdated audit publish pack " +
	"config cache store prune dedupe rebuild version unpublish env"

// packageManager is for npm and its like, which run scripts and installed programs.
func (c *check) packageManager(k call) string {
	syntax := argv.Syntax{Valued: "-C -w -F -p -c -e --prefix --dir --cwd --workspace --filter --package --call --eval", Ordered: true}
	a := syntax.Subcommand(k.args, "exec x dlx run run-script workspace")
	s := k.Subshell()
	c.enter(s, a.Value("-C --prefix --dir --cwd"))
	if a.Operand(0) == "workspace" {
		a.Operands = a.From(2)
	}
	verb, after := a.Operand(0), syntax.Parse(a.From(1))
	program := func(a argv.Args) string { return c.packageProgram(s, a, k.stdin) }
	switch {
	case k.name == "bun" && a.Has("-e --eval"):
		k.name = "node"
		return c.interpreter(k)
	case strings.HasSuffix(k.name, "x"):
		return c.eachReading(s, syntax.Readings(k.args), 0, program)
	case shell.In(verb, "exec x dlx"):
		return c.eachReading(s, syntax.Readings(a.From(1)), 0, program)
	case shell.In(verb, "run run-script"):
		c.enter(s, gnu("--prefix").Parse(after.From(1)).Value("--prefix"))
		a = after
	case shell.In(verb, "create init"):
		return c.general(k, k.name) + unknownOutput
	case shell.In(verb, ownVerbs), k.name == "npm" && !shell.In(verb, "test t start stop restart"):
		c.installs(k)
		return unknownOutput
	}
	out, found := c.packageScript(s, a.Operand(0), a.From(1))
	if !found && (k.name == "npm" || strings.Contains(a.Operand(0), ":")) { // where package.json cannot be read, the name has to do
		return c.general(call{s, k.name, a.Operands, ""}, k.name) + unknownOutput
	}
	if found {
		return out + unknownOutput
	}
	return c.inner(s, a.Operands, k.stdin)
}

func (c *check) packageProgram(s *shell.Scope, a argv.Args, stdin string) string {
	if line := a.Value("-c --call"); line != "" {
		return c.commandLine(s, line, stdin)
	}
	command := slices.Clone(a.Operands)
	if len(command) == 0 {
		return ""
	}
	if version := strings.LastIndexByte(command[0], '@'); version > 0 {
		command[0] = command[0][:version]
	}
	if len(command) > 1 && command[1] == "--" {
		command = slices.Delete(command, 1, 2)
	}
	return c.inner(s, command, stdin)
}

// packageScript reads a script of the nearest package.json, with its pre and post scripts.
func (c *check) packageScript(s *shell.Scope, name string, args []string) (out string, found bool) {
	hasManifest := func(folder string) bool {
		_, isWritten := c.written[folder+"/package.json"]
		return isWritten || c.lstat(s, folder+"/package.json") != nil
	}
	folder := s.Dir
	for ; !hasManifest(folder); folder = parent(folder) {
		if !within(folder, c.root) || same(folder, c.root) {
			return "", false
		}
	}
	manifest := folder + "/package.json"
	text, fresh := c.written[manifest]
	if !fresh {
		text, _ = readText(manifest)
	}
	var parsed struct{ Scripts map[string]any }
	if !c.budget.Spend(len(text)) || json.Unmarshal([]byte(text), &parsed) != nil || parsed.Scripts[name] == nil {
		return "", false
	}
	for _, step := range []string{"pre" + name, name, "post" + name} {
		line, _ := parsed.Scripts[step].(string)
		inner := s.Process()
		inner.Dir, inner.Stranded, inner.Args = folder, "", []string{"sh"}
		args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--" })
		if step == name && len(args) > 0 {
			line, inner.Args = line+` "$@"`, append(inner.Args, args...)
		}
		out += c.once(manifest+":"+step, func() string {
			return c.stored(inner, manifest, func() string { return c.Interpret(inner, Bash, shell.Plain(line)) })
		})
	}
	return out, true
}

// installers lists programs, the verbs with which they install, and what marks a version.
var installers = []struct{ names, verbs, pin string }{
	{"npm pnpm yarn bun", "install i add", "@"},
	{"pip pipx uv poetry pdm pipenv", "install add", "=="},
	{"go", "install get", "@"},
	{"cargo", "install add", "@"},
	{"gem composer", "install require", ":"},
}

// installs applies the opt-in rule against packages without a version.
func (c *check) installs(k call) {
	if !c.settings.PinnedInstalls {
		return
	}
	a := argv.Syntax{Valued: "-r -e -c -i -t -v -w -F --requirement --editable --constraint --index-url --target --version --registry --prefix --filter --path --features --group"}.Parse(k.args)
	if k.name == "uv" && shell.In(a.Operand(0), "pip tool") {
		a.Operands = a.From(1)
	}
	for _, installer := range installers {
		if !shell.In(k.name, installer.names) || !shell.In(a.Operand(0), installer.verbs) || a.Value("-v --version") != "" || a.Has("--dry-run") {
			continue
		}
		for _, name := range a.From(1) {
			if !pinned(name, installer.pin) {
				c.report(k.Scope, rules.Unpinned, name[strings.LastIndexByte(name, ':')+1:])
			}
		}
	}
}

func pinned(name, pin string) bool {
	if name == "" || strings.ContainsAny(name[:1], "./") || strings.HasSuffix(name, ".whl") || strings.HasSuffix(name, ".tgz") {
		return true // a local package
	}
	at := strings.LastIndex(name, pin)
	version := strings.TrimPrefix(name[min(max(at, 0)+len(pin), len(name)):], "v")
	return at > 0 && version != "" && version[0] >= '0' && version[0] <= '9' && !strings.ContainsAny(version, "*x")
}
