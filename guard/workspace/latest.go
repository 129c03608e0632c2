package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

const latestRequest control.Request[latestArgs, latestReply] = "latest"

// maxPassedOver is how many of the operations that it passed over a workspace reports.
const maxPassedOver = 100

// Why an operation is passed over.
const (
	passedBackground = "background work"
	passedEditor     = "saved in an editor that is still open"
	passedUnseen     = "changed between two calls"
	passedRunning    = "still running"
	passedDisposable = "changed only disposable files"
	passedNotKept    = "nothing of it was kept"
	passedOthers     = "not this session's"
	passedNoPrompt   = "not part of a prompt"
	passedNoSession  = "no agent's work"
)

type latestArgs struct {
	Choice
	Path, Scope string
}

type latestReply struct {
	Op          trash.Operation // without an ID if there is none
	FromCommand int
	PassedOver  []trash.Operation
	Why         []string // for each of those
}

// latest finds the project's latest foreground command, and notes in chosen what it passes over. For a prompt or a session it is the latest that has one.
func (s *Selection) latest(ctx context.Context, choice Choice, chosen *Chosen) (latest Operation, err error) {
	places := chosen.places
	if !choice.isLatest() || len(choice.Paths) == 0 {
		places = s.workPlaces(ctx)
	}
	var passedOver []PassedOver
	for _, p := range places {
		reply, err := latestRequest.Call(ctx, p.in.endpoint(), latestArgs{choice, p.path, p.scope})
		if err != nil && !errors.Is(err, ErrNotFound) {
			if len(places) > 1 { // The latest operation may be in the workspace that could not be read.
				err = errors.Join(err, errors.New("choose a workspace with -C"))
			}
			return latest, err
		}
		if reply.Op.End.After(latest.End) {
			latest, chosen.fromCommand = Operation{reply.Op, p.in}, reply.FromCommand
		}
		for i, op := range reply.PassedOver {
			passedOver = append(passedOver, PassedOver{Operation{op, p.in}, reply.Why[i]})
		}
	}
	passedOver = slices.DeleteFunc(passedOver, func(p PassedOver) bool { return p.End.Before(latest.End) })
	slices.SortStableFunc(passedOver, func(a, b PassedOver) int { return b.End.Compare(a.End) })
	if latest.ID == "" {
		return latest, s.noLatest(ctx, choice, passedOver)
	}
	chosen.PassedOver = passedOver
	return latest, nil
}

// noLatest says that there is nothing to choose, and what there is instead.
func (s *Selection) noLatest(ctx context.Context, choice Choice, passedOver []PassedOver) error {
	text := "nothing to undo"
	switch {
	case choice.Prompt:
		text = "no prompt has a change in effect"
	case choice.Session:
		text = "no session has a change in effect"
	case len(choice.Paths) > 0:
		text += " at those paths"
	}
	if s.Everywhere && len(s.projectPlaces(ctx)) == 0 {
		return ErrNotFound.Errorf("%s in %s; for another workspace, give an id or use -C", text, s.WorkRoot())
	}
	lines := []string{text + "; 'guardian log' shows what has happened, and an id from there names any operation"}
	lines = append(lines, DescribePassedOver(append(passedOver, s.latestBeside(ctx, choice)...))...)
	if choice.Prompt && len(passedOver) > 0 {
		lines = append(lines, "Prompts are known through an agent's hook, which 'guardian setup' registers. Without it, try --session.")
	}
	return ErrNotFound.Errorf("%s", strings.Join(lines, "\n"))
}

// latestBeside returns what the choice would mean beyond the project, in a workspace that holds several.
func (s *Selection) latestBeside(ctx context.Context, choice Choice) []PassedOver {
	choice.CountsUndone = false // It names only what is in effect.
	for _, p := range s.projectPlaces(ctx) {
		if p.scope == "" || len(choice.Paths) > 0 {
			continue
		}
		reply, _ := latestRequest.Call(ctx, p.in.endpoint(), latestArgs{Choice: choice})
		if reply.Op.ID != "" {
			return []PassedOver{{Operation{reply.Op, p.in}, "outside this project"}}
		}
	}
	return nil
}

// DescribePassedOver gives a line for each reason, with the latest operation that it applies to.
func DescribePassedOver(passedOver []PassedOver) (lines []string) {
	counts := map[string]int{}
	for _, p := range passedOver {
		counts[p.Why]++
	}
	for _, p := range passedOver {
		count := counts[p.Why]
		if count == 0 {
			continue
		}
		delete(counts, p.Why)
		why := p.Why
		if count > 1 {
			why += fmt.Sprintf("; %d more like it", count-1)
		}
		what := p.Command
		if p.Role == trash.RoleUnseen && len(p.Paths) > 0 { // No command is known, so its files tell what it was.
			what = strings.Join(p.Paths, ", ")
		}
		lines = append(lines, fmt.Sprintf("Passed over %s (%s): %s", p.ID, why, shortCommand(what)))
	}
	return lines
}

