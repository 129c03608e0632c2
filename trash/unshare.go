package trash

import (
	"errors"
	"os"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

// A kept file that is a link to an object of the pool has the pool's mode and time, and its record has its own.
// It must never be moved into the source, where a write would change every version that shares it. So before
// it comes back, a copy with its own attributes takes its place in the store.

// ownState turns the state of a record's kept file into what it would be if the file were not shared.
// A shared one shows more than one link.
func ownState(r *journal.Record, kept Stat) Stat {
	if !pool.IsObject(kept) || !r.Stat.IsRegular() || kept.Inode() == r.Stat.Inode() && fsys.SameAttrs(kept, r.Stat) {
		return kept
	}
	own := r.Stat
	own.Dev, own.Ino, own.Size, own.Nlink = kept.Dev, kept.Ino, kept.Size, max(kept.Nlink, 2)
	return own
}

func mayBeShared(st Stat) bool { return st.IsRegular() && st.Nlink > 1 }

// isShared also holds for an object that someone has written to in the store, and for one whose record was lost.
func isShared(r *journal.Record, kept Stat) bool {
	hadOtherNames := r.Stat.Nlink > 1 && !r.Has(journal.FlagRecovered)
	if kept.Inode() == r.Stat.Inode() && hadOtherNames && fsys.SameAttrs(kept, r.Stat) {
		return false
	}
	return mayBeShared(ownState(r, kept)) && (pool.IsObject(kept) || r.Stat.Nlink == 1)
}

// unshare gives each of the records whose kept file is shared a copy of its own.
func (e *editor) unshare(records []*journal.Record) error {
	s := e.op.store
	var shared []*journal.Record
	var copies, precious []string
	defer func() {
		for _, name := range copies {
			_ = s.root.Unlink(name) // those that are left after a failure
		}
	}()
	for _, r := range records {
		if st, _ := e.view.kept.Lstat(r.KeptName().String()); !isShared(r, st) {
			continue
		}
		name, err := e.makeInStore(func(d fsys.Dir, name string) error { return e.copyShared(r, d, name) })
		if err != nil {
			return err
		}
		shared, copies = append(shared, r), append(copies, name)
		if r.KeptClass() == Precious {
			precious = append(precious, name)
		}
	}
	if err := s.syncWithFolders(precious); err != nil {
		return err
	}
	for _, r := range shared {
		parent, base, err := e.view.kept.At(r.KeptName().String())
		err = errors.Join(err, fsys.Step("unshare"))
		if err == nil {
			err = s.root.Rename(copies[0], parent, base, Replace)
		}
		if err != nil {
			return err
		}
		copies = copies[1:]
	}
	return nil
}

func (e *editor) copyShared(r *journal.Record, d fsys.Dir, name string) error {
	from, err := e.view.kept.Open(r.KeptName().String())
	if err != nil {
		return err
	}
	defer from.Close()
	h := fsys.HandleOf(from)
	st, err := h.Stat()
	if err != nil {
		return err
	}
	return d.MakeFile(name, readable(r.Stat), append(h.Xattrs(), r.Xattrs...), func(to *os.File) error { return fsys.CopyData(to, h, st.Size, nil) })
}

// unshareFor readies the files that an undo is about to move back, and tells its actions which inodes those now are.
func (e *editor) unshareFor(actions []action) (err error) {
	var sources []*journal.Record
	var returns []*action
	for i := range actions {
		if a := &actions[i]; a.Kind == StepRestore && a.source != nil && a.source.KeptWhole() && mayBeShared(a.state) {
			sources, returns = append(sources, a.source), append(returns, a)
		}
	}
	if err := e.unshare(sources); err != nil || len(sources) == 0 {
		return err
	}
	now := map[location]Stat{}
	for _, a := range returns {
		name := a.source.KeptName().String()
		a.state, err = e.view.kept.Lstat(name)
		if err != nil {
			return err
		}
		now[location{false, name}] = a.state
	}
	for _, a := range actions {
		if a.version != nil && now[a.version.base].Exists() {
			a.version.baseStat = now[a.version.base]
		}
	}
	return nil
}

// removalsIn returns the records of the files that a restore moves back.
func removalsIn(list []wanted) (removals []*journal.Record) {
	for _, w := range list {
		removals = append(removals, w.Record)
	}
	return slices.DeleteFunc(removals, func(r *journal.Record) bool { return r.Kind != journal.KindRemove || !r.KeptWhole() })
}
