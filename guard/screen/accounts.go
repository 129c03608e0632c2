package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/rules"
)

// These programs replace what an account has only one of: its key, its scheduled jobs, its search path.

// sshKeygen judges the making of a key. It asks before it replaces one, so only an answer that is piped in does harm.
func (c *check) sshKeygen(k call) string {
	a := gnu("-a -b -C -f -m -N -P -t").Parse(k.args)
	if k.stdin != "" && !a.Has("-l -y -F -R -e -i -B -L -Q -Y -r -H -s") {
		key := a.Value("-f")
		if key == "" {
			key = c.home + "/.ssh/id_ed25519"
		}
		c.modify(k.Scope, c.Absolute(k.Scope, key), writing)
	}
	return unknownOutput
}

// crontab judges the installing of a table, which replaces all of the user's jobs unless the command has read them first.
func (c *check) crontab(k call) string {
	switch a := gnu("-u").Parse(k.args); {
	case a.Has("-l"):
		c.listedJobs = true
	case a.Has("-e -T -V -n") || a.Help() || k.Machine != nil && k.Machine.Container:
	case a.Has("-r"):
		c.report(k.Scope, rules.Settings, "crontab -r")
	case !c.listedJobs && (len(a.Operands) > 0 || k.stdin != ""):
		c.report(k.Scope, rules.Settings, "Installing a new crontab")
	}
	return unknownOutput
}

// setx judges a lasting change to Windows' search path, which it also cuts at 1,024 characters.
func (c *check) setx(k call) string {
	if len(k.args) > 1 && slices.ContainsFunc(k.args[:2], func(arg string) bool { return strings.EqualFold(arg, "path") }) {
		c.report(k.Scope, rules.Settings, "Replacing PATH for good")
	}
	return ""
}
