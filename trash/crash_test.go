//go:build linux

package trash

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// fillWorkspace makes the files that damage goes through, each with content of its own.
func (r *rig) fillWorkspace() {
	r.put("d/deleted", "1", "d/second", "one", "d/third", "two", "truncated", "22", "replaced", "333", "new", "4444", "small", "55555", "log", "666666",
		"linked", "7777777", "db", large(), "tree/sub/a", "88888888", "written", "999999999", "swapped", "0000000000")
	r.must(os.Link(r.abs("linked"), r.abs("twin")))
}

// damage is one of each way to destroy something.
func damage() [][]act {
	return [][]act{
		rm("d/deleted", "d/second", "d/third"), rm("d"), one(trashtest.Truncate, "truncated", ""), mv("new", "replaced"), writeAt("small", 1, "x"),
		writeAt("log", 6, "more"), rm("linked"), writeAt("twin", 0, "x"), writeAt("db", 5000, "x"), chmod("log", 0o600),
		one(trashtest.Exchange, "swapped", "small"), one(trashtest.Link, "log", "log2"), makeFile("made", ""), mv("made", "moved"),
	}
}

func (r *rig) doDamage() string {
	r.noClones.Store(true)
	op := r.Begin(Info{Command: "damage"})
	r.in(op, damage()...)
	sure(op.RemoveTree(Precious, "tree"))
	sure(op.WriteFile(Precious, "written", "x"))
	r.must(op.End())
	return op.ID()
}

// lostNothing requires each file of a tree to be in the source or restorable.
func (r *rig) lostNothing(tree trashtest.Tree) {
	r.Helper()
	there := map[string]bool{}
	for _, entry := range r.tree() {
		there[entry.Content] = true
	}
	for _, item := range sure(r.Items(ItemQuery{Path: ".", All: true})) {
		there[trashtest.Sum([]byte(r.kept(item.ID)))] = true
	}
	for path, entry := range tree {
		if entry.Mode.IsRegular() && !there[entry.Content] {
			r.Fatalf("%s is lost", path)
		}
	}
}

func TestAFailureAtEachStepOfKeepingLeavesTheFileAsItWas(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	steps := map[string]bool{}
	for failing, reached := 1, true; reached; failing++ {
		r := newRig(t)
		r.noClones.Store(true)
		r.upkeep.stopped = true // only the calls below take steps
		r.fillWorkspace()
		start, count := r.tree(), 0
		reached = false
		failAt(t, func(step string) error {
			if count++; count != failing || step == "changed" || step == "read" {
				reached = reached || count == failing
				return nil
			}
			reached, steps[step] = true, true
			return syscall.EIO
		})
		op := r.Begin(Info{})
		for _, a := range slices.Concat(damage()...) {
			before := r.tree()
			if err := r.apply(op, a); err != nil {
				r.fails(err, syscall.EIO)
				r.isTree(before)
				r.must(r.apply(op, a))
			}
		}
		fsys.FailStep.Store(nil)
		r.must(op.End())
		r.lostNothing(start)
		r.undo(UndoOptions{})
		r.isTree(start)
		equal(t, "kept names", r.KeptNames(r.stat("twin").Dev, r.stat("twin").Ino), 0)
	}
	for _, step := range []string{"begin", "folder", "copy", "link", "register", "detach", "range", "barrier", "sync", "journal", "change"} {
		equal(t, step+" failed once", steps[step], true)
	}
}

func TestAnUndoThatFailsAtAnyStepChangesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	for failing, reached := int32(1), true; reached; failing++ {
		r := newRig(t)
		r.upkeep.stopped = true
		r.fillWorkspace()
		start := r.tree()
		id := r.doDamage()
		damaged := r.tree()
		var count atomic.Int32
		failAt(t, func(step string) error {
			if step != "changed" && step != "read" && count.Add(1) == failing {
				return syscall.EIO
			}
			return nil
		})
		_, err := r.Undo(r.Context(), UndoOptions{Op: id})
		reached = count.Load() >= failing
		if fsys.FailStep.Store(nil); err != nil {
			t.Logf("step %d: %v", failing, err)
			r.isTree(damaged)
			r.undo(UndoOptions{})
		}
		r.isTree(start)
	}
}

// child starts this test binary to do one task on the rig's store.
func (r *rig) child(task string, killAt int) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^TestChild$")
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0", fmt.Sprintf("GUARDIAN_TEST_CHILD=%s %d %s", task, killAt, r.top))
	return cmd
}

