package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// call is a run of a program in a scope.
type call struct {
	*shell.Scope
	name  string // as programs.Name gives it
	args  []string
	stdin string
}

// Run implements shell.Host.
func (c *check) Run(s *shell.Scope, args []string, stdin string) string {
	if len(args) == 0 || !c.budget.Spend(64+8*len(args)+len(stdin)/4+8*strings.Count(stdin, "\n")) {
		return ""
	}
	c.calls = append(c.calls, args)
	defer func() { c.calls = c.calls[:len(c.calls)-1] }()
	switch {
	case strings.Contains(args[0], shell.Download):
		c.report(s, rules.RunDownload, "")
		return ""
	case (args[0] == shell.Unset || args[0] == shell.Unknown) && len(args) > 1:
		c.changes.ReadOnly = false
		return c.inner(s, args[1:], stdin) // as in: $SUDO rm
	}
	c.customRules(s, args)
	c.traced(s, args...)
	k := call{s, programs.Name(args[0]), args[1:], stdin}
	if !onlyReads(k) || !isInstalled(args[0]) {
		c.mayChange(s)
		c.runsIn(s)
	}
	out, settled := c.tabled(k)
	if printed, known := c.knownProgram(k); known {
		return out + printed
	}
	if !settled {
		out = c.general(k, args[0])
	}
	out += c.executable(k, args[0])
	if out == "" {
		return unknownOutput
	}
	return out
}

// knownProgram judges a call of a program that the screen knows by name, and returns what that prints.
func (c *check) knownProgram(k call) (printed string, known bool) {
	if judge := fileJudgeOf(k.name); judge != nil {
		if !c.affords(k) {
			return "", true
		}
		return judge(c, k), true
	}
	if judge := judgeOf(k.name); judge != nil {
		return judge(c, k), true
	}
	c.installs(k)
	if printed, known := c.unwrap(k); known {
		return printed, true
	}
	switch {
	case k.name == "split", k.name == "csplit": // They write what they read into files.
	case programs.KindOf(k.name) == programs.Printer:
		return c.convert(k), true
	case k.name == "unzip":
		if a := gnu("-d -P").Parse(k.args); a.Has("-p -c") {
			return c.unpacked(k, a.Operand(0), a.From(1)), true
		}
	// The general rule judges the next three as well. Another program may have an agent's name, as AWS's copilot does.
	case k.name == "make":
		c.makeEchoes(k)
	case k.name == "gh", k.name == "glab":
		c.publishes(k)
	case agents.ByCommand(k.name) != "":
		c.agent(k)
	}
	return c.sqlClient(k)
}

// inner runs the command that a wrapper is given.
func (c *check) inner(s *shell.Scope, args []string, stdin string) string {
	if !c.budget.Enter() {
		return ""
	}
	defer c.budget.Leave()
	return c.Run(s, args, stdin)
}

// tabled applies the rules that are patterns of words. If one matches, that settles what the call's words mean.
func (c *check) tabled(k call) (printed string, settled bool) {
	switch rule, found := c.tools.Match(k.name, k.args); {
	case rule == nil:
		printed = c.console(k)
		return printed, printed != ""
	case rule == rules.Harmless, rule == rules.ORMReset && testDatabase(k):
	case rule == rules.Disk && !slices.ContainsFunc(k.args, isDevice) && slices.ContainsFunc(k.args, shell.Opaque):
		c.unknownDevice(k, k.name)
	case rule == rules.SecretValue:
		return c.secret(shell.SecretValue, "what "+found+" gives") + "\n", true
	case k.name == "dropdb" && c.ownTargets(k, k.args[len(k.args)-1:]):
	case rule == rules.OtherDiscard && c.checkoutIsKept(k):
	default:
		c.report(k.Scope, rule, found)
	}
	return "", true
}

// testDatabase reports whether Rails or Mix is pointed at its test database,
// which they keep apart and empty for every run.
func testDatabase(k call) bool {
	variable := map[string]string{"rails": "RAILS_ENV", "rake": "RAILS_ENV", "mix": "MIX_ENV"}[k.name]
	value, _ := k.Lookup(variable)
	_, redirected := k.Lookup("DATABASE_URL")
	return value == "test" && !redirected
}

// affords pays for a judge that goes through the options, and a target, for each operand.
func (c *check) affords(k call) bool {
	options, longest := 0, 0
	for _, arg := range k.args {
		longest = max(longest, len(arg))
		if strings.HasPrefix(arg, "--") {
			options++
		} else if strings.HasPrefix(arg, "-") {
			options += len(arg) - 1
		}
	}
	return c.budget.Spend(len(k.args) * (options/8 + longest/64))
}
