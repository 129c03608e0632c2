package hook

import (
	"errors"
	"os"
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
			a := c.decide(judge)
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

func TestACallThatKeptNothingLeavesNothing(t *testing.T) {
	useScratchHome(t)
	before := Sample(Claude, t.TempDir(), "make")
	for _, payload := range []string{before, strings.Replace(before, "PreToolUse", "PostToolUse", 1)} {
		Answer(strings.NewReader(payload))
	}
	if runtime, _ := config.RuntimePath(); !errors.Is(os.Remove(runtime), os.ErrNotExist) {
		t.Errorf("%s was made", runtime)
	}
}