// killed runs a task until the given step, and reports whether it got that far.
func (r *rig) killed(task string, at int) bool {
	r.Helper()
	out, err := r.child(task, at).CombinedOutput()
	var exit *exec.ExitError
	if err != nil && (!errors.As(err, &exit) || exit.ExitCode() != -1) {
		r.Fatalf("%s: %v\n%s", task, err, out)
	}
	return err != nil
}

// TestChild is the body of the processes that other tests start. Without a task, it has nothing to do.
func TestChild(t *testing.T) {
	words := strings.SplitN(os.Getenv("GUARDIAN_TEST_CHILD"), " ", 3)
	if len(words) < 3 {
		return
	}
	var count atomic.Int32
	failAt(t, func(string) error {
		if fmt.Sprint(count.Add(1)) == words[1] {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			time.Sleep(time.Minute)
		}
		return nil
	})
	r := rigIn(t, words[2])
	switch words[0] {
	case "open":
	case "upkeep":
		sure(r.Expire(Limits{DisposableAge: time.Nanosecond}))
		r.compact()
	case "damage":
		r.doDamage()
	case "undo":
		r.undo(UndoOptions{})
	case "restore":
		for _, path := range []string{"d", "truncated", "replaced", "db", "tree"} {
			r.restore(path)
		}
	case "purge":
		sure(r.Purge(t.Context(), PurgeOptions{IDs: []string{sure(r.Operations(OpQuery{}))[0].ID}}))
	default:
		r.churn(words[0])
	}
}

func TestAKillAtEachStepLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	// Every step is tried with GUARDIAN_TEST_STRIDE=1.
	stride := trashtest.Size(t, "GUARDIAN_TEST_STRIDE", 5)
	for _, task := range []string{"damage", "undo", "restore"} {
		t.Run(task, func(t *testing.T) {
			for at, reached := 1, true; reached; at += stride {
				r := newRig(t)
				r.fillWorkspace()
				start, began := r.tree(), time.Now().Add(-time.Second)
				if task != "damage" {
					r.doDamage()
				}
				if task != "damage" && at%2 == 0 {
					r.compactAll()
				}
				damaged := r.tree()
				t.Logf("step %d", at)
				reached = r.killed(task, at)
				r.lostNothing(start)
				r.lostNothing(damaged)
				o := UndoOptions{Since: began}
				if task == "undo" {
					o = UndoOptions{}
				}
				if _, err := r.Undo(r.Context(), o); !errors.Is(err, ErrNothingToUndo) {
					r.must(err)
				}
				r.isTree(start)
			}
		})
	}
}

func TestAKillDuringAPurgeSparesTheRest(t *testing.T) {
	for at, reached := 1, true; reached; at++ {
		r := newRig(t)
		r.noClones.Store(true)
		r.put("db", large(), "a", "1", "b", "2")
		r.run(writeAt("db", 0, "older"))
		id := r.run(writeAt("db", 9000, "newer"), rm("a", "b"))
		reached = r.killed("purge", at)
		for _, item := range sure(r.Items(ItemQuery{})) {
			if content, err := r.Reader().Content(item.ID); item.Op != id {
				equal(t, "the older version", readAll(sure(content, err)), large())
			}
		}
		if _, err := r.Purge(t.Context(), PurgeOptions{IDs: []string{id}}); !isNotFound(err) {
			r.must(err)
		}
		r.keeps("db", large())
		equal(t, "what is held", sure(r.Usage()).Precious.Files, 1)
	}
}

const churnRounds = 6

// churn deletes, overwrites, restores and purges, in a folder that other processes use too.
func (r *rig) churn(name string) {
	for i := range churnRounds {
		path := fmt.Sprintf("shared/%s-%d", name, i)
		r.run(makeFile(path, path+" first"))
		r.run(overwrite(path, path+" second"))
		r.run(one(trashtest.Link, path, path+"+"), rm(path))
		r.run(writeAt(path+"+", 0, "S"))
		r.by.Class = Disposable
		r.run(makeFile(path+"~", "scratch"), rm(path+"~"))
		r.by.Class = Precious
		switch i % 3 {
		case 0:
			r.restore(path)
			r.has(path, path+" second")
		case 1:
			sure(r.Purge(context.Background(), PurgeOptions{Disposable: true}))
		default:
			sure(r.Expire(Limits{Budget: 1}))
			r.compact()
		}
	}
}

