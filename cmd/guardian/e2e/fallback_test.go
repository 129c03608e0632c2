//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestMCPKeepsCopiesWhileAJobLingers(t *testing.T) {
	t.Parallel()
	rig.Need(t, "python3")
	const later = "until [ -e ../go ]; do sleep 0.05; done; rm notes.md"
	const detach = `python3 -c 'import os,sys; os.fork() or (os.setpgid(0, 0), os.execvp("env", sys.argv[1:]))' env -i PATH="$PATH" `
	for name, arguments := range map[string]mcpObject{
		"job":               {"command": "(" + later + ") >/dev/null 2>&1 &"},
		"job of a job":      {"command": "(" + later + ") >/dev/null 2>&1 &", "background": true},
		"without variables": {"command": "[ -e never ] && rm notes.md; " + detach + "sh -c '" + later + "' >/dev/null 2>&1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, dir := mcpProject(t, map[string]string{"notes.md": "draft"})
			c := mcpStart(r, mcpSetup{version: mcpModern})
			c.call("safe_execute", arguments).ok()
			if arguments["background"] == true {
				r.Eventually("the shell exits", func() bool { return strings.Contains(c.call("list_processes", nil).text(), "exitCode") })
			}
			r.Write(filepath.Dir(dir), map[string]string{"go": ""})
			r.Eventually("the job deletes the file", func() bool {
				_, err := os.Stat(filepath.Join(dir, "notes.md"))
				return err != nil
			})
			r.Guardian("trash", "restore", "notes.md").OK()
			if got := r.Read(dir, "notes.md"); got != "draft" {
				t.Errorf("restored %q", got)
			}
		})
	}
}

func TestHookKeepsCopiesForAnOrphan(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	input := hookCommand("./start.sh > notes.md")
	p.use("Bash", input, "(for i in $(seq 600); do [ -e ../go ] && break; sleep 0.05; done; echo late > notes.md) >/dev/null 2>&1 &")
	p.Write(p.Home, map[string]string{"go": ""})
	p.Eventually("the orphan writes", func() bool { return p.Read(p.dir, "notes.md") == "late\n" })
	p.Guardian("undo").OK()
	if got := p.Read(p.dir, "notes.md"); got != "draft\n" {
		t.Errorf("undo left %q", got)
	}
}

func TestMCPAsksBeforeItWouldCopyTooMuch(t *testing.T) {
	t.Parallel()
	r, dir := mcpProject(t, map[string]string{"notes.md": "draft"})
	r.Configure("max_bytes = 3\ncheckpoints = false\n")
	c := mcpStart(r, mcpSetup{version: mcpModern, answer: mcpAccept})
	c.call("safe_execute", mcpObject{"command": "echo new > notes.md"}).fails(mcpConfirm, "max_bytes")
	c.call("safe_execute", mcpObject{"command": "echo new > notes.md", "confirm": true}).ok()
	if got := r.Read(dir, "notes.md"); got != "new\n" {
		t.Errorf("the approved command left %q", got)
	}
}
