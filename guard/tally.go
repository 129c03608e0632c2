package guard

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

const (
	// addUpWindow is how long the deletes of one shell or agent add up.
	addUpWindow = time.Minute
	// In a terminal each rm of a loop is a job, and so an operation, of its own.
	// They are taken for one command if at least minLoop follow within loopGap.
	minLoop = 3
	loopGap = time.Second
	// maxSolos bounds how many of an operation's processes have a total of their own.
	maxSolos = 1024
)

// tally adds up the deletes of one shell or agent.
type tally struct {
	// These belong to Gate.mu.
	open      int // operations
	lastEnded time.Time

	// mu is never held while a file is hashed or put back.
	mu sync.Mutex
	// counted holds the deletes that count as far as is known, and total their sum.
	counted []*deletion
	total   trash.Tally
	added   int // how many there have ever been
	loop    []*operation
	looped  time.Time // when the loop's latest command was heard from
}

// tallyOf is called with g.mu held. Now and then it forgets the tallies whose deletes no longer add up.
func (g *Gate) tallyOf(owner proc.ID, now time.Time) *tally {
	if now.Sub(g.talliesSwept) > addUpWindow {
		g.talliesSwept = now
		maps.DeleteFunc(g.tallies, func(_ proc.ID, t *tally) bool { return t.open == 0 && now.Sub(t.lastEnded) > addUpWindow })
	}
	if g.tallies[owner] == nil {
		g.tallies[owner] = &tally{}
	}
	return g.tallies[owner]
}

func plus(total trash.Tally, d *deletion) trash.Tally {
	return trash.Tally{Files: total.Files + 1, Bytes: total.Bytes + d.stat.Size}
}

func (t *tally) add(d *deletion) {
	d.tallied = true
	t.counted, t.total = append(t.counted, d), plus(t.total, d)
	t.added++
}

func (t *tally) drop(test func(*deletion) bool) {
	t.counted, t.total = slices.DeleteFunc(t.counted, test), trash.Tally{}
	for _, d := range t.counted {
		t.total = plus(t.total, d)
	}
}

func (t *tally) unlocked(slow func()) {
	t.mu.Unlock()
	defer t.mu.Lock()
	slow()
}

// recount drops the deletes that are too old to add to next, or turn out not to count. It
// unlocks the tally while it examines them, and reports whether none was added meanwhile.
func (g *Gate) recount(t *tally, next *deletion) (upToDate bool) {
	t.drop(func(d *deletion) bool { return d.op != next.op && next.when.Sub(d.when) > addUpWindow })
	added, copies := t.added, map[*deletion]*deletion{}
	for _, d := range t.counted {
		copies[d] = new(*d)
	}
	t.unlocked(func() {
		for _, d := range copies {
			g.examine(d)
		}
	})
	for d, examined := range copies {
		d.Deletion, d.askedGit = examined.Deletion, examined.askedGit
	}
	t.drop(func(d *deletion) bool { return !d.counts() })
	return t.added == added
}

// Uncount takes the deletes of these operations out of every tally, if their files are back.
func (g *Gate) Uncount(ids map[string]bool) {
	g.mu.Lock()
	tallies := slices.Collect(maps.Values(g.tallies))
	g.mu.Unlock()
	undone := func(d *deletion) bool {
		if !ids[d.op.ID()] {
			return false
		}
		now, _ := g.Lstat(d.formerPath)
		return now.Exists()
	}
	for _, t := range tallies {
		t.mu.Lock()
		t.drop(undone)
		t.mu.Unlock()
	}
}

// solo is what one process has deleted by itself. Files that its operation made
// are in no tally, so this is the only place where they add up.
type solo struct {
	total   trash.Tally
	anyMade bool
}

func (d *deletion) isMadeAndByHand() bool {
	return d.Made && d.ByHand && d.Place.Counted && !d.stat.IsDir()
}

// soloTotal returns what d's process will have deleted with d, or zero if the tally has all of that.
func (op *operation) soloTotal(d *deletion) trash.Tally {
	s := op.solos[d.by.ID]
	if d.isMadeAndByHand() || s.anyMade && d.counts() {
		return plus(s.total, d)
	}
	return trash.Tally{}
}

func (op *operation) addSolo(d *deletion) {
	if !d.tallied && !d.isMadeAndByHand() {
		return
	}
	s := op.solos[d.by.ID]
	op.solos.set(d.by.ID, solo{plus(s.total, d), s.anyMade || d.Made}, maxSolos)
}

// joinLoop notes a delete by a job of a terminal's shell. The next turn of a
// loop that has had its answer gets the same.
func (t *tally) joinLoop(op *operation, now time.Time) {
	if op.work.By.Origin().JobShell == nil {
		return
	}
	paused := now.Sub(t.looped) > loopGap
	t.looped = now
	if len(t.loop) == 0 {
		t.loop = append(t.loop, op)
		return
	}
	previous := t.loop[len(t.loop)-1]
	inheritsAnswer := len(t.loop) >= minLoop && previous.verdict != nil && op.verdict == nil
	switch {
	case previous == op || slices.Contains(t.loop, op):
		return
	case paused || previous.work.By.Program() != op.work.By.Program():
		t.loop = nil
	case inheritsAnswer:
		op.verdict = &verdict{allowed: previous.verdict.allowed, used: now}
		t.loop = t.loop[len(t.loop)-minLoop:]
	case len(t.loop) > len(t.counted)+minLoop:
		t.loop = t.loop[1:]
	}
	t.loop = append(t.loop, op)
}

// loopOf returns the operations of the loop that op is a turn of, or op alone.
func (t *tally) loopOf(op *operation) []*operation {
	if len(t.loop) >= minLoop && slices.Contains(t.loop, op) {
		return slices.Clone(t.loop)
	}
	return []*operation{op}
}
