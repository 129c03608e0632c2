package proc

import (
	"os/exec"
	"testing"

	"github.com/guardian-fs/guardian/guard/agents"
)

// An empty environment is how macOS shows that of its own programs.
func TestAHiddenEnvironmentIsTakenFromTheParent(t *testing.T) {
	child := exec.Command("sleep", "60")
	child.Env = []string{}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	p, err := Lookup(child.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	// A parent with no ancestors, so that whatever runs the tests does not count.
	parent := &Process{ID: ID{PID: p.PPID}, Comm: "harness"}
	p.ShareParent(parent)
	t.Setenv("AI_AGENT", "1")
	if want, _ := agents.ByVariable(parent.Getenv); p.Agent() != want || want == "" {
		t.Errorf("the agent is %q, want %q", p.Agent(), want)
	}
}
