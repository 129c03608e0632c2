package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestALinkIntoTheSourceStaysInTheMount(t *testing.T) {
	t.Parallel()
	rig.Need(t, "git", "tar")
	r, m := mountWith(t, map[string]string{"data/a": "a", "data/b": "b", "data/c": "c", "data/d": "d", "data/.env": "KEY=1", "sub/x": ""})
	r.In(m.Source).Sh(`set -e
		ln -s "$PWD/data" absolute; ln -s "$PWD/data/d" file; ln -s ../../work/data sub/climbing
		ln -s work ~/alias; ln -s ~/alias/data aliased; ln -s /usr/bin elsewhere
		git init -q; git add absolute file sub aliased; git -c user.name=t -c user.email=t@example.com commit -qm links`).OK()
	before := rig.Snapshot(t, m.Source, ".git")

	r.Sh(`set -e; find -L absolute -name a -delete; rm sub/climbing/b; echo new > aliased/c; echo new > file; test -x elsewhere/env`).OK()
	if got := r.In(m.Source).Sh("cat data/*").Stdout; got != "new\nnew\n" {
		t.Errorf("the changes left %q", got)
	}
	r.Sh("rm absolute/.env").Fails("Permission denied")
	r.Guardian("undo", "--since", "1h").OK()
	before.Equal(t, rig.Snapshot(t, m.Source, ".git"))

	if got := r.Sh("git status --porcelain --untracked-files=no").OK().Stdout; got != "" {
		t.Errorf("git sees changes: %s", got)
	}
	r.Sh(`set -e; cp -a absolute copied; mkdir ~/unpacked; tar c absolute | tar x -C ~/unpacked; mv file moved; rm aliased`).OK()
	r.Guardian("trash", "restore", "aliased").OK()
	for link, want := range map[string]string{
		"work/copied": "work/data", "unpacked/absolute": "work/data", "work/moved": "work/data/d", "work/aliased": "alias/data",
	} {
		if got, err := os.Readlink(r.Path(link)); got != r.Path(want) {
			t.Errorf("%s leads to %q (%v), want %s", link, got, err, want)
		}
	}
}

func TestReadingALinkWhileOthersFollowItGivesItsText(t *testing.T) {
	rig.NeedLinux(t, "a view of its callers' system calls")
	t.Parallel()
	if scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); len(scope) > 0 && scope[0] != '0' {
		t.Skip("Yama hides the caller's system call from the daemon")
	}
	_, m := mountWith(t, map[string]string{"data/a": "a"})
	link, text := filepath.Join(m.Point, "link"), filepath.Join(m.Source, "data")
	mustSucceed(t, os.Symlink(text, link))
	var mount unix.Stat_t
	mustSucceed(t, unix.Stat(m.Point, &mount))
	t.Run("read", func(t *testing.T) {
		t.Parallel()
		for range 200 {
			var st unix.Stat_t
			mustSucceed(t, unix.Lstat(link, &st))
			if got, err := os.Readlink(link); got != text || st.Size != int64(len(text)) {
				t.Fatalf("read %q (%v), with the size %d", got, err, st.Size)
			}
		}
	})
	t.Run("follow", func(t *testing.T) {
		t.Parallel()
		for range 200 {
			var st unix.Stat_t
			if err := unix.Lstat(link+"/a", &st); st.Dev != mount.Dev {
				t.Fatalf("left the mount (%v)", err)
			}
		}
	})
}

