//go:build unix

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestUndoKeepsToTheProjectInAMountOfSeveral(t *testing.T) {
	t.Parallel()
	for _, point := range []string{"work", "guarded"} {
		t.Run(point, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			source, root := r.Dir("work"), r.Dir(point)
			r.Write(source, map[string]string{"a/.git/HEAD": "", "a/src/one": "1", "a/src/two": "2", "b/.git/HEAD": "", "b/old": "3"})
			r.Mount(source, root)
			a, b := r.In(filepath.Join(root, "a", "src")), r.In(filepath.Join(root, "b"))
			a.Run("rm", "one").OK()
			a.Run("rm", "two").OK()
			b.Run("rm", "old").OK()

			a.Guardian("diff").OK().Says("rm two")
			a.Guardian("undo").OK().Says("rm two")
			a.Guardian("undo", "--since", "1h").OK().Omits("old")
			a.Run("cat", "one", "two").OK().Says("12")
			b.Run("cat", "old").Fails()
			a.Guardian("undo").Fails("nothing to undo")
			r.In(root).Guardian("undo").OK().Says("rm old")
		})
	}
}

func TestAMountOfSeveralProjectsReadsTheSettingsOfEach(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, map[string]string{
		"team/a/.guardian.toml": "protect = ['/go.mod']\nsecret = ['*.token']", "team/a/go.mod": "", "team/a/deep/x.token": "",
		"b/.git/HEAD": "", "b/go.mod": "", "b/x.token": "", "b/testdata/.guardian.toml": "not TOML",
	})
	r.Mount(source, "")
	r = r.In(source)
	r.Run("rm", "team/a/go.mod").Fails("Permission denied")
	r.Run("cat", "team/a/deep/x.token").Fails("Permission denied")
	r.Guardian("why", "team/a/go.mod").OK().Says(".guardian.toml:1")
	r.Run("rm", "b/go.mod", "b/x.token").OK()
}
