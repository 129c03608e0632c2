//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/guard/config"
)

// mountWith mounts a new source that holds files, and returns a rig inside the mount.
func mountWith(t *testing.T, files map[string]string, flags ...string) (*rig.Rig, *rig.Mount) {
	t.Helper()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, files)
	m := r.Mount(source, r.Path("guarded"), flags...)
	return r.In(m.Point), m
}

func TestMountSaysWhatIsGuarded(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"a": "1"}, "--max-files", "7", "--max-bytes", "1234567", "--hold-timeout", "9s")
	m.Started.Says("~/work at ~/guarded", "over 7 files or 1.2 MB waits 9s", "guardian status").Omits("warning")
	if got := r.Read(m.Point, "a"); got != "1" {
		t.Errorf("a = %q", got)
	}
	m.Unmount()
	if rig.Mounted(m.Point) {
		t.Error("still mounted")
	}
	r.Eventually("the daemon to exit", func() bool { return !m.Daemon.Alive() })
}

func TestMountInPlace(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("my work, too")
	r.Write(source, map[string]string{"notes.md": "precious", "d/e": "deep"})
	before := rig.Snapshot(t, source)
	m := r.Mount(source, "")
	r.In(source).Sh("rm -r notes.md d && test ! -e notes.md").OK()
	r.In(source).Guardian("trash", "restore", "notes.md").OK()
	m.Unmount()
	r.In(source).Guardian("trash", "restore", "d").OK()
	before.Equal(t, rig.Snapshot(t, source))
}

func TestMountInPlaceNamesWhoStaysBeneathIt(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	r := rig.New(t)
	r.Mount(r.Dir("empty"), "").Started.Omits("warning")
	inside := r.In(r.Dir("work"))
	sleeper := inside.Start("sleep", "60")
	inside.Sh("guardian mount . && true").OK().Says("NOT guarded", "the bash that ran", fmt.Sprintf("sleep (process %d)", sleeper.PID))
}

func TestStatusWarnsWhoIsNotGuarded(t *testing.T) {
	rig.NeedLinux(t, "the source as its point")
	t.Parallel()
	rig.NeedFUSE(t)
	r := rig.New(t)
	inside := r.In(r.Dir("work"))
	inside.Sh("guardian mount . >/dev/null 2>&1; guardian status; true").OK().Says("this shell", "NOT guarded").Omits("the bash")
	inside.Sh("guardian status; true").OK().Omits("warning")

	r.In(r.Mount(r.Dir("source"), r.Path("guarded")).Source).Guardian("status").OK().Says("NOT guarded. Work in ~/guarded")
	r.In(r.Path("guarded")).Guardian("status").OK().Omits("warning")

	if runtime.GOOS == "linux" {
		sleeper := r.In(r.Dir("other")).Start("sleep", "60")
		r.In(r.Mount(r.Path("other"), "").Point).Guardian("status").OK().Says(fmt.Sprintf("sleep (process %d)", sleeper.PID)).Omits("this shell")
	}
}

func TestMountInForegroundEndsOnInterrupt(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	r := rig.New(t)
	point := r.Path("new/point")
	mount := r.Start("guardian", "mount", "--foreground", r.Dir("work"), point)
	r.Eventually("the mount", func() bool { return strings.Contains(mount.Output(), "this terminal") })
	r.In(point).Sh("echo a > f; echo b > f").OK()
	mount.Signal(syscall.SIGINT)
	mount.Wait().OK()
	if rig.Mounted(point) || r.Read(r.Path("work/f")) != "b\n" {
		t.Error("still mounted, or the file was not written")
	}
}

func TestMountRefusesBadInput(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"sub/": ""})
	r = r.In(r.Home)
	r.Write(r.Home, map[string]string{"other/a": "1", "full/a": "1", "file": "1", "bad/.guardian.toml": "protekt = []\n"})
	mustSucceed(t, os.Symlink("other", r.Path("alias")))
	before := rig.Snapshot(t, r.Home, "guarded")
	for want, args := range map[string][]string{
		"does not exist":                         {"missing", "new"},
		"holds it":                               {"file", "new"},
		"is not empty":                           {"other", "full"},
		"is not a folder":                        {"other", "file"},
		"inside the source":                      {"other", "alias/inner"},
		"~/work is already mounted at ~/guarded": {"work", "new"},
		"already guarded":                        {"guarded/sub", "new"},
		"another mount point":                    {"other", m.Point},
		"protekt":                                {"bad", "new"},
		"max-files":                              {"other", "new", "--max-files", "lots"},
		"confirm-by":                             {"other", "new", "--confirm-by", "nobody"},
		"argument is empty":                      {"", "new"},
	} {
		r.Guardian(append([]string{"mount"}, args...)...).Fails(want)
	}
	r.Env("GUARDIAN_MAX_BYTES=huge").Guardian("mount", "other", "new").Fails("GUARDIAN_MAX_BYTES")
	r.Guardian("unmount", "other").Fails("~/other is not mounted", "~/guarded")
	before.Equal(t, rig.Snapshot(t, r.Home, "guarded"))
}

