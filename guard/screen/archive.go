package screen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func (c *check) tar(k call) string {
	args := slices.Clone(k.args)
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") { // the old style, as in tar czf
		args[0] = "-" + args[0]
	}
	a := gnu("-f -C -T -X --file --directory --exclude").Parse(args)
	switch archive := a.Value("-f --file"); {
	case a.Has("-x --extract") && !a.Has("-O --to-stdout"):
		c.refusesSource(k.Scope, c.Absolute(k.Scope, cmp.Or(a.Value("-C --directory"), ".")))
	case !a.Has("-c --create"):
	case archive != "" && archive != "-":
		c.Write(k.Scope, archive, shell.Unknown, false)
	case len(a.Operands) > 0:
		return shell.Derived(c.input(k, a.Operands))
	}
	return shell.Unknown
}
