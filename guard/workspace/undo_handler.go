package workspace

import (
	"context"
	"errors"
	"slices"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

func (w *Workspace) undo(ctx context.Context, peer control.Peer, args undoArgs) (_ undoReply, err error) {
	options := args.UndoOptions
	options.Leaves = ownSwapFile
	options.Progress = func(done, total int) { peer.Progress(int64(done), int64(total)) }
	options.Check, options.Repositories, err = w.checker((*guard.Gate).CheckPutBack)
	if err != nil {
		return undoReply{}, err
	}
	if w.mount != nil && !args.DryRun {
		for _, id := range append([]string{args.Op}, args.Also...) {
			w.gate.End(id)
		}
	}
	var undone *trash.Undone
	err = w.betweenCheckpoints(ctx, nil, func() (err error) {
		undone, err = w.store.Undo(ctx, options)
		switch {
		case !errors.Is(err, ErrProtected):
		case w.mayMendProtected(peer, undone):
			options.Check = func(string, trash.Stat) error { return nil }
			undone, err = w.store.Undo(ctx, options)
		case w.mayUnmake(peer, undone):
			undone, err = w.undoUnmaking(ctx, options, undone)
		}
		return err
	})
	if undone == nil {
		return undoReply{}, err
	}
	if !args.DryRun {
		w.changed(undone.Paths)
	}
	if errors.Is(err, trash.ErrNothingToUndo) {
		return undoReply{}, errNothingToUndo.Errorf("%v", err)
	}
	if err == nil && !args.DryRun && w.mount != nil && args.Paths == nil {
		w.gate.Uncount(idsOf(undone.Operations))
	}
	reply := summarize(*undone)
	if err == nil && !args.DryRun {
		w.tellAgents(args.Info, undone.Operations, changedBy(reply.Steps))
	}
	if args.MaxSteps > 0 {
		reply.Steps = reply.Steps[:min(args.MaxSteps, len(reply.Steps))]
	}
	if conflict, isRefused := errors.AsType[*trash.ConflictError](err); isRefused {
		err = ErrConflict.Errorf("nothing was undone: %v", conflict)
	} else if errors.Is(err, ErrProtected) {
		err = ErrProtected.Errorf("nothing was undone: %v", err)
	}
	return reply, err
}

// mayMendProtected reports whether a refused undo may change protected files all the same. Under checkpoints
// nothing kept a command from changing them, and only an undo sets that right. An agent may take back only agents' work.
func (w *Workspace) mayMendProtected(peer control.Peer, refused *trash.Undone) bool {
	if refused == nil || w.mount != nil || w.Baseline().Status == trash.BaselineNone {
		return false
	}
	asker, err := proc.Lookup(peer.PID)
	isAgent := err != nil || asker.Agent() != ""
	return !isAgent || !slices.ContainsFunc(refused.Operations, func(op trash.Operation) bool { return op.Agent == "" })
}

// mayUnmake reports whether a refused undo may remove the secrets that its commands created, which nothing has changed
// since. An agent may take back only what an agent did: a person may have written the file during an allowance.
func (w *Workspace) mayUnmake(peer control.Peer, refused *trash.Undone) bool {
	if refused == nil || len(refused.Conflicts) > 0 {
		return false
	}
	isPerson := w.requirePerson(peer, "undo") == nil
	return !slices.ContainsFunc(refused.Operations, func(op trash.Operation) bool {
		return op.Kind != trash.KindCommand || op.Agent == "" && !isPerson
	})
}

func (w *Workspace) undoUnmaking(ctx context.Context, options trash.UndoOptions, refused *trash.Undone) (*trash.Undone, error) {
	created := map[string]bool{}
	for _, step := range foldReplacements(refused.Steps) {
		created[step.Path] = step.Kind == trash.StepRemove
	}
	check := options.Check
	options.Force = false
	options.Check = func(path string, st trash.Stat) error {
		if created[path] {
			return protected(w.gate.CheckUnmake(path, st))
		}
		return check(path, st)
	}
	if !options.DryRun {
		w.changed(refused.Paths)
	}
	return w.store.Undo(ctx, options)
}

func idsOf(operations []trash.Operation) map[string]bool {
	ids := make(map[string]bool, len(operations))
	for _, op := range operations {
		ids[op.ID] = true
	}
	return ids
}