func TestMountClearsWhatACrashLeft(t *testing.T) {
	t.Parallel()
	for name, point := range map[string]string{"beside": "guarded", "in place": "work"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			source, point := r.Dir("work"), r.Path(point)
			r.Write(source, map[string]string{"a": "1", "b": "2"})
			crashing := r.Mount(source, point)
			r.In(point).Sh("ls -l; rm a").OK()
			crashing.Kill()

			crashing = r.Mount(source, point)
			r.In(point).Guardian("trash", "restore", "a").OK()
			r.In(point).Sh("cat a b").OK().Says("12")
			crashing.Kill()
			crashing.Unmount()
			if rig.Mounted(point) {
				t.Error("unmount left the dead mount")
			}
		})
	}
}

func TestMountSaysWhatItDidAboutADeadDaemonsHold(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, rig.Numbered("src/%d.txt", 8), "--max-files", "3", "--hold-timeout", "5m")
	rm := r.Start("rm", "-r", "src")
	r = r.In(r.Home)
	r.Eventually("the hold", func() bool { return len(historyHeld(r)) == 1 })
	m.Kill()
	rm.Wait()
	m = r.Mount(m.Source, m.Point)
	m.Started.Says("`rm -r src`: its mount died while it waited")
	m.Unmount()
	r.Mount(m.Source, m.Point).Started.Omits("died")
}

func TestUnmountOfABusyMount(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, nil)
	user := r.StartSh("exec 3>f; echo kept >&3; echo ready; sleep 60")
	r.Eventually("the writer", func() bool { return user.Output() != "" })
	outside := r.In(r.Home)
	outside.Guardian("unmount").Fails("in use", "--force", fmt.Sprintf("(process %d)", user.PID))
	outside.Guardian("unmount", "--force", m.Source).OK()
	r.Eventually("the daemon to exit", func() bool { return !m.Daemon.Alive() })
	if rig.Mounted(m.Point) || r.Read(m.Source, "f") != "kept\n" {
		t.Error("still mounted, or the write was lost")
	}
}

func TestMountWarnsOfWaysBackToTheSource(t *testing.T) {
	t.Parallel()
	rig.Need(t, "git")
	r := rig.New(t)
	source := r.Dir("work")
	r.In(source).Sh(`set -e
		git init -q; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m one
		git worktree add -q trees/a
		mkdir -p .venv/bin; : > .venv/pyvenv.cfg; echo "VIRTUAL_ENV=$PWD/.venv" > .venv/bin/activate
		ln -s "$PWD/trees" back`).OK()
	r.Mount(source, r.Path("guarded")).Started.
		Says("git worktree trees/a", "virtual environment .venv", "mount in place").
		Omits("back")
}

func TestMountHidesAStoreInsideItsSource(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.Write(source, map[string]string{"a": "1", "state/": ""})
	m := r.Env("GUARDIAN_TRASH_DIR="+filepath.Join(source, "state", "trash")).Mount(source, r.Path("guarded"))
	r.In(m.Point).Sh("rm a; ! mv state moved; rm -rf ./* 2>/dev/null; find . -type f").OK().Omits("journal")
	r.In(m.Point).Guardian("trash", "restore", "a").OK()
	if got := r.Read(source, "a"); got != "1" {
		t.Errorf("a = %q", got)
	}
}

func TestStatusNoticesAMountOfAnotherVersion(t *testing.T) {
	t.Parallel()
	r, _ := mountWith(t, nil)
	r.Guardian("status").OK().Omits("another version")
	// The daemon's lock is on the file, so the entry is changed in place.
	r.Env("RUNTIME=" + config.RuntimePathOf(r.Home)).Sh(`entry=$(echo "$RUNTIME"/*.mount)
		printf X | dd of="$entry" bs=1 seek=$(tr '\0' '\n' < "$entry" | head -n 6 | wc -c) conv=notrunc`).OK()
	r.Guardian("status").OK().Says("another version")
}
