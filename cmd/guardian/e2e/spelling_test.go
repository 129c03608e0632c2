package e2e

import (
	"path/filepath"
	"runtime"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestUndoTakesBackARenameOfCaseAlone(t *testing.T) {
	t.Parallel()
	probe := newHookProject(t)
	probe.Sh("mv notes.md NOTES.md").OK()
	if renamed, _ := filepath.Glob(filepath.Join(probe.dir, "NOTES.*")); renamed == nil {
		rig.Missing(t, "a rename that changes only case, which Wine ignores")
	}
	for _, script := range []string{"mv notes.md NOTES.md", "mv src SRC", "mv notes.md NOTES.md; echo lost > NOTES.md"} {
		newHookProject(t).undoes("Bash", hookCommand(script), script)
	}
}

func TestUndoTakesBackAFileThatWasMadeAgainInAnotherCase(t *testing.T) {
	t.Parallel()
	const script = "rm notes.md; echo new > NOTES.md"
	newHookProject(t).undoes("Bash", hookCommand(script), script)
}

func TestAProjectIsFoundInAnotherSpelling(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	other := p.Path("PROJECT")
	if runtime.GOOS == "linux" { // There it takes a link to give a folder a second name.
		p.LinkFolder(p.dir, other)
	}
	hookProject{p.In(other), other}.use("Write", hookFile("notes.md"), "echo lost > notes.md")
	p.In(p.Home).Guardian("-C", other, "log").OK().Says("notes.md")
	p.Guardian("undo").OK()
	if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
		t.Errorf("undo left %q", got)
	}
}
