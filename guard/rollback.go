package guard

import (
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/trash"
)

// part is an operation that a roll-back covers. A loop typed in a terminal has many.
type part struct {
	Op string `json:"op"`
	// Deleters are the pids of the commands to take back. One that has finished and deleted nothing
	// that counts, such as a checkout or a build, is no part of the bulk delete, and is left whole.
	Deleters []int `json:"deleters"`
}

// parts is called with the tally locked.
func (h *hold) parts() (parts []part) {
	h.op.deleters[h.by.PID] = true
	for _, d := range h.op.tally.counted {
		d.op.deleters[d.cut] = true
	}
	for _, op := range h.op.tally.loopOf(h.op) {
		parts = append(parts, part{op.ID(), slices.Sorted(maps.Keys(op.deleters))})
	}
	return parts
}

func (p part) spares(command trash.Command) bool {
	if len(command.Lineage) == 0 {
		return false
	}
	_, deleted := slices.BinarySearch(p.Deleters, command.Lineage[0])
	return !deleted
}

// rollBack puts back what the parts deleted. It goes on past a failure, and returns the last.
func (g *Gate) rollBack(parts []part) (restored []string, unrestored error) {
	for _, each := range slices.Backward(parts) {
		undone, err := g.store.RollBack(g.patience, each.Op, each.spares)
		if undone != nil {
			restored = append(restored, undone.Paths...)
		}
		switch {
		case errors.Is(err, trash.ErrNotFound): // It changed nothing, and so has no journal.
		case err != nil:
			unrestored = err
		case len(undone.Skipped) > 0:
			unrestored = &trash.ConflictError{Conflicts: undone.Skipped}
		}
	}
	return restored, unrestored
}

// unanswered is what the next daemon needs to end a hold.
type unanswered struct {
	Waiting []byte `json:"waiting"` // the path whose delete waits, which may be any bytes
	Parts   []part `json:"turns"`
}

// saveForRecovery records the hold in the store, which unlike the list of requests outlasts a power cut.
func (h *hold) saveForRecovery() {
	h.op.tally.mu.Lock()
	record := unanswered{[]byte(h.path), h.parts()}
	h.op.tally.mu.Unlock()
	content, err := json.Marshal(record)
	if err == nil {
		err = h.gate.records.save(path.Join(heldFolder, h.request.ID), content)
	}
	if err != nil {
		h.gate.logf("record that operation %s is held: %v", h.request.ID, err)
	}
}

// Recover rolls back the holds whose daemons died before anyone agreed. Call it before the mount serves.
func (g *Gate) Recover() {
	entries, err := g.records.list(heldFolder)
	if err != nil {
		g.logf("look for holds that were cut short: %v", err)
	}
	for _, entry := range entries {
		if err := g.recoverHold(entry.Name()); err != nil {
			g.logf("roll back the held operation %s: %v; the next mount tries again", entry.Name(), err)
		}
	}
}

// recoverHold leaves the hold's record in place if it fails.
func (g *Gate) recoverHold(id string) error {
	op, err := g.store.Operation(id)
	if err != nil && !errors.Is(err, trash.ErrNotFound) { // The loop's earlier parts may still have their journals.
		return err
	}
	if op.Running { // in another daemon of this source
		return nil
	}
	name := path.Join(heldFolder, id)
	content, err := g.records.read(name)
	if err != nil {
		return err
	}
	if op.UndoneBy == "" {
		n, unrestored := g.abandon(id, content)
		n.Command, n.Agent = op.Command, op.Agent
		g.reportLate(n)
		if _, conflict := errors.AsType[*trash.ConflictError](unrestored); unrestored != nil && !conflict {
			return unrestored
		}
	}
	g.records.remove(name)
	g.approvals.Drop(id)
	return nil
}

// abandon rolls back a dead daemon's hold by its record, and says how that went.
func (g *Gate) abandon(id string, content []byte) (n notice.Notice, unrestored error) {
	const cause = "its mount died while it waited"
	var record unanswered
	damage := json.Unmarshal(content, &record)
	waiting := string(record.Waiting)
	n = notice.Notice{Kind: notice.Abandoned, Operation: id, Path: waiting, Instead: "`guardian undo " + id + "` puts back what it had deleted."}
	switch st, _ := g.Lstat(waiting); {
	case damage != nil:
		n.Reason = cause + "; nothing was put back, since the record of the hold is damaged"
	case !st.Exists():
		n.Reason = cause + "; nothing was put back, since the rest has been deleted or moved meanwhile"
	default:
		_, unrestored = g.rollBack(record.Parts)
		n = answer{kind: notice.Abandoned, cause: cause}.notice(id, waiting, unrestored)
	}
	return n, unrestored
}

// reportLate is report for an operation that may have ended, or be another daemon's.
func (g *Gate) reportLate(n notice.Notice) {
	if err := g.store.Note(n.Operation, string(n.Kind), n.Path, n.Reason); err != nil {
		g.logf("journal that operation %s was %s: %v", n.Operation, n.Kind, err)
	}
	g.Post(n)
}
