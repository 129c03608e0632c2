package guard

import (
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/proc"
)

// verdict is the answer to a hold, which covers the command's later deletes.
type verdict struct {
	allowed bool
	// only narrows it to one process and its children.
	only proc.ID
	// process and command are those that were held.
	process, command proc.ID
	used             time.Time // when it was given or last applied
	// outcome is how the hold ended, and refusals counts the deletes that have failed since.
	outcome  notice.Notice
	refusals int
	failed   proc.ID // the latest process that was given EPERM
}

// refuse fails a delete that was not confirmed. rm goes on to print an error for
// each remaining file, so the outcome is repeated often enough to stay on the screen.
// `rm -f` has failed with its first error, and says nothing of files that it takes for missing.
func (v *verdict) refuse(c *Caller) error {
	const errorsToAScreen = 20
	if v.failed == c.ID && ignoresMissing(c) {
		return syscall.ENOENT
	}
	v.failed = c.ID
	v.refusals++
	if v.refusals%errorsToAScreen == 0 && v.outcome.Kind != "" {
		tell(c, v.outcome, false)
	}
	return syscall.EPERM
}

// ignoresMissing leaves out BusyBox, whose rm -f reports a file that goes missing under it.
func ignoresMissing(c *Caller) bool {
	forces := func(arg string) bool {
		return arg == "--force" || strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "f")
	}
	return path.Base(c.Exe()) == "rm" && slices.ContainsFunc(c.Args(), forces)
}

func (v *verdict) covers(c *Caller) bool {
	return v != nil && (v.only == proc.ID{} || c.Origin().Includes(v.only))
}

func (v *verdict) allows(c *Caller) bool { return v.covers(c) && v.allowed }

// wouldGoOn reports whether d, though it may not count, would leave a tree half
// deleted: it comes from the process that was held, or removes a folder that was put back.
func (v *verdict) wouldGoOn(d *deletion) bool {
	removesFolder := d.stat.IsDir() && d.Place.Counted
	return !d.housekeeping && (d.by.ID == v.process || removesFolder)
}

// isAnotherCommand reports whether c belongs to a later command than the one that was held.
func (v *verdict) isAnotherCommand(c *Caller) bool {
	command, _ := c.Origin().HeldCommand()
	return command.ID != v.command && c.ID != v.process
}

// allow lets the operation's deletes through, and puts them out of a later roll-back's reach.
func (op *operation) allow(only proc.ID, now time.Time) {
	op.verdict = &verdict{allowed: true, only: only, used: now}
	op.deleters, op.solos = map[int]bool{}, nil
}

// renewVerdict drops an answer that no delete has needed for a while: a server
// that is never quiet has gone on to other work.
func (op *operation) renewVerdict(now time.Time) {
	switch v := op.verdict; {
	case v == nil:
	case now.Sub(v.used) > addUpWindow:
		op.verdict = nil
	default:
		v.used = now
	}
}

// denies reports whether c is the very process whose delete was not confirmed.
func (op *operation) denies(c *Caller) bool {
	op.tally.mu.Lock()
	defer op.tally.mu.Unlock()
	return op.verdict != nil && !op.verdict.allowed && op.verdict.process == c.ID
}

// callOf returns what a person would confirm for c, and the process that is.
func (g *Gate) callOf(c *Caller) (consent.Call, *proc.Process) {
	command, line := c.Origin().HeldCommand()
	dir := command.Cwd()
	// The same folder may be mounted elsewhere tomorrow.
	if folder, inside := g.files().Relative(dir); inside {
		dir = g.absolute(folder)
	}
	return consent.Call{Command: line, Dir: dir, Workspace: g.source}, command
}

// approved reports whether a person agreed to c's command beforehand: for good,
// after an earlier time-out, or at the hook. If so, it records the verdict.
func (g *Gate) approved(op *operation, c *Caller) bool {
	call, command := g.callOf(c)
	hasPass := func(p *proc.Process) bool { return g.approvals.ClaimPass(caller.LineOf(p)) }
	switch grant := g.approvals.Claim(call); {
	case grant == consent.Always:
		// The rest of the command line is new, and adds to the same tally.
		op.allow(command.ID, g.clock.Now())
		op.tally.drop(func(d *deletion) bool { return d.op == op })
	case grant == consent.Once, slices.ContainsFunc(c.Origin().Chain, hasPass):
		op.allow(proc.ID{}, g.clock.Now())
		op.tally.drop(func(*deletion) bool { return true })
	default:
		return false
	}
	return true
}
