package trash

import (
	"errors"
	"io/fs"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// moveIn moves a file or tree of the store to a path, and keeps what that replaces if it may.
func (e *editor) moveIn(name string, r *journal.Record, mode RenameMode) error {
	return e.do(func() error {
		from, base, err := e.view.kept.At(name)
		if err != nil {
			return err
		}
		parent, last, err := e.near.At(r.Path)
		if err != nil {
			return err
		}
		at := Place{Dir: parent.Descriptor(), Name: last, Path: r.Path}
		if mode == Replace {
			at.Stat, err = parent.Lstat(last)
			if err != nil {
				return err
			}
		}
		return e.op.retrying(&at, func() error {
			r.Seq = 0
			switch {
			case at.Stat.Exists() && at.Stat.Inode() == r.Stat.Inode():
				return from.Unlink(base) // it is there already
			case at.Stat.Exists():
				return e.moveOver(from, base, at, r)
			}
			err := e.moveToFree(from, base, at, r)
			if mode == Replace && errors.Is(err, fs.ErrExist) {
				return fsys.ErrNameChanged
			}
			return err
		})
	}, location{false, name}, live(r.Path))
}

func (e *editor) moveToFree(from fsys.Dir, base string, at Place, r *journal.Record) error {
	op, s := e.op, e.op.store
	f := s.files.hold(r.Stat.Inode())
	defer s.files.release(f)
	f.endSpan(op, r.Stat)
	confirmKept(f, from, base, r)
	// Another process may have kept the file that was just here, and be about to rename over the path.
	unlock, err := s.lockReplacing()
	if err != nil {
		return err
	}
	defer unlock()
	return op.perform([]Place{at}, func() error { return from.Move(base, s.parentOf(at), at.Name, nil) }, r)
}

func (e *editor) moveOver(from fsys.Dir, base string, at Place, r *journal.Record) error {
	op, s := e.op, e.op.store
	if err := checkRename(r.Stat, at.Stat, Replace); err != nil {
		return err
	}
	returning, f := s.files.holdBoth(r.Stat.Inode(), at.Stat.Inode())
	defer s.files.release(returning)
	defer s.files.release(f)
	returning.endSpan(op, r.Stat)
	confirmKept(returning, from, base, r)
	by := By{Class: r.Class()}
	old := op.removal(f, by, at)
	err := op.replace(replacement{from: from, fromName: base, to: at, old: &old, arrival: r, parents: []Place{at}})
	if fsys.IsOtherDevice(err) {
		// A mount inside the source: there is no atomic way.
		old.Flags &^= journal.FlagReplaced
		r.Seq = 0
		err = op.keepInode(&old, func(to fsys.Dir, name string) error { return op.moveAndCheck(at, &old, to, name) })
		if err == nil {
			err = op.perform(nil, func() error { return from.Move(base, s.parentOf(at), at.Name, nil) }, r)
		}
	}
	if err == nil {
		op.noteRemoved(f, by, &old)
		e.lastKept = &old
	}
	return err
}

// putBack moves what a removal kept to a path. st is the kept file's state.
func (e *editor) putBack(class Class, source *journal.Record, st Stat, path string, mode RenameMode) error {
	s, name, want := e.op.store, source.KeptName().String(), source.Stat
	keptAsCopy := want.Dev != s.dev && want.IsRegular() || source.Has(journal.FlagObserved)
	if keptAsCopy && want.Nlink > 1 && mode == NoReplace && e.relink(class, source, path) {
		return nil
	}
	if mayBeShared(st) {
		err := e.unshare([]*journal.Record{source})
		if err == nil {
			st, err = e.view.kept.Lstat(name)
		}
		if err != nil {
			return fsys.PathError("restore", path, err)
		}
	}
	copyName := ""
	if want.Nlink > 1 && !want.IsDir() {
		// A write may have detached it since it was looked at, leaving an anchor to its other names.
		st, _ = e.view.kept.Lstat(name)
		if anchor, _ := s.root.Lstat(anchorOf(name)); anchor.Inode() == want.Inode() && fsys.SameContent(anchor, want) && anchor.Mode == want.Mode {
			copyName, name, st = name, anchorOf(name), anchor
		}
	}
	r := comeback(class, source, st, path)
	if err := e.moveIn(name, r, mode); err != nil {
		return fsys.PathError("restore", path, err)
	}
	if keptAsCopy {
		e.copiedBack[want.Inode()] = path
	}
	if want.Dev != s.dev {
		// It was copied onto a mount inside the source, and is another inode.
		st, _ = e.near.Lstat(path)
		s.report("note a restored copy", e.op.record(nil, &journal.Record{Kind: journal.KindAfter, Seq: r.Seq, Stat: st}))
	}
	switch {
	case source.Has(journal.FlagTree):
		s.linked.drop(s.linked.under(name)...)
		e.op.forgetFolders()
		e.reset()
	case want.Nlink > 1:
		s.unlist(want.Inode(), name)
		s.dropAnchor(want.Inode(), source.KeptName().String())
		if copyName != "" {
			e.spare = append(e.spare, copyName)
		} else {
			e.moved[name] = path
		}
	}
	// A copy may lack the owner or mode. A file that was changed through another name stays as it is now.
	if fsys.SameAttrs(st, want) || !fsys.SameContent(st, want) || st.Nlink > 1 && !st.IsDir() {
		return nil
	}
	return e.setAttrs(class, path, want, true)
}

// comeback is the record of a kept file's return.
func comeback(class Class, source *journal.Record, st Stat, path string) *journal.Record {
	r := &journal.Record{Kind: journal.KindCreate, Path: path, Stat: st, Flags: journal.ClassFlag(class) | source.Flags&journal.FlagTree}
	r.Details = &journal.Details{Name: source.ID(), Other: source.Stat}
	if source.Has(journal.FlagTree) {
		r.Files, r.Bytes = source.Files, source.Bytes
	}
	return r
}

func (s *Store) dropAnchor(key fsys.Inode, kept string) {
	if s.root.Unlink(anchorOf(kept)) == nil {
		s.unlist(key, anchorOf(kept))
	}
}

// makeInStore has write make a file in the operation's folder. The name is set if one may have been left.
func (e *editor) makeInStore(write func(d fsys.Dir, name string) error) (name string, err error) {
	op, s := e.op, e.op.store
	err = op.withRoom(func() (err error) {
		err = op.announce()
		if err == nil {
			name, err = s.newName(op.dir())
		}
		if err == nil {
			err = write(s.root, name)
		}
		return err
	})
	return name, err
}

// install has write make a file in the store, and moves that to a path.
func (e *editor) install(class Class, path string, mode RenameMode, write func(d fsys.Dir, name string) error) error {
	s := e.op.store
	name, err := e.makeInStore(write)
	r := journal.Record{Kind: journal.KindCreate, Path: path, Flags: journal.ClassFlag(class)}
	if err == nil {
		r.Stat, err = s.root.Lstat(name)
	}
	if err == nil {
		err = e.moveIn(name, &r, mode)
	}
	if err != nil && name != "" {
		_ = s.root.Unlink(name)
	}
	return fsys.PathError("write", path, err)
}

// markRestored notes, in the journals that they came from, the items that an operation has moved back.
func (s *Store) markRestored(ids []string) {
	seqs := map[string][]int{}
	for _, text := range ids {
		if id, ok := journal.ParseID(text); ok && id.Seq > 0 {
			seqs[id.Op] = append(seqs[id.Op], id.Seq)
		}
	}
	for op, list := range seqs {
		_ = s.amend(op, goneRecords(list, journal.FlagRestored)...) // readers also find that the files are not there
	}
}
