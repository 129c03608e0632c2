package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestOpenShowsAnEditInTheSource(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"d/f": "start"})
	file := filepath.Join(m.Source, "d/f")
	edits := []func(content []byte) error{
		func(content []byte) error { return os.WriteFile(file, content, 0o644) },
		func(content []byte) error {
			mustSucceed(t, os.WriteFile(file+".new", content, 0o644))
			return os.Rename(file+".new", file)
		},
	}
	for _, keptOpen := range []bool{false, true} {
		for i := range 1500 {
			if i%100 == 0 && keptOpen {
				held, err := os.Open(filepath.Join(m.Point, "d/f"))
				mustSucceed(t, err)
				defer held.Close()
			}
			content := randomBytes(byte(i), []int{10, 10, 5000, 0, 200_000, 4096, 4096}[i%7])
			mustSucceed(t, edits[i/50%2]([]byte(content)))
			if got := r.Read(m.Point, "d/f"); got != content {
				t.Fatalf("edit %d (kept open: %v): read %d bytes, wrote %d", i, keptOpen, len(got), len(content))
			}
		}
	}
}

const agreementListing = `find . -printf '%p %y %m %s %n %T@ %l\n' | sort; cat d/*.txt 2>/dev/null; test -e d/new; echo $?`

var sourceEdits = []string{
	"echo more >> d/a.txt", "chmod 600 d/a.txt", "touch -d 2001-01-01 d/b.txt", "echo n > d/new", "rm d/new",
	"mkdir -p d/e/f; : > d/e/f/g", "mv d/e d/moved", "ln -s a.txt d/l", "ln -sf b.txt d/l", "ln d/a.txt hard", "rm hard",
	"mv d old; mkdir d; echo fresh > d/a.txt", "rm -r old", "rm d/a.txt; mkdir d/a.txt", "chmod 700 d",
}

func awaitAgreement(r *rig.Rig, m *rig.Mount, after string) {
	r.T.Helper()
	want := r.In(m.Source).Sh(agreementListing).Output()
	r.Eventually("the mount to show: "+after, func() bool { return r.In(m.Point).Sh(agreementListing).Output() == want })
}

func followEdits(r *rig.Rig, m *rig.Mount) {
	r.T.Helper()
	awaitAgreement(r, m, "the start")
	for _, edit := range sourceEdits {
		r.In(m.Source).Sh(edit).OK()
		awaitAgreement(r, m, edit)
	}
}

func TestNamesAndAttributesFollowTheSource(t *testing.T) {
	t.Parallel()
	followEdits(mountWith(t, map[string]string{"d/a.txt": "a", "d/b.txt": "b"}))
}

// A user namespace has inotify limits of its own, so the machine's stay as they are.
func TestMountFollowsTheSourceWithoutWatches(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	for _, limit := range []string{"max_inotify_watches=1", "max_inotify_instances=0"} {
		r := rig.New(t)
		if r.Run("unshare", "-Urm", "true").Status != 0 {
			rig.Missing(t, "user namespaces")
		}
		r.Write(r.Dir("work"), map[string]string{"d/a.txt": "a", "d/b.txt": "b"})
		r.Run("unshare", append([]string{"-Urm", "bash", "-c", `
			echo "${1#*=}" > "/proc/sys/user/${1%=*}" && guardian mount work guarded || exit
			trap 'guardian unmount --force ~/guarded' EXIT
			listing=$2; shift 2
			for edit in true "$@"; do
				(cd work; eval "$edit")
				until [ "$(cd work; eval "$listing")" = "$(cd guarded; eval "$listing")" ]; do sleep 0.02; done
			done`, "bash", limit, agreementListing}, sourceEdits...)...).OK()
	}
}

func TestMountFollowsAFloodOfChanges(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"d/a.txt": "a", "x": "", "y": ""})
	var queueSize int
	_, err := fmt.Sscan(r.Read("/proc/sys/fs/inotify/max_queued_events"), &queueSize)
	mustSucceed(t, err)

	// The first flood fits in the queue. The second overflows it, and the edits behind it go unreported.
	for _, reports := range []int{queueSize / 2, queueSize + 100} {
		r.In(m.Source).Sh("rm -f d/new; echo b > d/b.txt").OK()
		awaitAgreement(r, m, "the start")
		mustSucceed(t, unix.Kill(m.Daemon.PID, unix.SIGSTOP))
		for i := range reports {
			mustSucceed(t, os.Chmod(filepath.Join(m.Source, "xy"[i%2:i%2+1]), 0o644))
		}
		r.In(m.Source).Sh("echo n > d/new; echo longer >> d/a.txt; rm d/b.txt").OK()
		mustSucceed(t, unix.Kill(m.Daemon.PID, unix.SIGCONT))
		awaitAgreement(r, m, fmt.Sprint("edits behind ", reports, " reports"))
	}
}

