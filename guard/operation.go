package guard

import (
	"cmp"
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
	// quietTime ends a period of work by a program that stays up, such as an editor or a server.
	// A call or a command outlasts any pause: after this long, the gate only looks whether it is over.
	quietTime = 2 * time.Second
	// longestPeriod is when an operation is cut that is no tool's call.
	longestPeriod = 10 * time.Minute
	// typingGap lies between two redirections that a person typed apart.
	typingGap = 250 * time.Millisecond
)

// operation is an open operation: the requests of one call, of one command, or of a program for a period.
type operation struct {
	*trash.Op
	work   caller.Work
	role   trash.Role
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
	solos   boundedMap[proc.ID, solo]
	// deleters holds the pids whose deletes a roll-back takes back.
	deleters map[int]bool
}

// within runs change as part of the caller's operation. The change is to file, which the request may open for writing.
func (g *Gate) within(c *Caller, file string, opens bool, change func(*operation) error) error {
	defer g.store.KeepPace() // One change may keep much, such as a pack of git's.
	for {
		op := g.enter(c.Work(g.sessions, file, g.files()), opens)
		op.script.Follow(c.Process, file, opens)
		err := change(op)
		g.leave(op)
		if err == nil || !errors.Is(err, trash.ErrEnded) {
			return err
		}
		g.endWhen(op, func() bool { return true })
	}
}

func (g *Gate) enter(work caller.Work, opens bool) *operation {
	for {
		g.mu.Lock()
		op := g.operations[work.Key]
		if op != nil && (op.active > 0 || !g.startsAnother(op, work, opens)) {
			op.active++
			g.mu.Unlock()
			return op
		}
		g.mu.Unlock()
		if op != nil {
			g.endWhen(op, op.idle)
		}
		g.begin(work, op)
	}
}

// idle is called with Gate.mu held.
func (op *operation) idle() bool { return op.active == 0 }

// startsAnother reports whether a change with an open operation's key starts a new one.
func (g *Gate) startsAnother(op *operation, work caller.Work, opens bool) bool {
	if work.IsCall() {
		return false
	}
	if op.last.Sub(op.start)+op.Skipped() > longestPeriod || work.Background && op.role == trash.RoleCommand {
		return true
	}
	p := work.By
	byTopProcess := op.work.By == p && len(p.Origin().Chain) == 1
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

// begin opens an operation for the work, unless another request was quicker.
// A command that goes on from the previous period keeps its answer.
func (g *Gate) begin(work caller.Work, previous *operation) {
	g.learnUsual()
	p := work.By
	o := p.Origin()
	if o.JobShell != nil {
		// The shell has moved on from its own redirections.
		g.endIf(func(op *operation) bool { return op.work.By.ID == o.JobShell.ID && !op.work.IsCall() })
	}
	op := &operation{work: work, deleters: map[int]bool{}}
	if previous != nil {
		previous.tally.mu.Lock()
		if v := previous.verdict; v != nil {
			op.verdict = new(*v)
		}
		previous.tally.mu.Unlock()
	}
	info := work.Describe(g.newest())
	info.Run = cmp.Or(g.mount.Load().InRun, info.Run)
	info.Session, op.role = cmp.Or(info.Session, info.Run), info.Role
	folder, _ := g.files().Relative(info.Dir)

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.operations[work.Key] != nil {
		return
	}
	op.start = g.clock.Now()
	op.Op, op.tally, op.last = g.store.Begin(info), g.tallyOf(o.Owner, op.start), op.start
	op.script = caller.NewScript(op.Op, work, info.Command, folder)
	op.tally.open++
	if top := o.Chain[0].ID; op.role == trash.RoleCommand && top.After(g.newestCommand) {
		g.newestCommand = top
	}
	op.timer = g.clock.AfterFunc(quietTime, func() { g.endIfOver(op) })
	g.operations[work.Key] = op
}

func (g *Gate) newest() proc.ID {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.newestCommand
}

// endIfOver is called every few seconds while the operation is open.
func (g *Gate) endIfOver(op *operation) {
	now, goesOn := g.clock.Now(), op.goesOn()
	isCommand := op.role == trash.RoleCommand && !op.work.IsCall()
	isOver := op.work.HasEnded() || isCommand && op.latest().IsLeftBehind(g.newest())
	g.endWhen(op, func() bool {
		quietFor := now.Sub(op.last)
		switch {
		case !op.idle():
			quietFor = 0
		case isOver, quietFor >= quietTime && !goesOn:
			return true
		case quietFor >= quietTime:
			op.script.Pause()
			quietFor = 0
		}
		op.timer.Reset(quietTime - quietFor)
		return false
	})
}

// latest returns the origin of the last process to start changing things.
func (op *operation) latest() *caller.Origin { return cmp.Or(op.script.Latest(), op.work.By).Origin() }

// goesOn reports whether the operation's call or command has yet to end. That is not known of a period.
func (op *operation) goesOn() bool {
	latest := op.latest()
	switch op.role {
	case trash.RoleCommand:
		return op.work.AwaitsHook() || latest.GroupLives()
	case trash.RoleInteractive: // A shell without job control runs its commands in its own group.
		return latest.Command != latest.Chain[0] && latest.Command.Alive()
	}
	return false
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
		delete(g.operations, op.work.Key)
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

// Settle ends the operations whose calls or commands have finished, as the process with this pid
// sees it. One that still runs keeps its operation, so that looking at the log splits nothing.
func (g *Gate) Settle(pid int) {
	asker, err := proc.Lookup(pid)
	if err != nil {
		asker = &proc.Process{}
	}
	g.endIf(func(op *operation) bool { return op.work.HasEnded() || op.hasFinishedFor(asker) })
}

// hasFinishedFor does not wait for a call's hook, which never comes if the person has interrupted the agent.
func (op *operation) hasFinishedFor(asker *proc.Process) bool {
	latest := op.script.Latest()
	if latest == nil {
		return false
	}
	o := latest.Origin()
	command := o.CommandBeside(asker)
	switch {
	case command == nil:
		return true
	case command.Alive() || latest.Alive():
		return false
	case op.role != trash.RoleCommand, o.SharesGroup(asker): // A script asks about its own earlier commands.
		return true
	}
	shellMayGoOn := op.work.IsCall() && o.JobShell != nil && o.JobShell.Alive()
	return !shellMayGoOn && !o.GroupLives()
}