func (w *Workspace) latest(_ context.Context, peer control.Peer, args latestArgs) (reply latestReply, err error) {
	sawChange := false
	for q := (trash.OpQuery{Path: args.Path, Scope: w.scopeAt(args.Scope), All: true, Limit: 16}); ; q.Offset, q.Limit = q.Offset+q.Limit, q.Limit*8 {
		operations, err := w.store.Operations(q)
		for _, op := range operations {
			// The next undo takes back a half-done one by itself, unless other work has followed.
			willBeMended := op.Kind == trash.KindUndo && op.Interrupted && !sawChange
			sawChange = sawChange || op.ChangedPrecious() && !willBeMended
			if willBeMended || !args.considers(op) {
				continue
			}
			why := args.whyPassed(op, peer.PID)
			if why == "" {
				reply.Op, reply.FromCommand = op, w.previousCommand(peer, args, op)
				return reply, nil
			}
			if len(reply.PassedOver) < maxPassedOver && (why != passedDisposable || args.idOf(op) != "") {
				reply.PassedOver, reply.Why = append(reply.PassedOver, op), append(reply.Why, why)
			}
		}
		if err != nil || len(operations) < q.Limit {
			return reply, err
		}
	}
}

// considers holds for an operation that has a change in effect.
func (c Choice) considers(op trash.Operation) bool {
	if c.CountsUndone {
		op.UndoneBy = ""
	}
	changed := op.ChangedPrecious() || op.DisposableChanges > 0 || hasNote(op, trash.NoteNotKept, trash.NoteSkippedGone)
	return changed && op.IsUndoable() && !onlySwapped(op) && !slices.Contains(c.Exhausted, op.ID)
}

// whyPassed returns "" for an operation that can be the latest.
func (c Choice) whyPassed(op trash.Operation, askerPID int) string {
	switch {
	case op.Role == trash.RoleBackground:
		return passedBackground
	case op.Role == trash.RoleUnseen:
		return passedUnseen
	case op.Role == trash.RoleEditor && op.Session == "" && stillRuns(op):
		return passedEditor
	case !mayReach(c.Asker, op):
		return passedOthers
	case !op.ChangedPrecious() && hasNote(op, trash.NoteNotKept, trash.NoteSkippedGone):
		return passedNotKept
	case !op.ChangedPrecious() && !op.ExplicitDelete:
		return passedDisposable
	case c.Prompt && op.Prompt == "":
		return passedNoPrompt
	case c.Session && op.Session == "":
		return passedNoSession
	case c.isLatest() && mayBeServer(op) && !runsUnder(askerPID, op.PID):
		return passedRunning
	}
	return ""
}

func hasNote(op trash.Operation, kinds ...string) bool {
	return slices.ContainsFunc(op.Notes, func(note trash.Note) bool { return slices.Contains(kinds, note.Kind) })
}

func shortCommand(command string) string { return display.Text(display.Shorten(command, 80)) }

// mayBeServer holds for a command that has not ended, where no hook says that it is a call and it has not been told to delete anything.
func mayBeServer(op trash.Operation) bool {
	return op.Prompt == "" && !op.ExplicitDelete && stillRuns(op)
}

// mayReach holds for a person, and for an agent's own work. Where a session is unknown, as in older history, the agent's name decides.
func mayReach(asker trash.Info, op trash.Operation) bool {
	switch {
	case cmp.Or(asker.Session, asker.Agent) == "":
		return true
	case asker.Session != "" && op.Session != "":
		return asker.Session == op.Session
	}
	return op.Agent != "" && asker.Agent == op.Agent
}

// previousCommand narrows an undo from inside a script to the script's previous command.
func (w *Workspace) previousCommand(peer control.Peer, args latestArgs, op trash.Operation) int {
	if w.mount == nil || !args.isLatest() || args.Path != "" || !runsUnder(peer.PID, op.PID) {
		return 0
	}
	commands, err := w.store.Commands(op.ID)
	if err != nil {
		return 0
	}
	return caller.PreviousCommand(peer.PID, op, commands)
}

// stillRuns reports whether the program that an operation records has not ended.
// It is false for an agent or a terminal's shell, whose changes are each asked for apart.
func stillRuns(op trash.Operation) bool {
	if op.Kind != trash.KindCommand || op.SID == 0 || op.Role == trash.RoleInteractive {
		return false
	}
	first, err := proc.Lookup(op.PID)
	return err == nil && first.SID == op.SID && !first.Zombie
}

func runsUnder(pid, ancestor int) bool {
	p, err := proc.Lookup(pid)
	return err == nil && slices.Contains(p.LineagePIDs(), ancestor)
}
