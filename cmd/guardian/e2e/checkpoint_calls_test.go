package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// toolCall is one call of a tool by Claude Code, with the ids that tell it from those beside it.
type toolCall struct {
	hookProject
	session, id, tool string
	input             map[string]any
}

func (p hookProject) shell(session, id, line string) toolCall {
	return toolCall{p, session, id, "Bash", hookCommand(line)}
}

func (c toolCall) payload(event string) string {
	payload, _ := json.Marshal(map[string]any{
		"session_id": c.session, "tool_use_id": c.id, "cwd": c.dir, "permission_mode": "bypassPermissions",
		"hook_event_name": event, "tool_name": c.tool, "tool_input": c.input,
	})
	return string(payload)
}

func (c toolCall) begin() toolCall {
	c.T.Helper()
	c.passes(c.send(c.payload("PreToolUse")))
	return c
}

func (c toolCall) end() *rig.Result {
	return c.In(c.Home).AsAgent().Stdin(c.payload("PostToolUse")).Guardian("hook").OK()
}

func (p hookProject) event(session, name string) {
	p.T.Helper()
	p.passes(p.send(fmt.Sprintf(`{"session_id":%q,"cwd":%q,"hook_event_name":%q}`, session, p.dir, name)))
}

// wantHistory takes, for each operation, oldest first, its command and the paths that it changed.
func (p hookProject) wantHistory(want ...string) {
	p.T.Helper()
	var operations []struct {
		Command string
		Paths   []string
	}
	p.Guardian("log", "--json").OK().JSON(&operations)
	var got []string
	for _, op := range slices.Backward(operations) {
		got = append(got, op.Command+": "+strings.Join(slices.Sorted(slices.Values(op.Paths)), " "))
	}
	if !slices.Equal(got, want) {
		p.T.Fatalf("the history is\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

type guardedProject struct {
	Workspace, Reason string
	GuardedBy         string `json:"guarded_by"`
	Baseline          struct {
		Complete  bool
		DiskBytes int64                           `json:"disk_bytes"`
		LeftOut   []struct{ Path, Reason string } `json:"left_out"`
	}
}

func (p hookProject) guarding() guardedProject {
	p.T.Helper()
	var status struct{ Projects []guardedProject }
	p.Guardian("status", "--json").OK().JSON(&status)
	i := slices.IndexFunc(status.Projects, func(project guardedProject) bool { return project.Workspace == p.dir })
	if i < 0 {
		p.T.Fatalf("status lists %+v", status.Projects)
	}
	return status.Projects[i]
}

// This test needs no shell, so that it runs on Windows too.
func TestCheckpointsUndoACallOnEverySystem(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.event("s", "SessionStart")
	p.Eventually("the baseline is made", func() bool { return p.guarding().Baseline.Complete })
	original := rig.Snapshot(t, p.dir).Timeless()

	call := p.shell("s", "1", "make clean").begin()
	p.Write(p.dir, map[string]string{"notes.md": "DRAFT\n", "made/new.txt": "new"})
	for _, name := range []string{"src/a.go", "src"} {
		mustSucceed(t, os.Remove(filepath.Join(p.dir, name)))
	}
	p.passes(call.end())
	p.wantHistory("make clean: made notes.md src")

	p.Guardian("undo").OK()
	original.Equal(t, rig.Snapshot(t, p.dir).Timeless())
}
