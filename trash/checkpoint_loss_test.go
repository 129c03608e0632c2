//go:build linux

package trash

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestWhatAMountDidNotKeepIsRecordedWhenItGoesUnseen(t *testing.T) {
	for _, c := range []struct {
		own          []act
		unseen, want string
	}{
		{chmod("dir/a", 0o755), "rm dir/a", "deleted dir/a"},
		{chmod("dir/a", 0o755), "echo other > dir/a", "modified dir/a"},
		{writeAt("dir/a", 3, " and more"), "rm dir/a", "deleted dir/a"},
		{mv("dir/a", "b"), "rm b", "deleted dir/a"},
		{mv("dir", "moved"), "rm -r moved", "deleted dir, deleted dir/a"},
	} {
		t.Run(c.unseen, func(t *testing.T) {
			r := covered(t, "dir/a", "old")
			r.run(c.own)
			r.sh(c.unseen)
			equal(r, "the changes", describeChanges(r.recorded().Changes), c.want)
			r.undo(UndoOptions{})
			r.has("dir/a", "old")
		})
	}
}

func TestWhatAMountKeptOrLeftIsNotRecordedAgain(t *testing.T) {
	r := covered(t, "log", "1", "db", large(), "dir/moved", "2", "dir/deleted", "3", "saved", "4", "tree/below/a", "5")
	r.run(writeAt("log", 1, "more"), writeAt("db", 0, "x"), chmod("db", 0o600), mv("dir", "there"), rm("there/deleted"))
	r.run(makeFile("new", "text"), mv("new", "saved"), mv("log", "there/log"), mv("tree", "going"))
	op := r.Begin(Info{Command: "rm"})
	sure(op.RemoveTree(Precious, "going"))
	r.must(op.End())
	r.findsNothing()
}

func TestAnObjectThatOnlyTheBaselineHeldIsFreed(t *testing.T) {
	r := covered(t, "a", "deleted in a mount", "b", "stays")
	r.run(rm("a"))
	r.findsNothing()
	sure(r.Expire(Limits{}))
	equal(r, "objects", r.objects(), 1)
}

func TestAFileStaysCoveredWhenItMovesOnAFullDisk(t *testing.T) {
	r := covered(t, "dir/a", "only copy")
	full := CheckpointOptions{Limits: BaselineLimits{MinFree: 1 << 60}}
	r.sh("mv dir moved")
	r.checkpointWith(full)
	r.sh("rm -r moved")
	r.checkpointWith(full)
	r.undo(UndoOptions{})
	r.has("moved/a", "only copy")
}

func TestAMovedFileStillCountsTowardTheBudget(t *testing.T) {
	r := covered(t, "a", strings.Repeat("x", 50_000))
	r.sh("mv a b")
	r.recorded()
	equal(r, "it counts", sure(r.Baseline()).DiskBytes > 50_000, true)
}

func TestAFolderThatIsMadeACacheLosesNothingDisposable(t *testing.T) {
	r := covered(t, "data/deep/results", "1", "data/notes", "2")
	r.sh("rm -r data/deep; echo > data/notes; touch data/CACHEDIR.TAG")
	inCache := func(path string) bool { return strings.HasPrefix(path, "data") }
	r.checkpointWith(CheckpointOptions{Skip: inCache, Classify: func(Difference) By { return By{Class: Disposable} }})
	sure(r.Purge(t.Context(), PurgeOptions{Disposable: true}))
	equal(r, "what is kept", fmt.Sprint(r.versions("data/deep/results"), r.versions("data/notes")), "[1] [2]")
}

func TestAnUnreadableFileIsKeptWhereThatTakesACopy(t *testing.T) {
	r := covered(t, "f", "old")
	r.sh("chmod 0 f")
	r.recorded()
	r.sh("rm -f f")
	r.upgraded.Store(false) // so that nothing links to the pool
	r.recorded()
	r.undo(UndoOptions{})
	equal(r, "the mode", r.stat("f").Mode&0o777, 0)
	r.sh("chmod 600 f")
	r.has("f", "old")
}

