package trash

import (
	"fmt"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// After a power cut, a change must not be on the disk without what was kept for it. That takes one of three things:
//
//   - Nothing, if the old inode is moved into the store, or if the old content never was on the disk.
//   - A barrier, if the change shows only through metadata, as emptying a file and appending to it do.
//   - A sync, if old data is written over, since the kernel may write the new data out at any moment.

// secure keeps an edit from reaching the disk before what its span has kept. The caller holds f.
func (op *Op) secure(f *file, e edit) error {
	s, sp := op.store, &f.span
	if !sp.unsecured {
		return nil
	}
	var err error
	if sp.overwrites || e.overwrites(sp.state.Size) || sp.state.Dev != s.dev {
		s.noteUnsynced(f.key, sp.kept)
		err = s.syncVersions(f)
	} else {
		err = s.barrier(sp.kept)
	}
	if err != nil {
		return fmt.Errorf("put the old content of %s on disk: %w", sp.kept.Path, err)
	}
	sp.unsecured = false
	return nil
}

// barrier puts a kept file, if there is one, and its journal ahead of every later change of metadata.
func (s *Store) barrier(kept journal.KeptName) error {
	if !s.root.HasBarriers() {
		return s.syncKept([]journal.KeptName{kept}, nil)
	}
	if kept.Place == journal.Nowhere {
		return s.root.Barrier(journal.FileName(kept.Op))
	}
	c := fsys.Cursor{Root: s.root}
	defer c.Reset()
	parent, name, err := c.At(kept.String())
	if err != nil {
		return err
	}
	parent.StartWriteback(name) // so that the two writes overlap
	if err := s.root.Barrier(journal.FileName(kept.Op)); err != nil {
		return err
	}
	return parent.WriteOutCopy(name)
}

// mustPrecedeChange reports whether content would be lost if a change of names or attributes outlived its record.
// Without it, a large file would seem to have been changed unseen, and no version could be built from it.
func mustPrecedeChange(r *journal.Record) bool {
	switch {
	case r.Has(journal.FlagDisposable|journal.FlagObserved) || !r.Stat.IsRegular():
		return false
	case r.Kind == journal.KindRemove:
		return fsys.LooksIncomplete(r.Stat)
	case r.Kind == journal.KindCreate:
		return r.Stat.Size > 0 // It comes back from the store, and would be taken for a new file with the same number.
	}
	return r.Kind != journal.KindWrite && r.Kind != journal.KindSnapshot && r.Stat.Size > largestSummed
}

// orderRecords puts a barrier after records that need one.
func (op *Op) orderRecords(records []*journal.Record) {
	if slices.ContainsFunc(records, mustPrecedeChange) {
		op.orderJournal()
	}
}

func (op *Op) orderJournal() {
	op.store.report("put the journal on disk", op.store.barrier(journal.KeptName{Op: op.ID()}))
}
