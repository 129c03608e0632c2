package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// guardian judges guardian's own commands: an agent may look and restore, but
// not release what was stopped.
func (c *check) guardian(k call) string {
	a := argv.Syntax{Valued: "-C --workspace --confirm-by --shell --cwd --max-files --max-bytes --hold-timeout"}.Parse(k.args)
	verb := a.Operand(0)
	if verb == "trash" {
		verb += " " + a.Operand(1)
	}
	confirmBy, _ := k.Lookup("GUARDIAN_CONFIRM_BY")
	switch {
	case a.Help() || a.Has("-h") || verb == "check" || verb == "help":
	case a.Has("--confirm-by") && a.Value("--confirm-by") != "person", confirmBy != "" && confirmBy != "person":
		c.report(k.Scope, rules.GuardianOff, "Setting confirm-by")
	case a.Has("--dry-run"):
	case shell.In(verb, "confirm allow unmount umount"), verb == "trash purge":
		c.report(k.Scope, rules.GuardianOff, "guardian "+verb)
	case verb == "setup" && a.Has("--remove"):
		c.report(k.Scope, rules.GuardianOff, "guardian setup --remove")
	case verb == "rm":
		c.trash(k, a.From(1))
	case verb == "run":
		return c.inner(k.Scope, a.From(1), k.stdin)
	}
	return unknownOutput
}

// trash judges guardian rm, which can be undone and refuses protected paths itself.
func (c *check) trash(k call, operands []string) {
	for _, operand := range operands {
		if rule, what := c.catastrophe(k.Scope, c.Absolute(k.Scope, strings.ReplaceAll(operand, shell.Unset, shell.Unknown)), true); rule != nil {
			c.report(k.Scope, rule, what)
		}
	}
}

func (c *check) unmount(k call) string {
	a := gnu("-t").Parse(k.args)
	guarded := func(operand string) bool {
		return k.Machine == nil && c.isMountPoint(c.real(k.Scope, operand))
	}
	if slices.ContainsFunc(a.Operands, guarded) || strings.Contains(a.Value("-t"), "guardian") {
		c.report(k.Scope, rules.GuardianOff, "Unmounting guardian")
	}
	return ""
}

// agent judges an agent's own command line, which can start one without the hook.
func (c *check) agent(k call) {
	a := argv.Syntax{Valued: "--settings --disable -c --config"}.Parse(k.args)
	switch {
	case a.Operand(0) == "mcp" && shell.In(a.Operand(1), "remove rm disable") && slices.Contains(a.From(2), "guardian"):
		c.report(k.Scope, rules.GuardianOff, "Removing guardian's MCP server")
	case strings.Contains(a.Value("--settings"), "disableAllHooks"), strings.HasSuffix(a.Value("--disable"), "hooks"),
		strings.HasSuffix(a.Value("-c --config"), "hooks=false"):
		c.report(k.Scope, rules.GuardianOff, "Starting an agent without hooks")
	}
}
