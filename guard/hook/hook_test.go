package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
)

func useScratchHome(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		t.Setenv(name, home)
	}
	runtime, _ := config.RuntimePath()
	t.Cleanup(func() { _ = os.RemoveAll(runtime) })
}

func TestACallThatCannotBeScreenedNeedsAPerson(t *testing.T) {
	for cause, judge := range map[string]func() judgement{
		"internal error": func() judgement { panic("a bug") },
		"longer than":    func() judgement { time.Sleep(time.Hour); return judgement{} },
	} {
		useScratchHome(t)
		synctest.Test(t, func(t *testing.T) {
			c, _ := decode(Sample(Codex, t.TempDir(), "make"))
			a := c.decide(c.withinScreenLimit(judge))
			log, _ := os.ReadFile(LogPath())
			if a.stance != deny || !strings.Contains(a.text, cause) || !strings.Contains(a.text, "guardian confirm") ||
				!strings.Contains(string(log), cause) {
				t.Errorf("answer %+v; log %s", a, log)
			}
			time.Sleep(time.Hour)
		})
	}
}

type silence struct{}

func (silence) Read([]byte) (int, error) {
	time.Sleep(time.Hour)
	return 0, os.ErrClosed
}

func TestInputThatNeverEndsPasses(t *testing.T) {
	useScratchHome(t)
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		if reply := Answer(silence{}); reply != (Reply{}) || time.Since(start) != inputLimit {
			t.Errorf("%v after %v", reply, time.Since(start))
		}
		time.Sleep(time.Hour)
	})
}

func TestAHugeCommandIsNotPassedUnseen(t *testing.T) {
	useScratchHome(t)
	if reply := Answer(strings.NewReader(Sample(Codex, t.TempDir(), strings.Repeat("true; ", 2<<20)))); !reply.Denies(Codex) || len(reply.Stdout) > 2000 {
		t.Errorf("%.500v", reply)
	}
}

func TestASessionThatKeptNothingLeavesNothing(t *testing.T) {
	useScratchHome(t)
	before := Sample(Claude, t.TempDir(), "make")
	for _, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PreToolUse", "SessionEnd"} {
		Answer(strings.NewReader(strings.Replace(before, "PreToolUse", event, 1)))
	}
	runtime, _ := config.RuntimePath()
	if left, _ := filepath.Glob(filepath.Join(runtime, "*", "*")); len(left) != 1 || filepath.Base(filepath.Dir(left[0])) != "known" {
		t.Errorf("%s are left, and not only the record of the project's secrets", left)
	}
}
