package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Checkpoints keep no disposable folder. Whoever types undo after a delete in one means that delete,
// and not the good work before it. So the delete is on record, and undo stops at it once.

const stoppedRequest control.Request[string, control.None] = "stopped"

// noteStopped is the kind of the note on a delete at which an undo has stopped.
const noteStopped = "undo"

// skippedFolderDeletedIn returns a skipped folder in which a call deletes by name, or "".
func skippedFolderDeletedIn(scope sessions.Scope, baseline trash.Baseline) string {
	for _, left := range baseline.LeftOut {
		isDeletedIn := slices.ContainsFunc(scope.Explicit, func(path string) bool { return subpath.Within(path, left.Path) })
		if left.Why == trash.GapSkipped && isDeletedIn {
			return left.Path
		}
	}
	return ""
}

// noteUnkeptDelete records a call that deleted in a skipped folder, unless its operations stop an undo already.
func (w *Workspace) noteUnkeptDelete(call sessions.Call, folder string, recorded []trash.Operation) error {
	stopsUndo := func(op trash.Operation) bool { return op.ChangedPrecious() || hasNote(op, trash.NoteSkippedGone) }
	if slices.ContainsFunc(recorded, stopsUndo) {
		return nil
	}
	op := w.store.Begin(call.Info)
	return errors.Join(op.Note(trash.NoteSkippedGone, folder, "it deleted in "+folder+", and checkpoints keep no disposable folder"), op.End())
}

// stopAtUnkeptDelete fails the first undo that would go past such a delete to earlier work.
func (c Chosen) stopAtUnkeptDelete(ctx context.Context, options UndoOptions) error {
	if len(c.Operations) == 0 {
		return nil
	}
	earlier := c.Operations[0]
	for _, p := range c.PassedOver {
		op := p.Operation.Operation
		isChosenToo := options.idOf(op) == options.idOf(earlier.Operation) || op.Call == earlier.Call
		if p.Why != passedNotKept || !hasNote(op, trash.NoteSkippedGone) || hasNote(op, noteStopped) || isChosenToo {
			continue
		}
		var err error
		if !options.DryRun {
			_, err = stoppedRequest.Call(ctx, p.In.endpoint(), p.ID)
		}
		return errors.Join(fmt.Errorf("nothing was undone: nothing was kept of %s (%s), since checkpoints leave out disposable folders.\n"+
			"The next undo goes on to the work before it (%s), as does: guardian undo %s",
			p.ID, shortCommand(p.Command), shortCommand(earlier.Command), options.idOf(earlier.Operation)), err)
	}
	return nil
}

func (w *Workspace) stopped(_ context.Context, _ control.Peer, id string) (control.None, error) {
	return control.None{}, w.store.Note(id, noteStopped, "", "an undo stopped here, and the next one goes on")
}
