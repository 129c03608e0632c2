//go:build linux

package trash

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/trash/trashtest"
)

// playUnmounted makes random changes in the source itself, with a checkpoint after each few.
func playUnmounted(r *rig, random *rand.Rand, count int) (history []played) {
	r.checkpoint()
	tree := r.tree()
	for i := range count {
		p := played{start: time.Now(), before: tree}
		for range 1 + random.IntN(8) {
			for _, a := range trashtest.Random(random, r.source) {
				err := a.Apply(r.source)
				r.Logf("  %v: %v", a, err == nil)
				if err != nil {
					break
				}
			}
		}
		// Every call changes some file, as the times of folders alone make no operation.
		r.must(os.RemoveAll(r.abs("count")))
		r.put("count", fmt.Sprint(i))
		tree = r.tree()
		p.id, p.after = r.recorded().ID, tree
		r.Logf("operation %s", p.id)
		r.isTree(tree)
		history = append(history, p)
		if i%8 == 7 {
			r.compact()
		}
	}
	return history
}

func TestUndoingEachCheckpointGivesEveryEarlierTree(t *testing.T) {
	eachSeed(t, func(r *rig, random *rand.Rand) {
		for _, p := range slices.Backward(playUnmounted(r, random, 30)) {
			undo := r.undoExactly(UndoOptions{Op: p.id}, p.before)
			if random.IntN(2) == 0 {
				r.findsNothing()
			}
			if random.IntN(3) == 0 {
				r.undoExactly(UndoOptions{Op: undo}, p.after)
				r.undoExactly(UndoOptions{Op: p.id}, p.before)
			}
		}
		r.findsNothing()
	})
}

func TestUndoSinceACheckpointGivesTheTreeOfThatTime(t *testing.T) {
	eachSeed(t, func(r *rig, random *rand.Rand) {
		history := playUnmounted(r, random, 30)
		for i := len(history) - 1 - random.IntN(8); i >= 0; i -= 1 + random.IntN(10) {
			r.undoExactly(UndoOptions{Since: history[i].start}, history[i].before)
			r.findsNothing()
		}
	})
}

func TestCheckpointsShowBothSidesOfEveryChange(t *testing.T) {
	eachSeed(t, func(r *rig, random *rand.Rand) {
		for _, p := range playUnmounted(r, random, 30) {
			for _, c := range sure(r.Changes(p.id)) {
				if c.Before.IsRegular() && c.Content && p.before[c.Path].Mtime == c.Before.Mtime {
					equal(r, fmt.Sprintf("%s: %q before", p.id, c.Path), trashtest.Sum([]byte(readAll(sure(r.Before(c))))), p.before[c.Path].Content)
				}
				if c.After.IsRegular() {
					equal(r, fmt.Sprintf("%s: %q after", p.id, c.Path), trashtest.Sum([]byte(readAll(sure(r.After(c))))), p.after[c.Path].Content)
				}
			}
		}
	})
}
