package e2e

import (
	"strings"
	"testing"
)

func TestAPackThatWasSpoiltDoesNotExpire(t *testing.T) {
	s := &classScene{hookProject: newHookProject(t)}
	s.Sh("git gc -q; echo loose > loose; git add loose; git commit -qm loose").OK()
	s.run("find . -type f -path '*/objects/*' ! -path '*/info/*' -exec sed -i 1s/^/spoilt/ {} +")
	id := s.latestOperation()
	s.passWeek()
	s.Guardian("undo", id).OK()
	s.Sh("git fsck --full; git show HEAD:loose").OK().Says("loose")
}

func (s *classScene) latestOperation() string {
	var operations []struct{ ID string }
	s.Guardian("log", "--json").OK().JSON(&operations)
	return operations[0].ID
}

func TestABaselineLosesAndHidesNothingUnderAMount(t *testing.T) {
	s := &classScene{hookProject: newHookProject(t)}
	s.Configure(`confirm_by = "anyone"`)
	s.run("echo by the agent > work; echo hunter2 > secret")
	s.Sh("echo by the person > work").OK()
	s.mountAgain()
	s.run("echo in the mount > work", "rm secret")
	s.wantKept("precious", "by the agent", "by the person", "hunter2")

	s.Guardian("trash", "purge", "--path", "secret", "--yes").OK()
	s.In(s.Home).Guardian("unmount", s.mount.Point).OK()
	if found := s.In(s.Home).Sh("grep -rlx hunter2 . || true").OK().Stdout; strings.TrimSpace(found) != "" {
		t.Fatalf("the purged content is still in %s", found)
	}
}