func (r *rig) checkpointAs(info Info) {
	r.Helper()
	r.checkpointWith(CheckpointOptions{Charge: func(string) Info { return info }})
}

func TestALossThatCheckpointsDivideIsRestoredWhole(t *testing.T) {
	call, other, unseen := Info{Call: "rm"}, Info{Call: "other"}, Info{Role: RoleUnseen}
	for name, c := range map[string]struct {
		before      string // its changes are found together with the first deletes
		first, last Info
	}{
		"one call":                 {"echo new > stays", call, call},
		"between calls":            {"echo new > stays", unseen, unseen},
		"charged to another call":  {"true", other, unseen},
		"found when a call begins": {"true", unseen, call},
		"beside another session":   {"true", Info{Call: "other", Session: "a"}, Info{Call: "rm", Session: "b"}},
	} {
		for _, folder := range []string{".", "lib"} {
			t.Run(name+" in "+folder, func(t *testing.T) {
				r := covered(t, "lib/src/a", "a", "lib/src/b", "b", "lib/.git/HEAD", "head", "lib/.git/config", "config", "lib/stays", "old")
				r.sh("cd lib; " + c.before)
				want := r.tree().Timeless()
				r.sh("rm lib/src/a lib/.git/HEAD")
				r.checkpointAs(c.first)
				r.sh("rm -r lib/src")
				r.checkpointAs(c.first)
				r.must(os.RemoveAll(r.abs(folder)))
				r.checkpointAs(c.last)
				r.restorePath(folder, time.Time{})
				want.Equal(t, r.tree().Timeless())
			})
		}
	}
}

func TestARestoredSourceLacksWhatHadGoneBefore(t *testing.T) {
	r := covered(t, "long ago", "1", ".git/MERGE_HEAD", "2", ".git/HEAD", "3", "by name", "4")
	r.sh("rm 'long ago'")
	r.checkpointAs(Info{Role: RoleUnseen})
	r.must(r.SkipTime(time.Hour))
	r.sh("rm .git/MERGE_HEAD; echo merged > .git/HEAD")
	r.checkpointAs(Info{Call: "commit"})
	r.run(rm("by name"))
	r.findsNothing()
	want := r.tree().Timeless()
	r.must(os.RemoveAll(r.source))
	r.checkpointAs(Info{Call: "rm"})
	r.restorePath(".", time.Time{})
	want.Equal(t, r.tree().Timeless())
}

func TestUndoSinceATimeBringsBackASourceThatHadLongBeenUnchanged(t *testing.T) {
	r := covered(t, "src/a", "a")
	time.Sleep(2 * time.Duration(ctimeLag))
	since := time.Now()
	r.must(os.RemoveAll(r.source))
	r.checkpointAs(Info{Role: RoleUnseen})
	r.undo(UndoOptions{Since: since})
	r.has("src/a", "a")
}

func TestARestoredLossLacksWhatAnEarlierCallDeleted(t *testing.T) {
	for name, c := range map[string]struct {
		session string
		later   time.Duration
	}{
		"of the same session":       {"own", 0},
		"of another, long finished": {"other", time.Hour},
	} {
		for _, folder := range []string{".", "lib"} {
			t.Run(name+" in "+folder, func(t *testing.T) {
				r := covered(t, "lib/a", "a", "lib/.git/HEAD", "head", "lib/.git/refs/by hand", "1", "lib/.git/refs/by a call", "2")
				r.sh("rm 'lib/.git/refs/by hand'")
				r.checkpointAs(Info{Role: RoleUnseen})
				r.sh("rm 'lib/.git/refs/by a call'")
				r.checkpointAs(Info{Call: "tidy", Session: c.session})
				r.must(r.SkipTime(c.later))
				want := r.tree().Timeless()
				r.must(os.RemoveAll(r.abs(folder)))
				r.checkpointAs(Info{Call: "rm", Session: "own"})
				r.restorePath(folder, time.Time{})
				want.Equal(t, r.tree().Timeless())
			})
		}
	}
}