func TestEightProcessesAtOnceLoseNothing(t *testing.T) {
	r := newRig(t)
	r.must(os.Mkdir(r.abs("shared"), 0o755))
	want := trashtest.Tree{}
	var group sync.WaitGroup
	for worker := range 8 {
		for i := range churnRounds {
			path := fmt.Sprintf("shared/w%d-%d", worker, i)
			for _, text := range []string{path + " first", path + " second", "S" + path[1:] + " second"} {
				want[text] = trashtest.Entry{Content: trashtest.Sum([]byte(text))}
			}
		}
		group.Go(func() {
			if out, err := r.child(fmt.Sprint("w", worker), 0).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	group.Wait()
	r.lostNothing(want)
	listed := sure(r.Usage())
	r.must(r.root.Unlink(catalog.FileName))
	equal(t, "the catalog's totals", listed.Precious, sure(r.Usage()).Precious)
}

func TestThreadsOfOneOperation(t *testing.T) {
	r := newRig(t)
	for i := range 8 {
		r.put(fmt.Sprint("d/", i), "old", "log", "start")
	}
	before, op := r.tree(), r.Begin(Info{})
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			path := fmt.Sprint("d/", i)
			for range 20 {
				for _, a := range slices.Concat(overwrite(path, "x"), makeFile(path+"~", "y"), mv(path+"~", path), writeAt("log", i, "z")) {
					if err := r.apply(op, a); err != nil {
						t.Error(err)
					}
				}
				r.flushChanged()
			}
		})
	}
	group.Wait()
	r.must(op.End())
	r.undo(UndoOptions{})
	r.isTree(before)
}

func TestADamagedJournalCostsNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, spoil := range map[string]func(text []byte) []byte{
		"torn":    func(b []byte) []byte { return b[:random.IntN(len(b))] },
		"flipped": func(b []byte) []byte { b[random.IntN(len(b))] ^= 0x20; return b },
		"zeros":   func(b []byte) []byte { return make([]byte, len(b)) },
		"empty":   func([]byte) []byte { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			for range 5 {
				r := newRig(t)
				r.put("a", "1", "d/b", "2", "c", "3", "other", "4")
				before := r.tree()
				id := r.run(rm("a", "d/b"), makeFile("a", "5"), rm("a"), overwrite("c", "x"))
				r.run(rm("other"))
				r.must(r.Close())
				text := filepath.Join(r.Dir(), journal.FileName(id))
				r.must(os.WriteFile(text, spoil(sure(os.ReadFile(text))), 0o600))
				r.must(os.WriteFile(filepath.Join(r.Dir(), catalog.FileName), []byte("\nnot an entry"), 0o600))
				r.reopen()
				before["remade"] = trashtest.Entry{Content: trashtest.Sum([]byte("5"))}
				r.lostNothing(before)
				sure(r.Expire(Limits{DisposableAge: time.Nanosecond}))
				r.restore("d/b")
				r.has("d/b", "2")
				r.restore("other")
				r.lostNothing(before)
			}
		})
	}
}

func TestDamagedRangesAreNotUsed(t *testing.T) {
	for _, spoil := range []func(f *os.File) error{
		func(f *os.File) error { return f.Truncate(100) },
		func(f *os.File) error { _, err := f.WriteAt([]byte("?"), 100); return err },
		func(f *os.File) error { return os.Remove(f.Name()) },
	} {
		r := newRig(t)
		r.noClones.Store(true)
		r.put("db", large())
		id := r.run(writeAt("db", 0, "x"))
		r.must(spoil(r.open("../data/stores/" + storeName(r.source) + "/ops/" + id + "/ranges/1")))
		_, err := r.Reader().Content(id + ".1")
		r.fails(err, ErrCannotRebuild)
		_, err = r.Undo(r.Context(), UndoOptions{})
		equal(t, "the undo failed", err != nil, true)
		r.has("db", patched(large(), 0, "x"))
	}
}

func TestALinkMadeToRescueAFileDoesNotCostItsPlaceInTheTrash(t *testing.T) {
	r := newRig(t)
	r.put("a", "old a", "b", "old b", "new a", "x", "new b", "x")
	id := r.run(mv("new a", "a"), mv("new b", "b"))
	r.must(os.Link(sure(r.Newest("a")).Location, r.abs("rescued")))
	text := sure(r.root.ReadFile(journal.FileName(id)))
	r.must(os.Truncate(filepath.Join(r.Dir(), journal.FileName(id)), int64(bytes.LastIndex(text, []byte("\nend")))))
	r.reopen()
	r.keeps("a", "old a")
}
