//go:build linux

package trash

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// played is one random operation and the trees around it.
type played struct {
	id            string
	start         time.Time
	before, after trashtest.Tree
}

// play runs random operations through the store, and the same on a plain folder, which must agree.
func play(r *rig, random *rand.Rand, count int) (history []played) {
	plain := r.TempDir()
	r.must(os.Chmod(plain, 0o755))
	tree := r.tree()
	for range count {
		op := r.Begin(Info{Command: "random"})
		p := played{id: op.ID(), start: time.Now(), before: tree}
		r.Logf("operation %s", op.ID())
		for range 1 + random.IntN(6) {
			if random.IntN(8) == 0 {
				op.Cut(Command{Line: "next"})
			}
			for _, a := range trashtest.Random(random, plain) {
				got, want := r.apply(op, a), a.Apply(plain)
				if r.Logf("  %v: %v", a, got == nil); (got == nil) != (want == nil) {
					r.Fatalf("a plain folder gives %v", want)
				}
				if got != nil {
					break
				}
			}
		}
		r.must(op.End())
		tree = r.tree()
		p.after = tree
		history = append(history, p)
		if random.IntN(30) == 0 {
			r.reopen()
		}
		if random.IntN(10) == 0 {
			r.compactAll()
		}
	}
	if diff := trashtest.Read(r, plain).Timeless().Diff(tree.Timeless()); diff != "" {
		r.Fatal(diff)
	}
	r.compactAll()
	return history
}

func eachSeed(t *testing.T, test func(r *rig, random *rand.Rand)) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	first := trashtest.Size(t, "GUARDIAN_TEST_SEED", 1)
	for seed := first; seed < first+trashtest.Size(t, "GUARDIAN_TEST_SEEDS", 3); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(newRig(t), rand.New(rand.NewPCG(uint64(seed), 0))) })
	}
}

// undoExactly returns "" for an operation that left nothing to undo.
func (r *rig) undoExactly(o UndoOptions, want trashtest.Tree) string {
	r.Helper()
	r.Logf("undo %s", o.Op)
	result, err := r.Undo(r.Context(), o)
	if !errors.Is(err, ErrNothingToUndo) && !errors.Is(err, ErrNotFound) {
		r.must(err)
		r.Logf("  as %s: %q", result.Op, fmt.Sprint(result.Steps))
	}
	r.isTree(want)
	return result.Op
}

func TestUndoingEachOperationGivesEveryEarlierTree(t *testing.T) {
	eachSeed(t, func(r *rig, random *rand.Rand) {
		for _, p := range slices.Backward(play(r, random, 30)) {
			undo := r.undoExactly(UndoOptions{Op: p.id}, p.before)
			if undo != "" && random.IntN(3) == 0 {
				r.compactAll()
				r.undoExactly(UndoOptions{Op: undo}, p.after)
				r.undoExactly(UndoOptions{Op: p.id}, p.before)
			}
		}
	})
}

func TestUndoSinceGivesTheTreeOfThatTime(t *testing.T) {
	eachSeed(t, func(r *rig, random *rand.Rand) {
		history := play(r, random, 30)
		for i := len(history) - 1 - random.IntN(8); i >= 0; i -= 1 + random.IntN(10) {
			r.undoExactly(UndoOptions{Since: history[i].start}, history[i].before)
			r.compactAll()
		}
	})
}

func TestChangesShowBothSidesOfEveryOperation(t *testing.T) {
	eachSeed(t, func(r *rig, random *rand.Rand) {
		for _, p := range play(r, random, 30) {
			changes, err := r.Changes(p.id)
			r.must(ignoreNotFound(err))
			for _, c := range changes {
				from := c.Path
				if c.Kind == ChangeRenamed {
					from = c.From
				}
				before, after := p.before[from], p.after[c.Path]
				// A hard link may have been written through its other name.
				if c.Before.IsRegular() && c.Before.Nlink == 1 && (c.Kind == ChangeDeleted || before.Mtime == c.Before.Mtime) {
					equal(r, fmt.Sprintf("%s: %q before", p.id, from), trashtest.Sum([]byte(readAll(sure(r.Before(c))))), before.Content)
				}
				if c.After.IsRegular() && c.After.Nlink == 1 && after.Mtime == c.After.Mtime {
					equal(r, fmt.Sprintf("%s: %q after", p.id, c.Path), trashtest.Sum([]byte(readAll(sure(r.After(c))))), after.Content)
				}
			}
		}
	})
}

func TestPurgesNeverChangeAnotherVersion(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	eachSeed(t, func(r *rig, random *rand.Rand) {
		history := play(r, random, 30)
		if random.IntN(2) == 0 {
			undo := r.undo(UndoOptions{Since: history[20].start})
			history = append(history, played{id: undo.Op})
			for _, a := range trashtest.Random(random, r.source) {
				op := r.Begin(Info{})
				r.Logf("operation %s: %v: %v", op.ID(), a, r.apply(op, a))
				r.must(op.End())
				history = append(history, played{id: op.ID()})
			}
		}
		sums := map[string]string{}
		files := func() []Item { return sure(r.Items(ItemQuery{Path: ".", All: true})) }
		for _, item := range files() {
			sums[item.ID] = trashtest.Sum([]byte(r.kept(item.ID)))
		}
		for range 12 {
			id := history[random.IntN(len(history))].id
			purged, err := r.Purge(t.Context(), PurgeOptions{IDs: []string{id}})
			if r.Logf("purge %s", id); isNotFound(err) {
				continue
			}
			r.must(err)
			for _, item := range purged.Also {
				equal(r, "the kind of what went too", item.Kind, Appended)
				delete(sums, item.ID)
			}
			left := 0
			for item := range sums {
				if item[:journal.IDLength] == id {
					delete(sums, item)
				}
			}
			for _, item := range files() {
				equal(r, item.ID, trashtest.Sum([]byte(r.kept(item.ID))), sums[item.ID])
				left++
			}
			equal(r, "the number of items", left, len(sums))
		}
	})
}
