//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestUsageExitStatuses(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for line, want := range map[string]int{
		"": 0, "--version": 0, "help trash restore": 0, "status": 0, "completion bash": 0,
		"undo": 1, "confirm nothing1": 1, "unmount": 1,
		"nonsense": 2, "help nonsense": 2, "trash nonsense": 2, "completion nonsense": 2, "status --nonsense": 2,
		"mount": 2, "mount . --max-files none": 2, "mount . --at-login --foreground": 2,
	} {
		if result := r.Guardian(strings.Fields(line)...); result.Status != want || (result.Stderr == "") != (want == 0) {
			t.Errorf("want status %d: %s", want, result)
		}
	}
	r.Guardian("--version").Says("guardian version ", "(go1.")
}

func TestUsageRefusesAnUnsetVariable(t *testing.T) {
	t.Parallel()
	r, _ := mcpProject(t, map[string]string{".env": "A=b", "a": "a"})
	r.Guardian("rm", "a").OK()
	for _, line := range []string{`allow "$UNSET"`, `-C "$UNSET" trash purge --older-than 0 --yes`, `trash restore a --to "$UNSET"`, `unmount "$UNSET"`} {
		if result := r.AsPerson().Sh("guardian " + line).Says("is empty"); result.Status != 2 {
			t.Errorf("want status 2: %s", result)
		}
	}
	mcpWantKept(r, 1)
	r.Guardian("check", "--", "git", "commit", "-m", "").OK()
}

func TestUsageCompletesIDsAndHonoursNoColor(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, rig.Numbered("src/%d.txt", 200))
	r = r.In(source)
	r.Guardian("rm", "src/1.txt").OK()
	r.AsAgent().Guardian("rm", "-r", "src").Fails("guardian confirm")
	var items []struct{ ID, Operation string }
	var status struct{ Held []struct{ ID string } }
	r.Guardian("trash", "list", "--json").OK().JSON(&items)
	r.Guardian("status", "--json").OK().JSON(&status)
	for line, id := range map[string]string{
		"undo": items[0].Operation, "diff": items[0].Operation, "confirm": status.Held[0].ID, "deny": status.Held[0].ID,
		"trash show": items[0].ID, "trash restore": items[0].ID, "trash purge": items[0].ID,
	} {
		r.Guardian(append(strings.Fields("__complete "+line), "")...).OK().Says(id + "\t")
	}

	person := r.Env("TERM=xterm").AsPerson()
	for _, line := range []string{"status", "log", "diff", "trash list"} {
		person.Guardian(strings.Fields(line)...).OK().Says("\x1b[")
		person.Env("NO_COLOR=1").Guardian(strings.Fields(line)...).OK().Omits("\x1b")
		r.Env("TERM=xterm").Guardian(strings.Fields(line)...).OK().Omits("\x1b")
	}
}
