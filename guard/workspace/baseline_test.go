//go:build unix

package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// projectInNewHome returns a folder that does not exist yet.
func projectInNewHome(t *testing.T) string {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		t.Setenv(name, home)
	}
	runtime, _ := config.RuntimePath()
	t.Cleanup(func() { _ = os.RemoveAll(runtime) })
	return filepath.Join(home, "project")
}

func TestACheckpointChargesACallThatBeganWhileItWaited(t *testing.T) {
	dir := projectInNewHome(t)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	w := workspace.Unmounted(dir)
	defer func() { _ = w.Close() }()
	if _, err := w.MakeBaseline(t.Context()); err != nil {
		t.Fatal(err)
	}
	waiting := w.CheckpointOptions()
	call := sessions.NewRun(trash.Info{Call: "call", Run: "run"})
	if err := checkpoint.NewPlan(dir).Begin(t.Context(), &call, screen.Changes{}); err != nil {
		t.Fatal(err)
	}
	if owner := waiting.Charge("file"); owner.Call != "call" {
		t.Errorf("a change is charged to %+v", owner)
	}
}

func TestAProjectWithTooManyFilesIsNotCoveredAndSaysSoOnce(t *testing.T) {
	dir := projectInNewHome(t)
	for i := range 20 {
		if err := os.MkdirAll(filepath.Join(dir, "src", fmt.Sprint(i)), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	begin := func() (isCovered bool, warning string) {
		plan := checkpoint.NewPlan(dir)
		if err := plan.Begin(t.Context(), &sessions.Call{}, screen.Changes{}); err != nil {
			t.Fatal(err)
		}
		return plan.Covers(filepath.Join(dir, "src")), plan.Warning()
	}

	workspace.LimitBaselineFiles(t, 10)
	if isCovered, warning := begin(); isCovered || !strings.Contains(warning, "more than 10 files and folders: mount it") {
		t.Errorf("the first call: covered %v, warning %q", isCovered, warning)
	}
	if isCovered, warning := begin(); isCovered || warning != "" {
		t.Errorf("the second call: covered %v, warning %q", isCovered, warning)
	}
	if _, err := checkpoint.Require(t.Context(), dir); err == nil {
		t.Error("a baseline could be required")
	}
	workspace.LimitBaselineFiles(t, 30)
	if isCovered, _ := begin(); !isCovered {
		t.Error("within the limit, it is not covered")
	}
}
