package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

const (
	// deathPoll is how often a waiting thread is checked for a fatal signal. The
	// kernel reports only the first signal of a request, and not which it was.
	deathPoll = 50 * time.Millisecond
	// refreshWait bounds the wait for the kernel to learn of a roll-back.
	refreshWait = 500 * time.Millisecond
	samplePaths = 5
)

// hold is an operation's wait for a person. All its deleters share it.
type hold struct {
	gate    *Gate
	op      *operation
	by      *Caller
	command proc.ID
	path    string
	request consent.Request

	// These belong to tally.mu.
	locked []string // the folders that the kernel holds for waiters
	ending bool     // the answer is being applied

	timeout    timer
	answered   atomic.Bool
	answers    chan answer
	err        error         // what the waiting deletes get
	unrestored error         // why the roll-back was incomplete
	released   chan struct{} // closed when err is set
	settled    chan struct{} // closed when the kernel has been told of a roll-back
}

// answer is how a hold ends.
type answer struct {
	kind   notice.Kind
	cause  string
	always bool
	// only narrows the verdict to one command of a script.
	only proc.ID
}

// Held is the error of a delete that must wait for a person.
type Held struct {
	hold *hold
	tid  int
	// retries means that the delete waits only for the answer to be applied, and is then judged by it.
	retries bool
}

func (h *Held) Error() string { return "held as operation " + h.hold.request.ID }

// Wait returns nil when the delete may be tried again, and EPERM when it was
// denied, timed out or its command is dying; the roll-back is then complete.
// interrupted is closed when the caller gets a signal of any kind.
func (h *Held) Wait(interrupted <-chan struct{}) error {
	poll := time.NewTicker(deathPoll)
	defer poll.Stop()
	for {
		select {
		case <-h.hold.released:
			if h.retries {
				return nil
			}
			return h.hold.err
		case <-interrupted:
			interrupted = nil
		case <-poll.C:
		}
		if h.tid != 0 && proc.Dying(h.tid) {
			h.hold.resolve(answer{kind: notice.Abandoned, cause: "the command was stopped while it waited"})
		}
	}
}

// startHold is called with the tally locked, during a request of next's operation.
func (g *Gate) startHold(next *deletion, reason string, total trash.Tally) *hold {
	op, c := next.op, next.by
	call, command := g.callOf(c)
	now := g.clock.Now()
	h := &hold{
		gate: g, op: op, by: c, command: command.ID, path: next.path,
		answers: make(chan answer, 1), released: make(chan struct{}), settled: make(chan struct{}),
		request: consent.Request{
			ID: op.ID(), Call: call, Origin: consent.Mount, Reason: reason, Agent: c.Agent(), ConfirmBy: g.settings.Load().ConfirmBy,
			Time: now, Deadline: now.Add(g.settings.Load().HoldTimeout), Daemon: os.Getpid(),
			Files: total.Files, Bytes: total.Bytes, Paths: []string{next.path},
		},
	}
	for _, d := range slices.Backward(op.tally.counted) {
		if len(h.request.Paths) < samplePaths {
			h.request.Paths = append(h.request.Paths, d.path)
		}
	}
	if title := op.script.Title(); title != caller.Shown(call.Command) {
		h.request.Within = title
	}
	op.hold = h
	op.deleters[next.cut] = true
	g.mu.Lock()
	op.active++ // This stops the quiet clock.
	g.holds[h.request.ID] = h
	g.mu.Unlock()
	h.timeout = g.clock.AfterFunc(g.settings.Load().HoldTimeout, func() {
		h.resolve(answer{kind: notice.TimedOut, cause: "nobody confirmed it within " + config.FormatDuration(g.settings.Load().HoldTimeout)})
	})
	go h.run()
	return h
}

// join makes a delete wait for the answer, and share it. It is called with the tally locked.
func (h *hold) join(d *deletion) *Held {
	h.locked = append(h.locked, path.Dir(d.path))
	return &Held{hold: h, tid: d.by.TID, retries: h.ending}
}

func (g *Gate) liveHolds() []*hold {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.holds))
}

// resolve answers the hold, and reports whether this was the first answer.
func (h *hold) resolve(a answer) bool {
	if h.answered.Swap(true) {
		return false
	}
	h.answers <- a
	return true
}

func (h *hold) run() {
	g := h.gate
	h.saveForRecovery()
	h.announce()
	a := <-h.answers
	h.timeout.Stop()

	restored := h.apply(a)
	if !errors.Is(h.unrestored, context.Canceled) { // Else the next mount rolls it back.
		g.records.remove(path.Join(heldFolder, h.request.ID))
	}
	h.record(a)
	h.conclude(a)
	refreshed := h.refresh(restored)
	g.mu.Lock()
	if g.holds[h.request.ID] == h {
		delete(g.holds, h.request.ID)
	}
	g.mu.Unlock()
	g.leave(h.op)
	close(h.released)
	refreshed()
	close(h.settled)
}

