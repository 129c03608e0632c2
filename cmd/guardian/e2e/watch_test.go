//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// watchView is a running `guardian watch`.
type watchView struct {
	*rig.Process
	r    *rig.Rig
	seen int
}

func startWatch(r *rig.Rig) *watchView {
	v := &watchView{Process: r.Env("TERM=xterm", "NO_COLOR=1").AsPerson().Start(rig.Binary(r.T), "watch"), r: r}
	v.shows("[Timeline]")
	return v
}

// shows waits for texts to be drawn after the latest key.
func (v *watchView) shows(texts ...string) {
	v.r.T.Helper()
	for _, text := range texts {
		v.r.Eventually("watch shows "+text, func() bool { return strings.Contains(v.Output()[v.seen:], text) })
	}
}

func (v *watchView) press(keys string) {
	v.seen = len(v.Output())
	v.Type(keys)
}

// act waits as a person would, since watch ignores a key that comes as the screen changes.
func (v *watchView) act(key string) {
	time.Sleep(time.Second)
	v.press(key)
}

func TestWatchAnswersUndoesAndRestores(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, rig.Numbered("src/%d.txt", 8))
	r.Write(source, map[string]string{"evil\x1b]0;pwned\a": "a line \x1b[2J\n"})
	before := rig.Snapshot(t, source)
	r.Mount(source, "", "--max-files", "3", "--hold-timeout", "5m")
	r = r.In(source)
	v := startWatch(r)

	rm := r.Start("rm", "-r", "src")
	v.shows("HELD", "left", "rm -r src", "~/work", "4 files")
	v.act("d")
	rm.Wait().Fails()
	v.shows("Denied")
	before.Equal(t, rig.Snapshot(t, source))

	rm = r.Start("rm", "-rf", "src")
	v.shows("left  rm -rf src")
	v.act("c")
	rm.Wait().OK()
	v.shows("Confirmed", "confirmed -8")
	v.act("u")
	v.shows("Undid")
	before.Equal(t, rig.Snapshot(t, source))

	r.Sh("rm evil*").OK()
	v.press("/EVIL\r")
	v.shows(`-a line \x1b[2J`)
	v.act("r")
	v.shows("kept by", "mode 0644")
	v.act("r")
	v.shows(`Restored evil\x1b]0;pwned\a`)
	before.Equal(t, rig.Snapshot(t, source))

	v.press("q")
	output := v.Wait().OK().Omits("\x1b]0;", "\x1b[2J").Says("\x1b[?1049l").Output()
	if style := regexp.MustCompile("\x1b\\[[1-9][0-9;]*m").FindString(output); style != "" {
		t.Errorf("it wrote %q in spite of NO_COLOR", style)
	}
}

func TestWatchDoesNotLetAnAgentConfirm(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, rig.Numbered("src/%d.txt", 8))
	r.Mount(source, "", "--max-files", "3", "--hold-timeout", "5m")
	rm := r.In(source).Start("rm", "-r", "src")
	v := &watchView{Process: r.Env("TERM=xterm").AsPerson().AsAgent().Start(rig.Binary(t), "watch"), r: r}
	v.shows("HELD")
	v.act("c")
	v.shows("claude")
	if !rm.Running() {
		t.Fatal("the delete went on")
	}
	v.act("d")
	rm.Wait().Fails()
}

func TestWatchNamesAHoldsFolderThroughTheMount(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source, point := r.Dir("work"), r.Dir("guarded")
	r.Write(source, rig.Numbered("src/%d.txt", 8))
	r.Mount(source, point, "--max-files", "3", "--hold-timeout", "5m")
	rm := r.In(point).Start("rm", "-r", "src")
	v := startWatch(r)
	v.shows("HELD", "In    ~/guarded")
	v.act("d")
	rm.Wait().Fails()
}

func TestWatchNeedsATerminalAndGivesItBack(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Guardian("watch").Fails("needs a full terminal", "guardian log")
	r.Env("TERM=xterm").AsPerson().Guardian("watch", "-C", r.Path("missing")).Fails("missing").Omits("\x1b[?1049h")
	v := startWatch(r)
	v.shows("No operations yet")
	v.Signal(syscall.SIGTERM)
	v.Wait().Says("\x1b[?25h\x1b[?1049l")
}

func TestWatchDoesNotSayAllIsBackAfterACrash(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, rig.Numbered("src/%d.txt", 8), "--max-files", "3", "--hold-timeout", "5m")
	r.Start("rm", "-r", "src")
	v := startWatch(r.In(r.Home))
	v.shows("HELD")
	m.Kill()
	v.shows("its mount died")
	v.act("d")
	v.shows("Denied. Its mount died")
}

func TestWatchSaysThatConfirmedSettingsApplyAtOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Mount(source, "")
	r.Sh("mkdir -p .config/guardian; echo 'max_files = 500' > .config/guardian/config.toml").OK()
	r = r.In(source)
	r.Sh("touch a").OK()
	heldSettings(r)
	v := startWatch(r)
	v.shows("HELD  changed", "Once confirmed, the mount goes by the new settings.")
	v.act("c")
	v.shows("Confirmed. The mount now goes by the new settings.")
	r.Guardian("status").OK().Says("past 500 files").Omits("HELD")
	v.press("q")
	v.Wait().OK()
}