func TestAppendsFromBothSidesAllLand(t *testing.T) {
	rig.NeedLinux(t, "a kernel that says which writes append") // See TestMacKeepsWhatAnAppendWritesOver.
	t.Parallel()
	r, m := mountWith(t, map[string]string{"log": ""})
	const lines = 1500
	var writers sync.WaitGroup
	for side, dir := range []string{m.Point, m.Point, m.Source} {
		writers.Go(func() {
			file, err := os.OpenFile(filepath.Join(dir, "log"), []int{os.O_WRONLY, os.O_RDWR, os.O_WRONLY}[side]|os.O_APPEND, 0)
			for i := 0; i < lines && err == nil; i++ {
				_, err = fmt.Fprintf(file, "%d %06d ........\n", side, i)
				if side == 2 {
					_, _ = os.Stat(filepath.Join(m.Point, "missing-wal")) // keeps pace with the others
				}
			}
			if err != nil {
				t.Error(err)
			}
			file.Close()
		})
	}
	writers.Wait()
	got := r.Read(m.Point, "log")
	if got != r.Read(m.Source, "log") {
		t.Error("the two sides differ")
	}
	next := [3]int{}
	for line := range strings.Lines(got) {
		side := int(line[0]-'0') % len(next)
		if want := fmt.Sprintf("%d %06d ........\n", side, next[side]); line != want {
			t.Fatalf("found %q in place of %q", line, want)
		}
		next[side]++
	}
	if next != [3]int{lines, lines, lines} {
		t.Errorf("lines that landed: %v", next)
	}
}

func TestLocksExcludeAcrossTheSides(t *testing.T) {
	rig.NeedLinux(t, "locks that reach the source")
	t.Parallel()
	rig.Need(t, "python3")
	const count = `
import fcntl, sys
for i in range(200):
    with open("counter", "r+") as f:
        getattr(fcntl, sys.argv[1])(f, fcntl.LOCK_EX)
        n = int(f.read())
        f.seek(0); f.write(str(n + 1)); f.flush()`
	for _, call := range []string{"flock", "lockf"} {
		r, m := mountWith(t, map[string]string{"counter": "0"})
		var counters []*rig.Process
		for _, dir := range []string{m.Point, m.Point, m.Source, m.Source} {
			counters = append(counters, r.In(dir).Start("python3", "-c", count, call))
		}
		for _, counter := range counters {
			counter.Wait().OK()
		}
		if got := r.Read(m.Point, "counter"); got != "800" {
			t.Errorf("%s: counted to %s, want 800", call, got)
		}
	}
}

func TestLocksExcludeInAMountInPlace(t *testing.T) {
	t.Parallel()
	rig.Need(t, "flock")
	for _, holdsFromBeneath := range []bool{true, false} {
		r := rig.New(t)
		r = r.In(r.Dir("work"))
		hold := func() {
			holder := r.Start("flock", "lock", "sh", "-c", "echo ready; exec sleep 60")
			r.Eventually("the lock is taken", func() bool { return strings.Contains(holder.Output(), "ready") })
		}
		if holdsFromBeneath {
			hold()
		}
		r.In(r.Home).Mount(r.Path("work"), "")
		if !holdsFromBeneath {
			hold()
		}
		r.Run("flock", "--nonblock", "lock", "true").Fails()
	}
}

func TestDatabaseInUseOnOneSideIsBusyOnTheOther(t *testing.T) {
	rig.NeedLinux(t, "locks that reach the source")
	t.Parallel()
	rig.Need(t, "sqlite3", "python3")
	r, m := mountWith(t, nil)
	for _, sides := range [][2]string{{m.Point, m.Source}, {m.Source, m.Point}} {
		user := r.In(sides[0]).Start("python3", "-uc", `
import sqlite3, time
db = sqlite3.connect("a.db", isolation_level=None)
db.executescript("pragma journal_mode=wal; create table if not exists t(a); insert into t values(1)")
print("ready"); time.sleep(60)`)
		r.Eventually("the first user", func() bool { return strings.Contains(user.Output(), "ready") })
		r.In(sides[1]).Run("sqlite3", "a.db", "insert into t values(2)").Fails("database is locked")
		r.In(sides[0]).Run("sqlite3", "a.db", "insert into t values(3)").OK()
		user.Signal(unix.SIGKILL)
		user.Wait()
	}
	r.Run("sqlite3", "-cmd", ".timeout 5000", "a.db", "select group_concat(a) from t").OK().Says("1,3,1,3")
}

