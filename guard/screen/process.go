package screen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func (*check) listProcesses(k call) string {
	byID := "-p -P --pid --ppid --parent -F --pidfile"
	if k.name == "lsof" && !gnu("").Parse(k.args).Has("-c -u") || (argv.Syntax{Attached: "-o -u -C"}).Parse(k.args).Has(byID) {
		return unknownOutput
	}
	return shell.NamedProcess + "\n"
}

func (c *check) kill(k call) string {
	switch {
	case k.Machine != nil && k.Machine.Disposable, len(k.args) == 0, onlyAsks(k):
	case k.name == "kill":
		c.killByID(k, k.args)
	case k.name == "taskkill":
		a := argv.Syntax{Slashes: true, Valued: "/im /pid /fi"}.Parse(k.args)
		if a.Has("/pid") {
			c.killByID(k, a.Values("/pid"))
		} else if a.Has("/im /fi") && !strings.HasPrefix(strings.ToLower(a.Value("/fi")), "pid eq") {
			c.report(k.Scope, rules.KillByName, "taskkill by name")
		}
	case k.name == "pkill" && slices.ContainsFunc(k.args, picksByID), strings.HasPrefix(k.name, "fkill") && strings.HasPrefix(k.args[len(k.args)-1], ":"):
	default:
		c.report(k.Scope, rules.KillByName, k.name)
	}
	return ""
}

func picksByID(arg string) bool {
	option, _, _ := strings.Cut(strings.TrimRight(arg, "0123456789"+shell.Token), "=")
	return shell.In(option, "-P -F -g -s --parent --pidfile --pgroup --session")
}

// onlyAsks reports whether a call lists signals or sends the one that does nothing.
func onlyAsks(k call) bool {
	return slices.ContainsFunc(k.args, func(arg string) bool { return shell.In(arg, "-0 -l -L --list --help --version -V /? --signal=0") }) ||
		len(k.args) > 1 && shell.In(k.args[0], "-s --signal") && k.args[1] == "0"
}

func (c *check) killByID(k call, args []string) {
	for i, arg := range args {
		pid, _ := strconv.Atoi(arg)
		switch {
		case strings.Contains(arg, shell.NamedProcess):
			c.report(k.Scope, rules.KillByName, "Killing what a search by name finds")
		case pid == -1 && i > 0:
			c.report(k.Scope, rules.KillByName, "kill -1")
		case pid > 0 && k.Machine == nil && c.isDaemon(pid):
			c.report(k.Scope, rules.GuardianOff, "Killing guardian's daemon")
		}
	}
}

// fuser judges fuser -k, which given a folder ends everything that works in it.
func (c *check) fuser(k call) string {
	a := gnu("-n --namespace").Parse(k.args)
	isFolder := func(operand string) bool { return c.isFolder(k.Scope, c.Absolute(k.Scope, operand)) }
	if a.Has("-k --kill") && slices.ContainsFunc(a.Operands, isFolder) {
		c.report(k.Scope, rules.KillByName, "fuser -k of a folder")
	}
	return unknownOutput
}
