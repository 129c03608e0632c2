package screen

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// checkoutMarkers are found at the top of a working copy of the systems other than git.
const checkoutMarkers = ".hg .sl .svn .bzr .jj .fslckout _FOSSIL_ _darcs .pijul .dvc .dolt .repo .plastic"

// checkoutIsKept reports whether the working copy that a call acts on is a scratch folder, or recoverable as a whole.
func (c *check) checkoutIsKept(k call) bool {
	dir := c.resolve(k.Scope, k.Dir)
	top := cmp.Or(c.nearestWith(k.Scope, dir, checkoutMarkers), dir)
	leaves := func(arg string) bool {
		arg = arg[strings.IndexByte(arg, '=')+1:]
		return shell.Opaque(arg) || !strings.HasPrefix(arg, "-") && !c.canSpare(k.Scope, c.real(k.Scope, arg))
	}
	return c.canSpare(k.Scope, top) && !slices.ContainsFunc(k.args, leaves)
}

// patch judges the reversing of git's own diff, which is a discard by other means.
func (c *check) patch(k call) string {
	a := gnu("-p -d -i -o").Parse(k.args)
	if a.Has("-R --reverse") && !a.Has("--dry-run -o") && strings.Contains(k.stdin, uncommittedChanges) && !c.checkoutIsKept(k) {
		c.report(k.Scope, rules.GitDiscard, "patch --reverse of git diff")
	}
	return unknownOutput
}
