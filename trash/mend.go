package trash

import (
	"context"
	"fmt"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// mendInterrupted takes back the part of an undo that was done when its process died.
func (s *Store) mendInterrupted(v *view, o UndoOptions) ([]string, error) {
	entries, err := v.entries()
	if err != nil {
		return nil, err
	}
	// Only the latest: after later work, a half-done undo is just another operation.
	for _, e := range entries {
		if e.IsHalfDoneUndo() && e.LastChange > 0 && e.ID != o.Op {
			paths, err := s.takeBack(o.Info, false, v.interruptedRun(e)...)
			return append(paths, "."), err
		}
		if e.ChangedPrecious() {
			break
		}
	}
	return nil, nil
}

// interruptedRun returns an interrupted undo and those right before it, of which it may have been mending one.
func (v *view) interruptedRun(latest *catalog.Entry) (ids []string) {
	for _, e := range v.all[slices.Index(v.all, latest):] {
		if e.IsHalfDoneUndo() {
			ids = append(ids, e.ID)
		} else if e.ChangedPrecious() {
			break
		}
	}
	return ids
}

// abandon takes back what an undo or a restore had done when it failed. done is "undone" or "restored".
func (s *Store) abandon(op *Op, cause error, done string) error {
	if op.lastChange.Load() != 0 {
		if _, err := s.takeBack(op.info, true, op.ID()); err != nil {
			return fmt.Errorf("%w; the %s is half done, and nothing is lost: undoing %s takes it back", cause, op.kind, op.ID())
		}
	}
	return fmt.Errorf("%w; nothing was %s", cause, done)
}

// takeBack reverses undos that did not finish, and so cannot be interrupted itself. The caller holds the lock.
func (s *Store) takeBack(info Info, force bool, ids ...string) ([]string, error) {
	v := s.read()
	defer v.close()
	chosen := selection{allWork: true}
	for _, id := range ids {
		e, err := v.entry(id)
		if err == nil {
			err = v.include(&chosen, e, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	var restored []string
	for _, r := range chosen.records {
		if r.Kind == journal.KindCreate && r.Name != "" && !v.isStillKept(r) {
			restored = append(restored, r.Name)
		}
	}
	s.markRestored(restored)
	sortByTime(chosen.records)
	p, err := v.plan(&chosen)
	if err != nil || len(p.conflicts) > 0 && !force {
		return nil, err
	}
	info.Command, info.Call = "take back an unfinished undo", ""
	_, paths, err := s.execute(context.Background(), v, &chosen, p, UndoOptions{Info: info, Force: force})
	return paths, err
}

// isStillKept reports whether what a record was to bring back never left the store.
func (v *view) isStillKept(r *journal.Record) bool {
	id, _ := journal.ParseID(r.Name)
	j, err := v.journal(id.Op)
	if err != nil || j.BySeq[id.Seq] == nil {
		return false
	}
	kept, _ := v.keptNow(j.BySeq[id.Seq])
	anchor, _ := v.kept.Lstat(anchorOf(j.BySeq[id.Seq].KeptName().String()))
	return kept.Inode() == r.Stat.Inode() || anchor.Exists()
}
