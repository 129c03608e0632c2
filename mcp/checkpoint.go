package mcp

import (
	"context"
	"time"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/screen"
)

// checkpointLimit is also how long a command waits for a first baseline. Clients give up on a call after a minute.
const checkpointLimit = 10 * time.Second

// beginCheckpoints does not fail, since the screen is strict wherever they do not cover.
func (c *call) beginCheckpoints(j *job, plan *checkpoint.Plan, changes screen.Changes) {
	ctx, cancel := context.WithTimeout(c.cancelled, checkpointLimit)
	defer cancel()
	if err := plan.Begin(ctx, &j.record, changes); err != nil {
		c.server.Log.Printf("take a checkpoint: %v", err)
	}
}

// endCheckpoints records what a command changed, even if its call was cancelled.
func (c *call) endCheckpoints(j *job, out *executed) error {
	ctx, cancel := context.WithTimeout(c.ctx, checkpointLimit)
	defer cancel()
	outcome, err := checkpoint.End(ctx, j.record, func() consent.Stop { return c.stopOfJob(j, screen.Result{}) })
	j.checkpointed = outcome.Kept
	for _, kept := range outcome.Kept {
		c.server.touch(kept.Source)
	}
	for _, n := range outcome.News {
		out.Held = out.Held || n.Kind == notice.Held
		out.Message += " guardian: " + n.String()
	}
	return err
}

func (c *call) linger(j *job) {
	if err := checkpoint.Linger(j.record); err != nil {
		c.server.Log.Printf("note that %s goes on: %v", j.ID, err)
	}
}
