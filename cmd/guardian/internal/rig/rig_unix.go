//go:build unix

package rig

import (
	"os"

	"github.com/guardian-fs/guardian/guard/config"
)

const programSuffix = ""

func (r *Rig) systemVariables() []string { return nil }

// release ends the rig's mounts, and reports whether its folder can then be removed.
func (r *Rig) release() bool {
	detachBelow(r.Root)
	if left := mountsBelow(r.Root); len(left) > 0 {
		r.T.Errorf("still mounted, so %s stays: %q", r.Root, left)
		return false
	}
	_ = os.RemoveAll(config.RuntimePathOf(r.Home))
	return true
}

// LinkFolder makes a link to a folder: a symbolic one, or on Windows a junction.
func (r *Rig) LinkFolder(target, link string) {
	r.T.Helper()
	r.check(os.Symlink(target, link))
}
