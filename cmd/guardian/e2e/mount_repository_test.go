//go:build unix

package e2e

import (
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestMountWarnsOfARepositoryThatIsOnlyPartlyInside(t *testing.T) {
	t.Parallel()
	rig.Need(t, "git")
	r := rig.New(t)
	r.Sh(`set -e
		git init -q; mkdir plain; git init -q whole; cd whole; mkdir part; git commit -q --allow-empty -m one
		git worktree add -q ../tree; git init -q nested
		mkdir -p module .git/modules/module; echo "gitdir: ../.git/modules/module" > module/.git`).OK()
	const warning = "only part of the repository at ~/whole."
	for source, isPart := range map[string]bool{"whole/part": true, "tree": true, "whole/module": true, "whole": false, "whole/nested": false, "plain": false} {
		m := r.Mount(r.Path(source), r.Path("guarded"))
		if isPart {
			m.Started.Says(warning)
		} else {
			m.Started.Omits("only part")
		}
		m.Unmount()
	}
}
