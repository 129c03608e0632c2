//go:build linux

package trash

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

func (r *rig) keeps(path string, want ...string) {
	r.Helper()
	if got := r.versions(path); !slices.Equal(got, want) {
		r.Fatalf("the versions of %s are %.40q, want %.40q", path, got, want)
	}
}

func (r *rig) journalLines(id string) int {
	return strings.Count(string(sure(r.root.ReadFile(journal.FileName(id)))), "\n")
}

func TestKeptFilesArePlainFilesUnderTheirPaths(t *testing.T) {
	r := newRig(t)
	r.put("src/a.go", "deleted", "src/b.go", "truncated", "c", "renamed over", "d", "written in place", "new", "x")
	id := r.run(rm("src/a.go"), overwrite("src/b.go", "x"), mv("new", "c"), writeAt("d", 2, "x"))
	for path, want := range map[string]string{"src/a.go": "deleted", "src/b.go": "truncated", "c": "renamed over", "d": "written in place"} {
		equal(t, path, string(sure(os.ReadFile(filepath.Join(r.Dir(), "ops", id, "files", path)))), want)
	}
}

func TestAnOperationKeepsWhatItWroteItself(t *testing.T) {
	r := newRig(t)
	r.run(makeFile("f", "a"), overwrite("f", "b"), writeAt("f", 0, "c"), rm("f"))
	r.keeps("f", "c", "b", "a")
}

func TestGrowingAFileAndThenOverwritingItKeepsTheVersionFromBefore(t *testing.T) {
	for _, original := range []string{"header, body", large()} {
		r := newRig(t)
		r.put("f", original)
		before := r.tree()
		op, f := r.Begin(Info{}), r.open("f")
		r.must(r.writeOpen(op, f, "f", int64(len(original)), ", tail"))
		r.must(r.writeOpen(op, f, "f", 0, "HEADER"))
		r.must(op.End())
		r.keeps("f", original)
		r.undo(UndoOptions{})
		r.isTree(before)
	}
}

func TestRestoringALongerVersionKeepsNoHalfWrittenOne(t *testing.T) {
	r := newRig(t)
	r.put("f", large())
	r.run(writeAt("f", len(large()), "tail"))
	r.restore("f")
	r.restore("f")
	r.has("f", large()+"tail")
	r.restore("f")
	r.has("f", large())
}

func TestWorkGoesOnAfterTheTrashIsEmptiedByHand(t *testing.T) {
	r := newRig(t)
	r.put("a", "first", "b", "second")
	r.run(rm("a"))
	r.must(os.RemoveAll(filepath.Join(r.Dir(), "ops")))
	r.run(rm("b"))
	r.restore("b")
	r.has("b", "second")
	r.must(os.RemoveAll(r.Dir()))
	if _, err := r.Items(ItemQuery{}); err == nil || !strings.Contains(err.Error(), "mount it again") {
		t.Errorf("listing a deleted trash: %v", err)
	}
}

func TestFilesRenamedOntoOneNameAreAllKeptAndStayPrecious(t *testing.T) {
	r := newRig(t)
	r.by = By{Process: 7}
	var actions []act
	for i := range 50 {
		r.put(fmt.Sprint(i), fmt.Sprint("photo ", i))
		actions = append(actions, mv(fmt.Sprint(i), "one")...)
	}
	r.run(actions)
	equal(t, "precious items", len(sure(r.Items(ItemQuery{}))), 49)
	equal(t, "the oldest", r.versions("one")[48], "photo 0")
}

func TestRewritesBetweenTheFirstAndTheLatestTwentyAreDisposable(t *testing.T) {
	for _, perOperation := range []int{50, 1} {
		r := newRig(t)
		r.by = By{Process: 7}
		r.put("state", "original")
		for i := 0; i < 50; i += perOperation {
			op := r.Begin(Info{})
			for k := range perOperation {
				r.in(op, overwrite("state", fmt.Sprint(i+k)))
			}
			r.must(op.End())
		}
		r.reopen()
		precious := sure(r.Items(ItemQuery{}))
		equal(t, "precious versions", len(precious), 22)
		equal(t, "the original", r.kept(precious[21].ID), "original")
		equal(t, "its own first", r.kept(precious[20].ID), "0")
		equal(t, "the twentieth", r.kept(precious[19].ID), "29")
		equal(t, "all versions", len(r.versions("state")), 50)
	}
}