func TestMountSeesWhatIsMountedInTheSourceLater(t *testing.T) {
	rig.NeedLinux(t, "a watch on the table of mounts")
	t.Parallel()
	rig.NeedFUSE(t)
	r := rig.New(t)
	if r.Run("unshare", "-Urm", "true").Status != 0 {
		rig.Missing(t, "user namespaces")
	}
	r.Write(r.Home, map[string]string{"work/d/the point/beneath": "", "other/above": ""})
	r.Run("unshare", "-Urm", "bash", "-c", `
		guardian mount work guarded || exit
		trap 'guardian unmount --force ~/guarded' EXIT
		shows() { until [ "$(ls 'guarded/d/the point')" = "$1" ]; do sleep 0.02; done; }
		shows beneath
		mount --bind other 'work/d/the point'; shows above
		echo x > 'guarded/d/the point/fresh'; test -e other/fresh || exit
		until umount 'work/d/the point' 2>/dev/null; do sleep 0.02; done
		shows beneath`).OK()
}

func TestPunchingASparseFileReadsNoHoles(t *testing.T) {
	rig.NeedLinux(t, "fallocate")
	t.Parallel()
	r, m := mountWith(t, map[string]string{"disk": "start"})
	r.In(m.Source).Sh("truncate -s 500G disk; echo end >> disk").OK()
	r.Sh("fallocate -p -o 0 -l 1T disk").OK()
	const ends = "head -c 5 disk; tail -c 4 disk"
	if got := r.Sh(ends).Stdout; got != strings.Repeat("\x00", 9) {
		t.Errorf("punched: %q", got)
	}
	r.Guardian("undo").OK()
	r.Sh(ends).OK().Says("startend\n")
}

func TestACallerThatIsToldToEndStopsItsLongCopy(t *testing.T) {
	rig.NeedLinux(t, "a view of its callers' pending signals")
	t.Parallel()
	rig.Need(t, "python3")
	content := randomBytes(1, 20<<20)
	r, m := mountWith(t, map[string]string{"large": content})
	if r.In(m.Source).Sh("cp --reflink=always large ~/clone").Status == 0 {
		t.Skip("this filesystem clones, which takes no time")
	}
	// With the daemon stopped, the signal is sure to come during the request.
	r.Run("python3", "-c", `
import os, signal, sys, time
daemon, caller = int(sys.argv[1]), os.getpid()
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
fd = os.open("large", os.O_WRONLY)
os.kill(daemon, signal.SIGSTOP)
if os.fork() == 0:
    while open(f"/proc/{caller}/stat").read().split()[2] not in "SD":
        time.sleep(0.01)
    os.kill(caller, signal.SIGTERM)
    os.kill(daemon, signal.SIGCONT)
    os._exit(0)
os.ftruncate(fd, 0)`, strconv.Itoa(m.Daemon.PID)).OK()
	if got := r.Read(m.Point, "large"); got != content {
		t.Errorf("the file has %d bytes left", len(got))
	}
	r.Sh(": > large; guardian undo").OK()
	if got := r.Read(m.Point, "large"); got != content {
		t.Errorf("undo gave %d bytes", len(got))
	}
}

func TestARollBackThatWaitsForTheStoreStallsNothingElse(t *testing.T) {
	t.Parallel()
	files := rig.Numbered("doomed/%d.txt", 10)
	files["other/d/f"] = "unrelated"
	r, m := mountWith(t, files, "--max-files", "3", "--hold-timeout", "200ms")
	r.Sh("touch first").OK()
	stores, _ := filepath.Glob(r.Path(".local/share/guardian/stores/*/ops"))
	lock, err := os.Create(filepath.Join(stores[0], "../lock"))
	mustSucceed(t, err)
	defer lock.Close()
	mustSucceed(t, unix.Flock(int(lock.Fd()), unix.LOCK_EX))

	remover := r.StartSh("rm doomed/*")
	r.Eventually("the hold", func() bool { return strings.Contains(remover.Output(), "guardian confirm") })
	r.Sh("for i in 1 2 3 4 5; do sleep 0.1; mv other/d other/e; cat other/e/f; mv other/e other/d; done").OK().Says("unrelated")
	lock.Close()
	remover.Wait().Fails()
	if left, _ := os.ReadDir(filepath.Join(m.Source, "doomed")); len(left) != 10 {
		t.Errorf("%d files are left", len(left))
	}
}
