package guard

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

const (
	// quietTime is how long an operation stays open without a request.
	quietTime = 2 * time.Second
	// longestPeriod is when an operation that is never quiet is cut.
	longestPeriod = 10 * time.Minute
	// typingGap lies between two redirections that a person typed apart.
	typingGap = 250 * time.Millisecond
)

// operation is an open operation: the requests of one process group.
type operation struct {
	*trash.Op
	first  *caller.Process
	script *caller.Script
	tally  *tally

	// These belong to Gate.mu.
	start, last time.Time
	active      int // requests under way, and a hold
	ended       bool
	timer       timer

	arrivals atomic.Pointer[arrivals] // of the latest mv
	renames  renames

	// deleting counts the admitted deletes that are under way, so that a roll-back misses none. Add under tally.mu.
	deleting sync.WaitGroup
	// These belong to tally.mu.
	hold    *hold
	verdict *verdict
	solos   map[proc.ID]solo
	// deleters holds the pids whose deletes a roll-back takes back.
	deleters map[int]struct{}
}

// within runs change as part of the caller's operation. opens is the path of a
// file that the request opens for writing, if it does.
func (g *Gate) within(c *Caller, opens string, change func(*operation) error) error {
	for {
		op := g.enter(c.Process, opens != "")
		op.script.Follow(c.Process, opens)
		err := change(op)
		g.leave(op)
		if err == nil || !errors.Is(err, trash.ErrEnded) {
			return err
		}
		g.endWhen(op, func() bool { return true })
	}
}

func (g *Gate) enter(p *caller.Process, opens bool) *operation {
	group := p.Origin().Group
	for {
		g.mu.Lock()
		op := g.operations[group]
		if op != nil && (op.active > 0 || !g.outlived(op, p, opens)) {
			op.active++
			g.mu.Unlock()
			return op
		}
		g.mu.Unlock()
		if op != nil {
			g.endWhen(op, op.idle)
		}
		g.begin(p, op)
	}
}

// idle is called with Gate.mu held.
func (op *operation) idle() bool { return op.active == 0 }

// outlived reports whether a request of an open operation's group starts a new one.
func (g *Gate) outlived(op *operation, p *caller.Process, opens bool) bool {
	if op.last.Sub(op.start) > longestPeriod {
		return true
	}
	byTopProcess := op.first == p && len(p.Origin().Chain) == 1
	typedRedirection := opens && byTopProcess && caller.ReadsCommands(p.Process)
	return typedRedirection && g.clock.Now().Sub(op.last) > typingGap
}

func (g *Gate) leave(op *operation) {
	now := g.clock.Now()
	g.mu.Lock()
	op.active--
	op.last = now
	g.mu.Unlock()
}

// begin opens an operation for p's group, unless another request was quicker.
// A command that goes on from the previous period keeps its answer.
func (g *Gate) begin(p *caller.Process, previous *operation) {
	g.learnUsual()
	o := p.Origin()
	if o.JobShell != nil {
		// The shell has moved on from its own redirections.
		g.endIf(func(op *operation) bool { return op.first.ID == o.JobShell.ID })
	}
	op := &operation{first: p}
	if previous != nil {
		previous.tally.mu.Lock()
		if v := previous.verdict; v != nil {
			op.verdict = new(*v)
		}
		previous.tally.mu.Unlock()
	}
	info := trash.Info{
		Command: caller.Shown(o.Headline()), Dir: o.Command.LatestCwd(), Agent: p.Agent(),
		PID: o.Chain[0].PID, SID: o.Chain[0].SID, Role: o.Role(), Call: o.Call(),
	}
	folder, _ := g.files().Relative(info.Dir)

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.operations[o.Group] != nil {
		return
	}
	op.start = g.clock.Now()
	op.Op, op.tally, op.last = g.store.Begin(info), g.tallyOf(o.Owner, op.start), op.start
	op.script = caller.NewScript(op.Op, p, info.Command, folder)
	op.tally.open++
	if began := g.mount.Load().Began; began != nil {
		began(op.ID())
	}
	op.timer = g.clock.AfterFunc(quietTime, func() { g.endIfQuiet(op) })
	g.operations[o.Group] = op
}

func (g *Gate) endIfQuiet(op *operation) {
	now := g.clock.Now()
	paused := op.awaitsGit() && now.Sub(op.start) < longestPeriod
	g.endWhen(op, func() bool {
		left := quietTime
		if op.idle() && !paused {
			left -= now.Sub(op.last)
		}
		if left > 0 {
			op.timer.Reset(left)
		}
		return left <= 0
	})
}

// awaitsGit reports whether the operation's git command still runs. It waits for
// editors and servers with its locks taken, and an undo must not stop there.
func (op *operation) awaitsGit() bool {
	latest := op.script.Latest()
	return latest != nil && latest.Origin().Command.Program().Is(proc.Git) && latest.Origin().Command.Alive()
}

// endWhen ends an open operation if it is due. due runs under Gate.mu, so that no
// request or hold can begin between its answer and the end.
func (g *Gate) endWhen(op *operation, due func() bool) {
	g.mu.Lock()
	ends := !op.ended && due()
	if ends {
		op.ended = true
		op.timer.Stop()
		op.tally.open--
		op.tally.lastEnded = g.clock.Now()
		delete(g.operations, op.first.Origin().Group)
	}
	g.mu.Unlock()
	if !ends {
		return
	}
	if err := op.End(); err != nil {
		g.logf("end operation %s: %v", op.ID(), err)
	}
	if ended := g.mount.Load().Ended; ended != nil {
		ended()
	}
}

// endIf ends the operations that pass the test and have no request or hold under way.
func (g *Gate) endIf(test func(*operation) bool) {
	g.mu.Lock()
	open := slices.Collect(maps.Values(g.operations))
	g.mu.Unlock()
	for _, op := range open {
		if test(op) {
			g.endWhen(op, op.idle)
		}
	}
}

// End ends the operation with this id, if it is open and not held.
func (g *Gate) End(id string) { g.endIf(func(op *operation) bool { return op.ID() == id }) }

// Settle ends the operations whose commands have finished, as the process with
// this pid sees it, without waiting for their quiet seconds. A command that
// still runs keeps its operation, so that looking at the log splits nothing.
func (g *Gate) Settle(pid int) {
	asker, err := proc.Lookup(pid)
	if err != nil {
		asker = &proc.Process{}
	}
	g.endIf(func(op *operation) bool {
		latest := op.script.Latest()
		if latest == nil {
			return false
		}
		command := latest.Origin().CommandBeside(asker)
		return command == nil || !command.Alive() && !latest.Alive()
	})
}