func TestOnlyItsCreatorMakesAFileTemporary(t *testing.T) {
	r := newRig(t)
	op := r.Begin(Info{})
	r.by = By{Process: 1}
	r.in(op, makeFile("own", "x"), makeFile("other", "x"), makeFile("edited", "x"), makeFile("agent", "x"))
	r.put("edited", "by a person in the source")
	equal(t, "temporary", op.Temporary(r.by, r.stat("own")), true)
	r.in(op, rm("own", "edited"))
	r.by = By{}
	r.in(op, rm("agent"))
	r.by = By{Process: 2}
	r.in(op, rm("other"))
	for _, item := range sure(r.Items(ItemQuery{All: true})) {
		equal(t, item.Path+" is disposable", item.Class == Disposable, item.Path == "own")
	}
}

func TestRepeatedWritesCostNoRecordsOrCopies(t *testing.T) {
	r := newRig(t)
	r.put("log", "old\n", "db", "pages")
	op := r.Begin(Info{})
	r.in(op, makeFile("wal", "header"))
	wal, db := r.open("wal"), r.open("db")
	for i := range 300 {
		r.must(r.writeOpen(op, wal, "wal", 0, fmt.Sprint(i)))
		r.must(r.writeOpen(op, db, "db", 0, fmt.Sprint(i)))
		r.in(op, writeAt("log", 4+i, "x"), chmod("wal", 0o600))
	}
	r.must(op.End())
	if lines := r.journalLines(op.ID()); lines > 60 {
		t.Fatalf("%d records", lines)
	}
	equal(t, "what is held", sure(r.Usage()).Precious, Tally{Files: 1, Bytes: 5})
	r.keeps("log", "old\n")
}

func TestLinkThenUnlinkOfANewFileKeepsNothing(t *testing.T) {
	r := newRig(t)
	before := r.tree()
	r.run(makeFile("tmp", "object"), one(trashtest.Link, "tmp", "final"), rm("tmp"))
	equal(t, "links", r.stat("final").Nlink, 1)
	equal(t, "items", len(sure(r.Items(ItemQuery{All: true}))), 0)
	r.undo(UndoOptions{})
	r.isTree(before)
	r.keeps("final", "object")
}

func TestAKeptFileIsDetachedBeforeAWrite(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newRig(t)
		r.put("open", "first", "linked", "second")
		r.must(os.Link(r.abs("linked"), r.abs("other")))
		f := r.open("open")
		r.run(rm("open", "linked"))
		if restart {
			r.reopen()
		}
		st := r.stat("other")
		equal(t, "kept names", int(st.Nlink)-r.KeptNames(st.Dev, st.Ino), 1)
		op := r.Begin(Info{})
		r.must(r.writeOpen(op, f, "", 0, "XX"))
		r.in(op, writeAt("other", 6, "YY"))
		r.keeps("open", "first")
		r.keeps("linked", "second")
		equal(t, "links of the open file", sure(fsys.HandleOf(f).Stat()).Nlink, 0)
		r.must(op.End())
		sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{sure(r.Newest("linked")).ID}}))
		equal(t, "kept names", r.KeptNames(st.Dev, st.Ino), 0)
		equal(t, "links", r.stat("other").Nlink, 1)
	}
}

func TestAWriteThroughALostNameKeepsTheOtherNamesContent(t *testing.T) {
	r := newRig(t)
	r.put("a", "first")
	r.must(os.Link(r.abs("a"), r.abs("b")))
	f := r.open("a")
	r.run(rm("a"), overwrite("b", "second"))
	r.must(r.writeOpen(r.Begin(Info{}), f, "", 0, "XX"))
	r.keeps("a", "second", "first")
}

func TestARenameOverNeverLeavesTheNameMissing(t *testing.T) {
	r := newRig(t)
	r.put("config", "old", "new", "new")
	failAt(t, func(step string) error {
		_, err := os.Stat(r.abs("config"))
		r.must(err)
		return nil
	})
	r.run(mv("new", "config"))
	r.keeps("config", "old")
}

func TestSparseFilesStaySparse(t *testing.T) {
	r := newRig(t)
	r.put("disk", "start")
	sure(r.open("disk").WriteAt([]byte("middle"), 1<<30))
	r.must(os.Truncate(r.abs("disk"), 4<<30))
	r.run(overwrite("disk", "x"))
	r.undo(UndoOptions{})
	for _, path := range []string{r.abs("disk"), sure(r.Items(ItemQuery{}))[1].Location} {
		var st unix.Stat_t
		r.must(unix.Stat(path, &st))
		middle := make([]byte, 6)
		sure(sure(os.Open(path)).ReadAt(middle, 1<<30))
		if st.Size != 4<<30 || st.Blocks > 1000 || string(middle) != "middle" {
			t.Fatalf("%s has %d bytes in %d blocks, with %q", path, st.Size, st.Blocks, middle)
		}
	}
}