func (h *hold) announce() {
	g, id := h.gate, h.request.ID
	if _, err := g.approvals.Hold(h.request); err != nil {
		g.logf("list operation %s as held: %v", id, err)
	}
	tell(h.by, g.report(h.op, h.by, notice.Notice{
		Kind: notice.Held, Path: h.path, Reason: h.request.Reason, AgentPID: agentPID(h.by),
		Instead: fmt.Sprintf("It waits %s for a person to run `guardian confirm %s` or `guardian deny %[2]s` in another terminal.",
			config.FormatDuration(g.settings.Load().HoldTimeout), id),
	}), true)
}

// apply records the verdict and, unless it is yes, puts back what was deleted. A roll-back can wait
// long for the store, so it holds no lock: the operation's deletes wait as held ones do, and others go on.
func (h *hold) apply(a answer) (restored []string) {
	op, t := h.op, h.op.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	h.ending = true
	t.unlocked(op.deleting.Wait)
	if a.kind == notice.Confirmed {
		op.allow(a.only, h.gate.clock.Now())
		t.drop(func(*deletion) bool { return true })
	} else {
		restored = h.deny(a)
	}
	op.hold, t.looped = nil, h.gate.clock.Now()
	return restored
}

// deny is called with the tally locked, and unlocks it for the roll-back.
func (h *hold) deny(a answer) (restored []string) {
	op, t, parts := h.op, h.op.tally, h.parts()
	t.drop(func(d *deletion) bool {
		return slices.ContainsFunc(parts, func(p part) bool { return p.Op == d.op.ID() })
	})
	t.unlocked(func() { restored, h.unrestored = h.gate.rollBack(parts) })
	op.verdict = &verdict{only: a.only, process: h.by.ID, command: h.command, used: h.gate.clock.Now(), outcome: h.notice(a)}
	op.solos, h.err = nil, syscall.EPERM
	return restored
}

// record updates the list of held requests.
func (h *hold) record(a answer) {
	var err error
	switch approvals := h.gate.approvals; {
	case a.kind == notice.TimedOut:
		late := h.request
		late.Deadline = time.Time{}
		_, err = approvals.Hold(late)
	case a.always:
		err = approvals.Confirm(h.request.ID, true)
	default:
		approvals.Drop(h.request.ID)
	}
	if err != nil {
		h.gate.logf("record the answer to operation %s: %v", h.request.ID, err)
	}
}

func (h *hold) conclude(a answer) {
	n := h.gate.report(h.op, h.by, h.notice(a))
	if a.kind != notice.Confirmed {
		tell(h.by, n, true)
	}
}

// notice advises a person differently from an agent.
func (h *hold) notice(a answer) notice.Notice {
	n := a.notice(h.request.ID, h.path, h.unrestored)
	n.AgentPID = agentPID(h.by)
	if h.request.Agent == "" && h.unrestored == nil {
		n.Instead = ""
		if a.kind == notice.TimedOut {
			n.Instead = fmt.Sprintf("To go ahead, run `guardian confirm %s` and then the same command again.", h.request.ID)
		}
	}
	return n
}

// notice says how the hold with this id ended, and what to do next.
func (a answer) notice(id, path string, unrestored error) notice.Notice {
	n := notice.Notice{Kind: a.kind, Operation: id, Path: path, Reason: a.cause}
	switch {
	case unrestored != nil:
		n.Reason += fmt.Sprintf("; not all that it deleted could be put back (%v)", unrestored)
		n.Instead = "The rest is in the trash: see `guardian trash list`."
	case a.kind == notice.TimedOut:
		n.Reason += ", so what it deleted is back"
		n.Instead = fmt.Sprintf("Do not delete the files another way. Ask the user to run `guardian confirm %s`, then run the same command again.", id)
	case a.kind != notice.Confirmed:
		n.Reason += ", so what it deleted is back"
		n.Instead = "Leave the files, or ask the user what to delete."
	}
	return n
}

// refresh shows the kernel what was restored. What lies in folders that the
// waiters have locked can follow only once they are released, by the function returned.
func (h *hold) refresh(restored []string) (rest func()) {
	refresh := h.gate.mount.Load().Refresh
	bounded := func(paths []string) {
		if refresh == nil || len(paths) == 0 {
			return
		}
		done := make(chan struct{})
		go func() {
			defer close(done)
			refresh(paths)
		}()
		select {
		case <-done:
		case <-time.After(refreshWait):
		}
	}
	var free, locked []string
	for _, each := range restored {
		if slices.Contains(h.locked, path.Dir(each)) {
			locked = append(locked, each)
		} else {
			free = append(free, each)
		}
	}
	bounded(free)
	return func() { bounded(locked) }
}
