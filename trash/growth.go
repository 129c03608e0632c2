package trash

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// Upkeep follows the work and never polls: each round says how much may be kept before the next.
// A daemon counts that in memory. Without one, the processes add up their counts in a file.

const (
	scheduleName = "upkept"
	// Work that has outrun upkeep waits this long for it, once in each round.
	upkeepPatience = 5 * time.Second
)

// Headroom is how many bytes may be kept, before any sharing, from when a round of upkeep began.
type Headroom struct {
	Due   int64 // until the next round is due
	Limit int64 // until work waits for that round, or 0 if it never does
}

// from returns the totals at which a count that stood at kept reaches the two marks.
func (h Headroom) from(kept int64) (dueAt, limitAt int64) {
	if h.Limit == 0 {
		return kept + h.Due, 0
	}
	return kept + h.Due, kept + h.Limit
}

// growth counts what this process adds to the store.
type growth struct {
	kept, dueAt, limitAt atomic.Int64
	scheduled            atomic.Int64 // how much of it the schedule has been told of
	alarm                chan struct{}
}

// add counts a file, a folder or a range. An empty file counts as a block, for its inode.
func (g *growth) add(bytes int64) {
	g.kept.Add(max(fsys.BlockEnd(bytes), fsys.BlockSize))
	g.ringIfDue()
}

func (g *growth) ringIfDue() {
	if g.kept.Load() > g.dueAt.Load() {
		select {
		case g.alarm <- struct{}{}:
		default:
		}
	}
}

func (g *growth) plan(dueAt, limitAt int64) {
	g.dueAt.Store(dueAt)
	g.limitAt.Store(limitAt)
	select {
	case <-g.alarm:
	default:
	}
	g.ringIfDue()
}

func (g *growth) isPastLimit() bool {
	limit := g.limitAt.Load()
	return limit > 0 && g.kept.Load() > limit
}

// BeginUpkeep starts a round of upkeep, and returns what ends it.
func (s *Store) BeginUpkeep() (end func(Headroom)) {
	own, all := s.growth.kept.Load(), s.readSchedule().kept
	return func(room Headroom) {
		s.growth.plan(room.from(own))
		s.editSchedule(func(plan *schedule) { plan.dueAt, plan.limitAt = room.from(all) })
	}
}

// WatchGrowth returns a channel that receives when this process has used up the headroom: the first, then that of each round.
func (s *Store) WatchGrowth(first Headroom) <-chan struct{} {
	s.growth.plan(first.from(s.growth.kept.Load()))
	return s.growth.alarm
}

// KeepPace follows a daemon's change, and waits while the store is past the limit of its headroom. Call it outside any of the store's calls.
func (s *Store) KeepPace() {
	if g := &s.growth; g.isPastLimit() && !waitWhile(g.isPastLimit, upkeepPatience) {
		g.limitAt.Store(0)
	}
}

// waitWhile reports whether upkeep caught up in time.
func waitWhile(isBehind func() bool, patience time.Duration) bool {
	for deadline := time.Now().Add(patience); isBehind(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// schedule is what the processes of a store without a daemon know of its upkeep.
type schedule struct {
	claimedAt            int64
	kept, dueAt, limitAt int64
}

func (plan schedule) isPastLimit() bool { return plan.limitAt > 0 && plan.kept > plan.limitAt }

// editSchedule returns the schedule as edit leaves it. If that is lost, as on a full disk, upkeep comes sooner.
func (s *Store) editSchedule(edit func(*schedule)) (plan schedule) {
	var unlock func()
	f, err := s.root.Open(scheduleName, os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		unlock, _ = fsys.LockFile(f, fsys.LockWait)
	}
	if unlock == nil {
		edit(&plan)
		return plan
	}
	defer unlock()
	_, _ = fmt.Fscan(bufio.NewReader(f), &plan.claimedAt, &plan.kept, &plan.dueAt, &plan.limitAt)
	before := plan
	edit(&plan)
	if plan != before { // The line has one length, so it covers the last.
		_, _ = f.WriteAt(fmt.Appendf(nil, "%20d %20d %20d %20d\n", plan.claimedAt, plan.kept, plan.dueAt, plan.limitAt), 0)
	}
	return plan
}

func (s *Store) readSchedule() schedule { return s.editSchedule(func(*schedule) {}) }

// ScheduleUpkeep follows a change where no daemon serves. It calls start if the headroom is used up, or if interval has passed since any
// process did so. It waits for that round only past the headroom's limit. first is the headroom until a round has ended.
func (s *Store) ScheduleUpkeep(ctx context.Context, interval time.Duration, first Headroom, start func()) {
	s.readSkippedTime()
	isDue, now, kept := false, s.calendar(), s.growth.kept.Load()
	plan := s.editSchedule(func(plan *schedule) {
		if plan.dueAt == 0 {
			created, _ := s.root.Lstat("source")
			plan.claimedAt = cmp.Or(plan.claimedAt, created.Mtime)
			plan.dueAt, plan.limitAt = first.from(plan.kept)
		}
		plan.kept += kept - s.growth.scheduled.Swap(kept)
		isDue = plan.kept > plan.dueAt || plan.isPastLimit() || time.Duration(now-plan.claimedAt).Abs() >= interval
		if isDue {
			plan.claimedAt, plan.dueAt = now, plan.kept+first.Due
		}
	})
	if isDue {
		start()
	}
	patience := upkeepPatience
	if deadline, isLimited := ctx.Deadline(); isLimited {
		patience = min(patience, time.Until(deadline)/3) // The caller may yet have deletes to put back.
	}
	if plan.isPastLimit() && !waitWhile(func() bool { return s.readSchedule().isPastLimit() }, patience) {
		s.editSchedule(func(plan *schedule) { plan.limitAt = 0 })
	}
}
