package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// checkoutMarkers are found at the top of a working copy of the systems other than git.
const checkoutMarkers = ".hg .sl .svn .bzr .jj .fslckout _FOSSIL_ _darcs .pijul .dvc .dolt .repo .plastic"

// checkoutIsKept reports whether the working copy that a call acts on is a scratch folder, or recoverable as a whole.
func (c *check) checkoutIsKept(k call) bool {
	kept := func(p string) bool { return c.temporary(k.Scope, p) || c.recoverable(k.Scope, p) }
	top := c.resolve(k.Scope, k.Dir)
	for folder := top; onDisk(k.Scope, folder) && folder != parent(folder); folder = parent(folder) {
		marks := func(marker string) bool { return c.lstat(k.Scope, folder+"/"+marker) != nil }
		if slices.ContainsFunc(strings.Fields(checkoutMarkers), marks) {
			top = folder
			break
		}
	}
	leaves := func(arg string) bool {
		arg = arg[strings.IndexByte(arg, '=')+1:]
		return shell.Opaque(arg) || !strings.HasPrefix(arg, "-") && !kept(c.real(k.Scope, arg))
	}
	return kept(top) && !slices.ContainsFunc(k.args, leaves)
}

// patch judges the reversing of git's own diff, which is a discard by other means.
func (c *check) patch(k call) string {
	a := gnu("-p -d -i -o").Parse(k.args)
	if a.Has("-R --reverse") && !a.Has("--dry-run -o") && strings.Contains(k.stdin, uncommittedChanges) && !c.checkoutIsKept(k) {
		c.report(k.Scope, rules.GitDiscard, "patch --reverse of git diff")
	}
	return shell.Unknown + "\n"
}
