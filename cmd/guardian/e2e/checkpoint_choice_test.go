//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func (p hookProject) wantText(name, want string) {
	p.T.Helper()
	if got := p.Read(p.dir, name); got != want {
		p.T.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestUndoStopsOnceAtADeleteOfDependencies(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"rm -rf node_modules", "rm -rf node_modules/a", "rm -rf node_modules && mkdir -p node_modules/b"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newHookProject(t)
			p.Sh("echo {} > package.json; mkdir -p node_modules/a; echo x > node_modules/a/index.js").OK()
			p.passes(p.call("echo good >> notes.md"))
			p.passes(p.call(line))
			p.Guardian("undo", "--dry-run").Fails("nothing was kept")
			p.Guardian("undo").Fails("nothing was kept")
			p.wantText("notes.md", "draft\ngood\n")
			p.Guardian("undo").OK().Says("Passed over")
			p.wantText("notes.md", "draft\n")
		})
	}
}

func TestUndoNamesAPromptThatItPassesOver(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.event("s", "UserPromptSubmit")
	p.passes(p.call("echo good >> notes.md"))
	p.passes(p.call("mkdir __pycache__"))
	p.Guardian("undo", "--prompt", "--dry-run").OK().Omits("Passed over")
	p.event("s", "UserPromptSubmit")
	p.passes(p.call("mkdir node_modules"))
	p.Guardian("undo", "--prompt").OK().Says("Passed over", "mkdir node_modules")
}

func TestATimeLeavesOlderChangesThatWereFoundLater(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.passes(p.call("echo first > first"))
	p.Sh("echo older >> notes.md; rm src/a.go; mkdir new; echo older > new/older; sleep 1.1").OK()
	since := time.Now().Format(time.DateTime)
	p.Sh("echo newer >> first; echo newer > new/newer").OK()

	p.Guardian("diff", "--since", since).OK().Says("+newer").Omits("older")
	p.Guardian("trash", "restore", "notes.md", "--at", since).Fails("nothing to restore")
	p.Guardian("undo", "--since", since).OK()
	p.wantText("notes.md", "draft\nolder\n")
	p.wantText("new/older", "older\n")
	p.wantText("first", "first\n")
	if p.exists("new/newer") || p.exists("src/a.go") {
		t.Error("the undo did not give the tree of that time")
	}

	var operations []struct{ ID string }
	p.Guardian("log", "--json").OK().JSON(&operations)
	p.Guardian("undo", operations[1].ID).OK()
	p.wantText("notes.md", "draft\n")
	p.Sh("test -f src/a.go && test ! -e new").OK()
}

func TestEditsAfterAnInterruptedCallAreThePersons(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.event("s", "UserPromptSubmit")
	c := p.shell("s", "toolu_1", "echo x | tee $(echo agents | rev | rev)")
	transcript := fmt.Sprintf(`{"transcript_path":%q,`, p.Path("transcript.jsonl"))
	p.passes(p.send(strings.Replace(c.payload("PreToolUse"), "{", transcript, 1)))
	c.run()
	result := `{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"tool_use_id":"toolu_1"}]},"timestamp":%q}` + "\n"
	p.Write(p.Path("."), map[string]string{"transcript.jsonl": fmt.Sprintf(result, time.Now().UTC().Format(time.RFC3339Nano))})
	p.Sh("sleep 1.1; echo mine >> notes.md; mv src lib").OK()
	p.event("s", "UserPromptSubmit")

	p.Guardian("undo", "--prompt").OK()
	p.wantText("notes.md", "draft\nmine\n")
	if p.exists("agents") || !p.exists("lib/a.go") {
		t.Error("undo did not take the call's work alone")
	}
}

func TestAFolderRemadeByACallKeepsItsHistory(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.passes(p.call("echo good >> notes.md"))
	p.call(`sh -c "$(echo "cd ..; cp -a project copy; rm -rf project; mv copy project; echo x > project/new" | rev | rev)"`)
	p.Guardian("log").OK().Says("echo good")
	p.Guardian("undo").OK()
	p.Guardian("undo").OK()
	p.wantText("notes.md", "draft\n")
}

func TestAnUnknownAgentsCommandsReachOnlyItsSession(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	c := mcpStart(p.Rig, mcpSetup{version: mcpModern})
	c.call("safe_execute", mcpObject{"command": "echo x > agents"}).ok()
	p.Guardian("rm", "notes.md").OK()
	c.call("safe_execute", mcpObject{"command": "guardian undo"}).ok()
	if p.exists("agents") || p.exists("notes.md") {
		t.Error("the agent's undo did not keep to its own work")
	}
}

func TestUndoTakesACallThatChangedOnlyFilesElsewhere(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"echo bad > ~/out/small", "mv ~/out/big ~/out/moved", "mv ~/out/big ~/out/far/"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			p := newHookProject(t)
			p.Sh("mkdir -p ~/out/big ~/out/far; echo a > ~/out/small; echo b > ~/out/big/b; truncate -s 20M ~/out/big/large").OK()
			p.passes(p.call("echo good >> notes.md"))
			p.passes(p.call(line))
			p.Guardian("log").OK().Says("~/out")
			p.Guardian("undo").OK()
			p.Sh("cd ~/out; grep -x a small && grep -x b big/b && test ! -e moved && test ! -e far/big").OK()
			p.wantText("notes.md", "draft\ngood\n")
		})
	}
}
