package programs

import (
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/words"
)

// Program is what a command line says about a process.
type Program struct {
	// Name is the program or, under an interpreter, its script: "rm", "claude", "tsc".
	Name string
	Kind Kind
	// Subcommand is set for git and guardian.
	Subcommand string
}

// Is reports whether the program has any of these traits.
func (p Program) Is(kind Kind) bool { return p.Kind&kind != 0 }

// Identify tells the program from a command line alone.
func Identify(args []string) Program {
	return IdentifyLazily(args, func() string { return "" })
}

// IdentifyLazily is Identify for a process, whose executable it asks for if the command line does not tell.
func IdentifyLazily(args []string, exe func() string) Program {
	if len(args) == 0 {
		return Program{}
	}
	if len(args) == 1 && !strings.ContainsAny(args[0], `/\`) && strings.Contains(strings.TrimSpace(args[0]), " ") {
		args = strings.Fields(args[0]) // a title, such as "npm run build"
	}
	// The name it was called by comes first: one binary may be an agent and its rg.
	name := programName(args[0])
	if (name == "busybox" || name == "coreutils") && len(args) > 1 {
		return IdentifyLazily(args[1:], exe)
	}
	if program := byName(name, args[1:]); program.Kind != 0 || program.Name != name || program.Subcommand != "" {
		return program
	}
	executable := exe()
	if agent := agents.ByInstall(executable); agent != "" {
		return Program{Name: agent, Kind: Agent}
	}
	if program := byName(programName(executable), args[1:]); program.Kind&^Inline != 0 { // a title hides the script
		return program
	}
	return Program{Name: name}
}

// programName is Name for a running program, which may be a login shell (-bash) or a script (cli.js).
func programName(file string) string {
	name := strings.TrimLeft(Name(file), "-.")
	if extension := path.Ext(name); words.In(extension, ".js .mjs .cjs .ts .py .sh .ps1") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

func byName(name string, args []string) Program {
	if agent := agents.ByCommand(name); agent != "" {
		return Program{Name: agent, Kind: Agent}
	}
	if helper, ok := strings.CutPrefix(name, "git-"); ok {
		return Program{Name: name, Kind: Git, Subcommand: helper}
	}
	switch name {
	case "git":
		program := Program{Name: name, Kind: Git, Subcommand: subcommand(args)}
		if program.Subcommand == "rm" {
			program.Kind |= Deleter
		}
		return program
	case "xargs":
		if command := programName(XargsSyntax.Parse(args).Operand(0)); command == "" || command == "echo" || command == "printf" {
			return Program{Name: name, Kind: Wrapper | Echo}
		}
	case "guardian":
		return Program{Name: name, Subcommand: subcommand(args)}
	}
	if host, ok := interpreterOf(name); ok {
		return host.identify(name, args)
	}
	if w := WrapperOf(name); w != nil && !w.Remote && words.In(subcommand(args), w.Verbs) {
		return Program{Name: name, Kind: Wrapper}
	}
	return Program{Name: name, Kind: KindOf(name)}
}

// subcommand skips the options that git and guardian take before it.
func subcommand(args []string) string {
	return argv.Syntax{Valued: GitSyntax.Valued + " --workspace", Ordered: true}.Parse(args).Operand(0)
}
