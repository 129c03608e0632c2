package guard

import (
	"fmt"
	"slices"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// admit decides on a delete. It returns a *Held if that must wait, and EPERM if
// its command was not confirmed. After nil, call complete.
func (g *Gate) admit(d *deletion) error {
	op, t, job := d.op, d.op.tally, g.scheduledJob(d)
	t.mu.Lock()
	defer t.mu.Unlock()
	d.cut = op.script.CutPID()
	d.BulkByItself = g.passed(op.soloTotal(d)) != ""
	if d.counts() {
		t.joinLoop(op, d.when)
		op.renewVerdict(d.when)
	}
	if d.counts() && !op.verdict.allows(d.by) {
		g.lookCloser(d)
	}
	err := g.decide(d, job)
	if err == nil {
		op.deleting.Add(1)
	}
	return err
}

// scheduledJob names the job that runs the file, if its delete should wait for that reason alone.
// A program that deletes it in the course of its own work is taken to be rebuilding it.
func (g *Gate) scheduledJob(d *deletion) string {
	scheduled := g.mount.Load().Scheduled
	precious := !d.Place.Disposable && !d.stat.IsDir()
	if scheduled == nil || !precious || !d.Explicit || d.housekeeping {
		return ""
	}
	return scheduled(d.path)
}

// lookCloser finds the costly facts, if they could spare d a hold or a refusal or
// cannot be had later. It is called with the tally locked, and unlocks it meanwhile.
func (g *Gate) lookCloser(d *deletion) {
	op, t := d.op, d.op.tally
	atLimit := func() bool { return g.passed(plus(t.total, d)) != "" }
	if d.ByGit && !d.askedGit { // It is about to replace the index that vouches for the file.
		t.unlocked(func() { g.askIndex(d) })
	}
	wouldStop := op.hold != nil || op.verdict.covers(d.by) || atLimit()
	nowOrNever := !d.askedGit && d.stat.IsSymlink() // A link cannot be read from the store.
	if !d.counts() || !wouldStop && !nowOrNever {
		return
	}
	t.unlocked(func() { g.examine(d) })
	for upToDate := false; !upToDate && d.counts() && op.hold == nil && atLimit(); {
		upToDate = g.recount(t, d)
	}
}

// decide is called with the tally locked.
func (g *Gate) decide(d *deletion, job string) error {
	op, v := d.op, d.op.verdict
	denied := v.covers(d.by) && !v.allowed
	switch {
	case op.hold != nil && op.hold.ending:
		return op.hold.join(d)
	case v.allows(d.by):
		return nil
	case denied && v.wouldGoOn(d):
		return v.refuse(d.by)
	}
	if d.by.Program().Is(proc.Deleter) && !d.housekeeping {
		op.deleters[d.cut] = true
	}
	switch {
	case !d.counts() && job == "":
		return nil
	case op.hold != nil:
		return op.hold.join(d)
	case denied && v.isAnotherCommand(d.by) && g.approved(op, d.by):
		return nil
	case denied:
		return v.refuse(d.by)
	}
	reason, total := g.holdReason(d, job)
	switch {
	case reason == "":
		op.tally.add(d)
		return nil
	case g.approved(op, d.by):
		return nil
	}
	return g.startHold(d, reason, total).join(d)
}

// holdReason says why a delete that counts must wait, or returns "". total is what it adds up to.
func (g *Gate) holdReason(d *deletion, job string) (reason string, total trash.Tally) {
	t := d.op.tally
	total = plus(t.total, d)
	limit := g.passed(total)
	switch {
	case job != "":
		return fmt.Sprintf("it deletes %s, which a scheduled job runs (%s)", d.path, job), total
	case d.BulkByItself:
		total = d.op.soloTotal(d)
		return "it deletes more than " + g.passed(total), total
	case limit == "":
		return "", total
	case slices.ContainsFunc(t.counted, func(other *deletion) bool { return other.op != d.op }):
		limit += ", with the commands of the last minute"
	}
	return "it deletes more than " + limit, total
}

func (g *Gate) passed(deleted trash.Tally) string {
	return blast.Passed(blast.Limit(g.settings.Load()), deleted)
}

// complete records how an admitted delete went.
func (op *operation) complete(d *deletion, err error) {
	defer op.deleting.Done()
	t := op.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	// A parallel process may have begun another command in the journal meanwhile.
	if cut := op.script.CutPID(); cut != d.cut && (op.deleters[d.cut] || d.tallied) {
		op.deleters[cut] = true
	}
	switch {
	case err == nil:
		op.addSolo(d)
	case d.tallied:
		t.drop(func(other *deletion) bool { return other == d })
	}
}
