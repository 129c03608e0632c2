package hook

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/fallback"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/sessions"
)

// checkpointing runs a step that compares a tree with its baseline. A failure stops no tool.
func checkpointing(what string, step func(context.Context) error) (finished bool) {
	debug.SetGCPercent(100) // A large tree makes more garbage than the rest of a hook.
	ctx, cancel := context.WithTimeout(context.Background(), checkpointLimit)
	defer cancel()
	stepErr, err := within(checkpointLimit+stateLimit, func() (error, error) { return step(ctx), nil })
	if fault := errors.Join(stepErr, err); fault != nil {
		logFault("could not take a checkpoint "+what, fault)
	}
	return err == nil
}

// judgeWithCheckpoints takes the checkpoints before a call that may change files, and judges it by what they cover.
func (c *call) judgeWithCheckpoints() judgement {
	plan := checkpoint.NewPlan(c.dir)
	j := c.judgeInTime(plan.MayCover)
	if j.Rule == unscreened { // The screen that is late still adds to its plan.
		plan = checkpoint.NewPlan(c.dir)
	}
	if !j.needsCheckpoint() {
		return j
	}
	c.record.Overtaken = false // A second hook for the same call has taken it for an earlier one.
	record := c.record         // A step that is late goes on with its own copy.
	if !checkpointing("before "+c.tool, func(ctx context.Context) error { return plan.Begin(ctx, &record, j.Changes) }) {
		return c.judgeInTime(nil)
	}
	c.forPerson = plan.Warning()
	if !plan.IsAsAssumed() {
		return c.judgeInTime(plan.Covers)
	}
	return j
}

// endCheckpoints records what the call changed, and returns what the agent must know of that.
func (c *call) endCheckpoints() (news []notice.Notice) {
	if hasRecord := c.record.Name != ""; !hasRecord && c.isScreened() && c.mayChange() {
		plan := checkpoint.NewPlan(c.dir)
		if j := c.judgeInTime(plan.MayCover); j.needsCheckpoint() && j.Rule != unscreened {
			c.record.Info, c.record.Files = c.info(), c.plan().Files
			plan.Resume(&c.record, j.Changes)
		}
	}
	if len(c.record.Scopes) == 0 {
		return nil
	}
	var outcome checkpoint.Outcome
	if !checkpointing("after "+c.tool, func(ctx context.Context) (err error) {
		outcome, err = checkpoint.End(ctx, c.record, c.request)
		if c.lingersInCheckpoints() {
			err = errors.Join(err, checkpoint.Linger(c.record))
		}
		return err
	}) {
		return nil
	}
	return outcome.News
}

func (c *call) lingersInCheckpoints() bool {
	isAtWork := func(scope sessions.Scope) bool {
		return len(scope.Named) > 0 && fallback.LeftOrphans(c.record.Began, scope.Source)
	}
	return c.runsInBackground() || c.isCommand() && slices.ContainsFunc(c.record.Scopes, isAtWork)
}

// closeOvertaken charges the session's calls that had no event after them, before this event drops their records.
func (c *call) closeOvertaken() {
	if c.phase == unrelated || c.phase == during {
		return
	}
	midTurn := c.phase == before || c.phase == after
	open := slices.DeleteFunc(c.sessionEvent().OpenCalls(), func(other sessions.Call) bool {
		return len(other.Scopes) == 0 || midTurn && (other.Overtaken || other.HasProcess())
	})
	if len(open) > 0 {
		checkpointing("for an earlier call", func(ctx context.Context) error { return checkpoint.CloseOvertaken(ctx, open) })
	}
}
