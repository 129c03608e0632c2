package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// failsWhileOpen requires that a command changes nothing and names the file while that is open, and works afterwards.
func (p hookProject) failsWhileOpen(file string, args ...string) {
	p.T.Helper()
	before := rig.Snapshot(p.T, p.dir)
	open, err := os.Open(filepath.Join(p.dir, file)) // Go does not share the right to delete.
	if err != nil {
		p.T.Fatal(err)
	}
	defer open.Close()
	p.Guardian(args...).Fails(file + ": another program has it open")
	before.Equal(p.T, rig.Snapshot(p.T, p.dir))
	open.Close()
	p.Guardian(args...).OK()
}

func TestUndoIsAllOrNothingWhileAFileIsOpen(t *testing.T) {
	t.Parallel()
	for _, open := range []string{"a.txt", "src/z.txt"} {
		p := newHookProject(t)
		original := rig.Snapshot(t, p.dir)
		const script = "echo a > a.txt; echo lost > notes.md; rm src/a.go; echo z > src/z.txt"
		p.use("Bash", hookCommand(script), script)
		p.failsWhileOpen(open, "undo")
		original.Equal(t, rig.Snapshot(t, p.dir))
	}
}

func TestRestoreLeavesAFileThatIsOpen(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.use("Write", hookFile("notes.md"), "echo new > saved; mv saved notes.md")
	p.failsWhileOpen("notes.md", "trash", "restore", "notes.md")
	if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
		t.Errorf("restored %q", got)
	}
}