func TestALargeFileIsKeptByRangesOnce(t *testing.T) {
	r := newRig(t)
	r.noClones.Store(true)
	r.put("db", large())
	before, f, op := r.tree(), r.open("db"), r.Begin(Info{})
	for i := range 100 {
		r.must(r.writeOpen(op, f, "db", 8192, fmt.Sprint(i)))
	}
	r.must(op.End())
	equal(t, "what is held", sure(r.Usage()).Precious, Tally{Files: 1, Bytes: chunkHeader + fsys.BlockSize})
	r.keeps("db", large())
	r.undo(UndoOptions{})
	r.isTree(before)
	if held := sure(r.Usage()).Precious.Bytes; held > 3*fsys.BlockSize {
		t.Fatalf("%d bytes held after the undo", held)
	}
}

func TestTwoOperationsTakingTurnsAtOneFile(t *testing.T) {
	r := newRig(t)
	r.put("db", large())
	f, ops := r.open("db"), []*Op{r.Begin(Info{}), r.Begin(Info{})}
	want := []string{large()}
	for i := range 6 {
		r.must(r.writeOpen(ops[i%2], f, "db", int64(i*3000), "changed"))
		want = append(want, patched(want[i], i*3000, "changed"))
	}
	got := r.versions("db")
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want[:6]))) {
		t.Fatal("the six versions are not the six states")
	}
}

func TestAVersionIsNeverRebuiltFromAFileChangedInTheSource(t *testing.T) {
	for name, offset := range map[string]int{"ranges": 100, "append": len(large())} {
		for _, hidden := range []bool{false, true} {
			t.Run(fmt.Sprint(name, hidden), func(t *testing.T) {
				r := newRig(t)
				r.noClones.Store(true)
				r.put("db", large())
				id := r.run(writeAt("db", offset, "guarded"))
				st := r.stat("db")
				sure(r.open("db").WriteAt([]byte("unguarded"), 500_000))
				if hidden {
					r.must(r.sourceDir.SetTimes("db", st.Atime, st.Mtime))
				}
				r.run(writeAt("db", 9000, "later"))
				r.undo(UndoOptions{})
				now := r.tree()
				_, err := r.Reader().Content(sure(r.Items(ItemQuery{Op: id, All: true}))[0].ID)
				r.fails(err, ErrCannotRebuild)
				if _, err = r.Undo(r.Context(), UndoOptions{Op: id, Force: true}); err == nil || !strings.Contains(err.Error(), "db cannot be rebuilt") {
					t.Fatal(err)
				}
				r.isTree(now)
			})
		}
	}
}

func TestNamesThatClashInTheStore(t *testing.T) {
	r := newRig(t)
	long := strings.Repeat("n", 255)
	r.put("x", "file", long, "1")
	r.must(os.Symlink(r.top, r.abs("link")))
	r.run(rm("x", long, "link"), mkdir("x"), makeFile("x/y", "inner"), makeFile(long, "2"), mkdir("link"), makeFile("link/z", "z"), rm("x/y", long, "link/z"))
	r.keeps("x", "inner", "file")
	r.keeps(long, "2", "1")
	r.keeps("link/z", "z")
	r.lacks("../z")
}

func TestAFolderThatIsNotEmptyStays(t *testing.T) {
	r := newRig(t)
	r.put("d/f", "x")
	op := r.Begin(Info{})
	r.fails(r.apply(op, rm("d")[0]), syscall.ENOTEMPTY)
	r.must(op.End())
	equal(t, "operations", len(sure(r.Operations(OpQuery{}))), 0)
	r.fails(r.apply(op, rm("d/f")[0]), ErrEnded)
	r.has("d/f", "x")
}

func TestManyOpenOperationsShareFewDescriptors(t *testing.T) {
	r := newRig(t)
	count := func() int { return len(sure(os.ReadDir("/proc/self/fd"))) }
	before := count()
	for i := range 400 {
		path := fmt.Sprint("d", i, "/f")
		r.put(path, "x")
		r.in(r.Begin(Info{}), rm(path))
	}
	if used := count() - before; used > 200 {
		t.Fatalf("%d descriptors", used)
	}
	equal(t, "items", len(sure(r.Items(ItemQuery{}))), 400)
	r.must(r.Close())
	if left := count() - before; left > 0 {
		t.Fatalf("%d descriptors after Close", left)
	}
}

func TestSyncFlushesOnlyWhatIsPending(t *testing.T) {
	r := newRig(t)
	r.put("a", "old", "b", "old")
	r.upkeep.stopped = true // no background sync
	syncs := 0
	failAt(t, func(step string) error {
		if step == "sync" {
			syncs++
		}
		return nil
	})
	r.run(overwrite("a", "new"), writeAt("b", 3, "appended"))
	for _, path := range []string{"b", "a", "a"} {
		r.must(r.Sync(r.stat(path).Dev, r.stat(path).Ino))
	}
	equal(t, "syncs", syncs, 1)
}
