package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// startClient plays a client that stays up and keeps no transcript. It sends the event before a call, and then
// runs a script, in which `await NAME` waits for a line in ~/NAME without starting a process.
func (c toolCall) startClient(script string) {
	var disk unix.Statfs_t
	if unix.Statfs(c.dir, &disk) == nil && disk.Type == unix.TMPFS_MAGIC {
		c.T.Skip("a tmpfs gets no watcher")
	}
	c.Write(c.Home, map[string]string{"before.json": c.payload("PreToolUse")})
	c.Sh("mkfifo ~/approved ~/never").OK()
	c.Named("codex").StartSh(`await() { read <> ~/$1; }; guardian hook < ~/before.json; ` + script + `; await never`)
}

func (p hookProject) approve() { p.Sh("echo > ~/approved").OK() }

// awaitRecorded waits for the watcher. Any command of guardian's would take the checkpoint itself.
func (p hookProject) awaitRecorded(text string) {
	p.Eventually("a journal has "+text, func() bool {
		journals, _ := filepath.Glob(p.Path(".local/share/guardian/stores/*/ops/*/journal"))
		return slices.ContainsFunc(journals, func(journal string) bool {
			content, _ := os.ReadFile(journal)
			return strings.Contains(string(content), text) && strings.Contains(string(content), "\nend\t")
		})
	})
}

func TestWhatAPersonDoesAfterAnInterruptedCallIsTheirs(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Write(p.dir, map[string]string{"wiped": "1", "unwanted": "2"})
	p.shell("s", "1", "make clean").startClient(`sh -c 'rm wiped; echo agent >> notes.md'`)
	p.awaitRecorded("path=wiped")
	p.Sh("rm unwanted; echo mine >> src/a.go").OK()
	p.event("s", "UserPromptSubmit")

	p.Guardian("undo").OK().Says("make clean")
	p.wantText("wiped", "1")
	p.wantText("notes.md", "draft\n")
	p.wantText("src/a.go", "package a\nmine\n")
	if p.exists("unwanted") {
		t.Error("undo took back the person's delete")
	}
}

func TestACallThatWaitedForApprovalStillGetsItsChanges(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	// The client's own write shows when the watcher has taken the waiting call for declined.
	p.shell("s", "1", "make clean").startClient(`echo > waiting; await approved; sh -c 'rm notes.md; sleep 1.5'`)
	p.awaitRecorded("path=waiting")
	p.approve()
	p.awaitRecorded("path=notes.md")

	p.wantHistory("make clean: waiting", "make clean: notes.md")
}