func TestDatabaseWrittenFromBothSidesStaysWhole(t *testing.T) {
	rig.NeedLinux(t, "locks that reach the source")
	t.Parallel()
	rig.Need(t, "sqlite3", "python3")
	const insert = `
import sqlite3
for i in range(60):
    db = sqlite3.connect("a.db", isolation_level=None, timeout=50)
    db.executescript("pragma synchronous=off; insert into t values(randomblob(3000)); insert into t values(1)")
    db.close()`
	for _, mode := range []string{"delete", "wal"} {
		r, m := mountWith(t, nil)
		r.Run("sqlite3", "a.db", "pragma journal_mode="+mode+"; create table t(a)").OK()
		var writers []*rig.Process
		for _, dir := range []string{m.Point, m.Point, m.Source, m.Source} {
			writers = append(writers, r.In(dir).Start("python3", "-c", insert))
		}
		for _, writer := range writers {
			writer.Wait().OK()
		}
		r.Run("sqlite3", "a.db", "pragma integrity_check; select count(*) from t").OK().Says("ok\n480\n")
	}
}

// Rollup and tsc watch each file, and not its folder.
func TestWatcherOfOneFileHearsThatItWasReplaced(t *testing.T) {
	rig.NeedLinux(t, "inotify")
	t.Parallel()
	r, m := mountWith(t, map[string]string{"undone": "old", "saved": "old"})
	r.Sh("sed -i s,old,oops, undone").OK()
	for name, replace := range map[string]func(){
		"undone": func() { r.Guardian("undo").OK() },
		"saved":  func() { r.In(m.Source).Sh("echo new > draft; mv draft saved").OK() },
	} {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		mustSucceed(t, err)
		defer unix.Close(fd)
		_, err = unix.InotifyAddWatch(fd, m.Point+"/"+name, unix.IN_DELETE_SELF)
		mustSucceed(t, err)
		replace()
		r.Eventually("an event for "+name, func() bool {
			size, _ := unix.Read(fd, make([]byte, 1024))
			return size > 0
		})
	}
	r.Sh("ls -A; cat undone saved; stat -c %h undone saved").OK().Says("saved\nundone\noldnew\n1\n1\n").Omits("guardian")
	rig.Snapshot(t, m.Source).Equal(t, rig.Snapshot(t, m.Point))
}

func TestFileWatcherInTheMountSeesChangesInTheSource(t *testing.T) {
	rig.NeedLinux(t, "inotify")
	t.Parallel()
	r, m := mountWith(t, map[string]string{"restored": "r", "undone": "u", "edited": "e", "removed": "x"})
	r.Sh("rm restored; ls -l").OK()
	r.Sh("echo oops > undone").OK()
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	mustSucceed(t, err)
	defer unix.Close(fd)
	_, err = unix.InotifyAddWatch(fd, m.Point, unix.IN_CREATE|unix.IN_MODIFY|unix.IN_DELETE)
	mustSucceed(t, err)
	heard := map[string]uint32{}
	expect := func(name string, mask uint32) {
		t.Helper()
		r.Eventually(fmt.Sprintf("event %#x for %s", mask, name), func() bool {
			events := make([]byte, 1<<16)
			size, _ := unix.Read(fd, events)
			for events = events[:max(size, 0)]; len(events) > 0; {
				end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
				heard[string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))] |= binary.NativeEndian.Uint32(events[4:])
				events = events[end:]
			}
			return heard[name]&mask != 0
		})
	}

	r.Guardian("undo").OK()
	expect("undone", unix.IN_MODIFY|unix.IN_CREATE)
	r.Guardian("trash", "restore", "restored").OK()
	expect("restored", unix.IN_CREATE)
	r.In(m.Source).Sh("echo more >> edited; rm removed; mkdir made").OK()
	before := rig.Snapshot(t, m.Source)
	expect("edited", unix.IN_MODIFY)
	expect("removed", unix.IN_DELETE)
	expect("made", unix.IN_CREATE)
	before.Equal(t, rig.Snapshot(t, m.Source))
	before.Equal(t, rig.Snapshot(t, m.Point))
}
