package mcp

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/fallback"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const (
	defaultTimeout = 30 * time.Second
	maxTimeout     = 24 * time.Hour
	// rollBackTime is what a command gets to report a hold that timed out.
	rollBackTime = 5 * time.Second
)

func executeTools() []tool {
	return []tool{
		newTool("safe_execute", "Run a screened command", openWorld,
			"Run a shell command ("+shellName+") after screening it. Catastrophic commands are blocked, with no override; destructive "+
				"ones that could not be undone need the user's approval. What it deletes or overwrites in the project can be undone. "+
				"Returns the exit status, the start and end of the output with known secrets masked, and what changed with the id to "+
				"undo it. Start servers and watchers with background: true.",
			safeExecute),
		newTool("check_command", "Screen a command", readsOnly,
			"Say whether a command would be allowed, need the user's approval or be blocked, why, and what to do instead. Runs nothing.",
			checkCommand),
	}
}

type executeArguments struct {
	Command        string   `json:"command" jsonschema:"The command line. It gets no input and no terminal."`
	Confirm        bool     `json:"confirm,omitempty" jsonschema:"After CONFIRMATION REQUIRED: ask for the user's approval. It does not lift a block."`
	Cwd            string   `json:"cwd,omitempty" jsonschema:"The folder to run in; by default the project."`
	TimeoutSeconds *float64 `json:"timeoutSeconds,omitempty" jsonschema:"End the command and all that it started after so long: 30 by default, at most 86400. Not for background commands."`
	Background     bool     `json:"background,omitempty" jsonschema:"Return at once with an id for list_processes and safe_kill."`
}

func (in executeArguments) timeout() (time.Duration, error) {
	switch seconds := in.TimeoutSeconds; {
	case seconds == nil:
		return defaultTimeout, nil
	case in.Background:
		return 0, errors.New(`"timeoutSeconds" does not apply to a background command: leave it out, and end the command with safe_kill`)
	case *seconds <= 0 || *seconds > maxTimeout.Seconds():
		return 0, errors.New(`"timeoutSeconds" must be above 0 and at most 86400`)
	default:
		return time.Duration(*seconds * float64(time.Second)), nil
	}
}

type executed struct {
	Message  string      `json:"message"`
	Held     bool        `json:"held,omitempty" jsonschema:"It deleted too much, or a protected file, and those files were put back."`
	ExitCode *int        `json:"exitCode,omitempty" jsonschema:"128 plus the signal's number if one ended it. Absent for a background command."`
	TimedOut bool        `json:"timedOut,omitempty"`
	Stdout   string      `json:"stdout"`
	Stderr   string      `json:"stderr"`
	Changes  []operation `json:"changes,omitempty" jsonschema:"What it did to files, newest first, with the ids for undo_operation."`
	ID       string      `json:"id,omitempty" jsonschema:"For safe_kill, if the command is in the background or left processes running."`
	PID      int         `json:"pid,omitempty"`
}

func (e executed) narrate() (string, bool) {
	text := e.Message
	for _, stream := range [...][2]string{{"stdout", e.Stdout}, {"stderr", e.Stderr}} {
		if stream[1] != "" {
			text += "\n--- " + stream[0] + " ---\n" + strings.TrimSuffix(stream[1], "\n")
		}
	}
	if len(e.Changes) > 0 {
		text += "\n--- changes; undo_operation takes each id ---\n" + string(mustMarshal(e.Changes))
	}
	return text, e.Held || e.TimedOut || e.ExitCode != nil && *e.ExitCode != 0
}

func safeExecute(c *call, in executeArguments) (executed, error) {
	timeout, err := in.timeout()
	if err != nil {
		return executed{}, err
	}
	j, err := c.prepare(in)
	if err != nil {
		return executed{}, err
	}
	defer j.record.End()
	if in.Background {
		if err := j.startInBackground(c.server.Log); err != nil {
			return executed{}, errors.Join(err, j.Settle(false))
		}
		c.linger(j)
		message := fmt.Sprintf("Started in the background with id %s (pid %d). list_processes shows its output; safe_kill ends it.", j.ID, j.Process.PID)
		return executed{Message: message, ID: j.ID, PID: j.Process.PID}, nil
	}
	_ = j.record.Save() // Unrecorded, a mount takes the command for background work, and keeps its changes all the same.
	out, err := c.runToEnd(j, timeout, in.TimeoutSeconds == nil)
	if err != nil {
		return out, errors.Join(err, j.Settle(j.Process.PID != 0))
	}
	ended, leftStrays, settleErr := j.finish()
	settleErr = errors.Join(settleErr, c.endCheckpoints(j, &out))
	if leftStrays {
		c.linger(j)
	}
	if leftStrays && ended.save() == nil {
		out.ID = j.ID
		out.Message += fmt.Sprintf(" It left processes running, whose output is not collected; safe_kill with the id %s ends them.", j.ID)
	}
	out.Message = strings.TrimSpace(out.Message + " " + j.warning)
	out.Changes, err = c.changesOf(j)
	if err != nil || settleErr != nil {
		out.Message += fmt.Sprintf(" What it changed could not be read: %v.", errors.Join(settleErr, err))
	} else if !j.readOnly && len(j.record.Scopes) == 0 && !j.isInMount() {
		out.Message += " This folder has neither a mount nor checkpoints, so only changes that the command line shows are recorded."
	}
	return out, nil
}

