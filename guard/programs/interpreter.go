package programs

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/words"
)

func interpreterOf(name string) (interpreter, bool) {
	for _, in := range interpreters {
		if words.In(name, in.names) {
			return in, true
		}
	}
	return interpreter{}, false
}

func (in interpreter) identify(name string, args []string) Program {
	script := in.script(args)
	switch {
	case script == "" && in.kind == Shell:
		return Program{Name: name, Kind: Shell}
	case script == "":
		return Program{Name: name, Kind: Inline}
	case strings.Contains(script, "-server/") && strings.Contains(script, "/out/"):
		return Program{Name: name, Kind: Editor} // VS Code's remote half, and that of its forks
	}
	hosted := programName(script)
	agent := agents.ByInstall(script)
	// A project's own gemini.py is an application, not the installed command.
	if agent == "" && !strings.Contains(script[strings.LastIndexAny(script, `/\`)+1:], ".") {
		agent = agents.ByCommand(hosted)
	}
	if agent != "" {
		return Program{Name: agent, Kind: Agent}
	}
	if in.kind == Shell {
		if strings.HasPrefix(hosted, "git-") {
			return byName(hosted, nil)
		}
		return Program{Name: name, Kind: Shell}
	}
	if strings.Contains(script, "/rimraf/") {
		hosted = "rimraf"
	}
	return Program{Name: hosted, Kind: KindOf(hosted) & (Builder | Deleter | Wrapper)}
}

// Script returns the file or module that a command line has an interpreter run, or "".
func Script(args []string) string {
	if len(args) == 0 {
		return ""
	}
	if in, known := interpreterOf(programName(args[0])); known {
		return in.script(args[1:])
	}
	return ""
}

// script returns the file or module that is run, or "" when the code is given directly.
func (in interpreter) script(args []string) string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-" || arg == "eval" || arg == "/dev/stdin" || strings.HasPrefix(arg, "--eval") || strings.HasPrefix(arg, "--print"):
			return ""
		case arg == "--test":
			return "test"
		case arg == "run" && i+1 < len(args):
		case strings.HasPrefix(arg, "--"):
			if slices.Contains([]string{"--require", "--import", "--loader", "--env-file", "--input-type", "--rcfile", "--init-file"}, arg) {
				i++
			}
		case !strings.HasPrefix(arg, "-"):
			return arg
		case strings.HasPrefix(arg, "-m") && len(arg) > 2 && in.code == "c" && in.kind != Shell:
			return arg[2:]
		case strings.IndexByte(in.valued+"M", arg[1]) >= 0:
			if len(arg) == 2 {
				i++
			}
		case strings.ContainsAny(arg, in.code):
			return ""
		}
	}
	return ""
}
