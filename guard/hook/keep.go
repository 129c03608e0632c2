package hook

import (
	"github.com/guardian-fs/guardian/guard/fallback"
)

// keep copies the files that the call would change, and leaves a ticket for the hook after it.
func (c *call) keep(j judgement) error {
	if len(j.Effects) == 0 {
		return nil
	}
	return attempt("keep files before "+c.tool, keepLimit, func() error { return c.snapshot(j) })
}

func (c *call) snapshot(j judgement) error {
	plan, err := fallback.NewPlan(j.Effects, j.settings.MaxBytes)
	if err != nil || c.hasTwin(plan.Fingerprint) {
		return err
	}
	commandLine := ""
	if c.isCommand() {
		commandLine = c.describe()
	}
	kept, err := plan.Keep(c.info(), commandLine)
	if kept.IsEmpty() {
		return err
	}
	t := ticket{Ticket: kept}
	t.Lingers = t.Lingers || c.runsInBackground()
	if err == nil { // A twin must not trust what is incomplete.
		t.State = plan.Fingerprint
	}
	if err := c.leaveTicket(t); err != nil {
		logFault("could not leave a ticket for "+c.tool, err)
	}
	return err
}