// prepare screens a command, and keeps what no mount would.
func (c *call) prepare(in executeArguments) (_ *job, err error) {
	dir := c.folder(in.Cwd)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf(`"cwd" is not a folder: %s`, dir)
	}
	client, err := workspace.Find(dir)
	if err != nil {
		return nil, err
	}
	checkpoints := checkpoint.NewPlan(dir)
	result, settings, err := check(in.Command, shellDialect, dir, checkpoints.MayCover)
	if err != nil {
		return nil, err
	}
	j := newJob(in.Command, dir, client)
	if result.Verdict != screen.Block && !result.ReadOnly {
		c.beginCheckpoints(j, checkpoints, result.Changes)
	}
	defer func() {
		if err != nil {
			j.record.End()
		}
	}()
	if !checkpoints.IsAsAssumed() {
		result, settings, _ = check(in.Command, shellDialect, dir, checkpoints.Covers) // The text has passed.
	}
	switch {
	case result.Verdict == screen.Block:
		return nil, c.block(c.stopOfJob(j, result))
	case len(in.Command) > maxCommand:
		return nil, fmt.Errorf("the command is longer than the %d bytes that this system takes: write a script with safe_write, and run that", maxCommand)
	}
	plan, err := fallback.NewPlan(result.Effects, settings.MaxBytes)
	if err != nil {
		result = fallback.NotKept(result, err)
	}
	if result.Verdict == screen.Confirm {
		if err := c.require(c.stopOfJob(j, result), in.Confirm); err != nil {
			return nil, err
		}
	}
	j.readOnly = result.ReadOnly
	j.warning = strings.TrimSpace(result.Warning + " " + checkpoints.Warning())
	return j, c.keepFor(j, plan)
}

func (c *call) keepFor(j *job, plan fallback.Plan) (err error) {
	c.say("keeping what the command will change")
	j.Ticket, err = plan.Keep(j.record.Info, j.line)
	if err != nil {
		_ = fallback.Ticket{Kept: j.Kept}.Settle(false) // Drops the copies; at worst they stay.
		return c.block(c.stopOfJob(j, screen.Result{
			Reason:  "The command was not run, since what it would change could not be kept: " + err.Error(),
			Instead: "Remove that cause, or ask the user to run it",
		}))
	}
	for _, kept := range j.Kept {
		c.server.touch(kept.Source)
	}
	return nil
}

func (c *call) runToEnd(j *job, timeout time.Duration, waitsForHolds bool) (out executed, err error) {
	stdout, stderr := newCapture(stdoutShare), newCapture(stderrShare)
	if err := c.cancelled.Err(); err != nil {
		return out, err
	}
	if err := j.start(stdout, stderr); err != nil {
		return out, err
	}
	c.say("the command is running")
	ending := c.await(j, timeout, waitsForHolds)
	if ending != "" {
		out.TimedOut = c.cancelled.Err() == nil
		if _, err := j.kill(); err != nil {
			return out, fmt.Errorf("the command %s, but: %w", ending, err)
		}
		<-j.exited
		out.Message = "The command " + ending + ", and was ended with all that it had started. "
	}
	out.ExitCode = &j.exitCode
	out.Message += fmt.Sprintf("Exit status %d.", j.exitCode)
	out.Stdout, out.Stderr = c.render(j.Dir, stdout, stderr)
	return out, nil
}

// await returns "" once the job has exited, or else why it must end.
func (c *call) await(j *job, timeout time.Duration, waitsForHolds bool) string {
	for timer := time.NewTimer(timeout); ; {
		select {
		case <-j.exited:
			return ""
		case <-c.cancelled.Done():
			return "was cancelled"
		case <-timer.C:
		}
		// The default time-out must not cut short a person's time to answer a mount's hold.
		if until := c.heldUntil(j); waitsForHolds && time.Until(until) > 0 {
			timer.Reset(time.Until(until) + rollBackTime)
			continue
		}
		return fmt.Sprintf("timed out after %s", timeout)
	}
}

func (c *call) heldUntil(j *job) (until time.Time) {
	for _, held := range c.Status(c.ctx).Held {
		if !held.Waiting() {
			continue
		}
		if op, err := c.Operation(c.ctx, held.ID); err == nil && j.made(op) {
			return held.Deadline
		}
	}
	return until
}

// changesOf returns what was kept for the job, and what the mounts saw it do.
func (c *call) changesOf(j *job) (changes []operation, err error) {
	var operations []workspace.Operation
	for _, kept := range slices.Concat(j.checkpointed, j.Kept) {
		c.Include(kept.Source)
		if op, err := c.Operation(c.ctx, kept.Op); err == nil {
			operations = append(operations, op)
		} else if !errors.Is(err, workspace.ErrNotFound) {
			return nil, err
		}
	}
	seen, err := c.MountedSince(c.ctx, j.Started)
	for _, op := range seen {
		if j.made(op) {
			operations = append(operations, op)
		}
	}
	for _, op := range operations {
		if len(changes) < defaultPage && (op.ChangedPrecious() || op.DisposableChanges > 0 || len(op.Notes) > 0) {
			changes = append(changes, operationOf(op))
		}
	}
	return changes, err
}
