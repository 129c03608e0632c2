package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// On Windows the links in these tests are junctions, as npm and pnpm make them.

func TestTheScreenJudgesWhatALinkedFolderLeadsTo(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Write(p.dir, map[string]string{"package.json": "{}", "node_modules/plain/src/a.js": "a"})
	p.Write(p.Home, map[string]string{"library/src/b.js": "the only copy", ".ssh/id_ed25519": "key"})
	p.LinkFolder(p.Path("library"), filepath.Join(p.dir, "node_modules", "linked"))
	p.LinkFolder(p.Path(".ssh"), filepath.Join(p.dir, "keys"))
	p.passes(p.before("Bash", hookCommand("rm -rf node_modules/plain/src")))
	p.before("Bash", hookCommand("rm -rf node_modules/linked/src")).Says(`"deny"`)
	p.before("Read", hookFile("keys/id_ed25519")).Says(`"deny"`)
}

func TestAProjectIsGuardedThroughALinkToIt(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.LinkFolder(p.dir, p.Path("shortcut"))
	linked := hookProject{p.In(p.Path("shortcut")), p.Path("shortcut")}
	linked.use("Write", hookFile("notes.md"), "echo lost > notes.md")
	p.Guardian("undo").OK()
	if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
		t.Errorf("undo left %q", got)
	}
}

func TestDeleteRestoreAndPurgeNeverFollowALinkedFolder(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Configure("confirm_by = 'anyone'\n")
	p.Write(p.Home, map[string]string{"elsewhere/b.go": "the only copy"})
	elsewhere, link := rig.Snapshot(t, p.Path("elsewhere")), filepath.Join(p.dir, "src", "link")
	p.LinkFolder(p.Path("elsewhere"), link)

	p.Guardian("rm", "src").OK()
	p.Guardian("trash", "restore", "src").OK()
	if _, err := os.Readlink(link); err != nil {
		t.Errorf("the link did not come back: %v", err)
	}

	// A link now stands where the kept file's folder was.
	p.Guardian("rm", "src/a.go").OK()
	p.Guardian("rm", "src").OK()
	p.LinkFolder(p.Path("elsewhere"), filepath.Join(p.dir, "src"))
	for _, item := range p.trash() {
		p.Guardian("trash", "restore", item.ID).Fails()
	}
	p.Guardian("trash", "purge", "--older-than", "0s", "--yes").OK()
	elsewhere.Equal(t, rig.Snapshot(t, p.Path("elsewhere")))
}

func TestACheckpointNeverFollowsALinkedFolder(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Write(p.Home, map[string]string{"elsewhere/b.go": "old"})
	p.LinkFolder(p.Path("elsewhere"), filepath.Join(p.dir, "link"))
	p.Guardian("checkpoint").OK()
	p.Sh("echo new > ~/elsewhere/b.go; echo made > ~/elsewhere/c.go; echo lost > notes.md").OK()
	elsewhere := rig.Snapshot(t, p.Path("elsewhere"))
	p.Guardian("checkpoint").OK()
	if kept := p.trash(); len(kept) != 1 || kept[0].Path != "notes.md" {
		t.Errorf("kept %v", kept)
	}
	p.Guardian("undo", "--since", "1h").OK()
	elsewhere.Equal(t, rig.Snapshot(t, p.Path("elsewhere")))
}

func TestUndoMakesADeletedLinkToAFolderAgain(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	link := filepath.Join(p.dir, "link")
	p.LinkFolder(filepath.Join(p.dir, "src"), link)
	p.Guardian("checkpoint").OK()
	if err := os.Remove(link); err != nil {
		t.Fatal(err)
	}
	p.Guardian("checkpoint").OK()
	p.Guardian("undo", "--since", "1h").OK()
	if _, err := os.Readlink(link); err != nil || p.Read(link, "a.go") != "package a\n" {
		t.Errorf("the link did not come back: %v", err)
	}
}
