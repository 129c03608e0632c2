package trash

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// Create journals a new file, folder, link or node, which do makes exclusively.
func (op *Op) Create(by By, at Place, do func() (Stat, error)) error {
	r := journal.Record{Kind: journal.KindCreate, Path: at.Path}
	by.mark(&r)
	var st Stat
	err := op.perform([]Place{at}, func() error {
		return op.withRoom(func() (err error) {
			st, err = do()
			return err
		})
	}, &r)
	if err != nil {
		return err
	}
	f := op.store.files.hold(st.Inode())
	defer op.store.files.release(f)
	f.endSpan(op, st)
	f.beginSpan(op, &r, st)
	f.creator, f.madeBy, f.writer, f.names, f.copies, f.detached = op, by.Process, by.Process, 1, 0, false
	f.madeAt, f.born = op.command.Load(), st.Mtime
	if st.IsDir() {
		op.mu.Lock()
		addTo(&op.folders, at.Path)
		op.mu.Unlock()
	}
	return nil
}

// Link journals a new name for a file, which do makes.
func (op *Op) Link(by By, from, to Place, do func() (Stat, error)) error {
	if from.Path == "" {
		return op.linkNameless(by, from.Stat, to, do)
	}
	f := op.store.files.hold(from.Stat.Inode())
	defer op.store.files.release(f)
	f.endSpan(op, from.Stat)
	r := journal.Record{Kind: journal.KindLink, Path: from.Path, To: to.Path, Stat: from.Stat}
	by.mark(&r)
	err := op.perform([]Place{to}, func() error {
		_, err := do()
		return err
	}, &r)
	if err == nil {
		f.names++
	}
	return err
}

func (op *Op) linkNameless(by By, st Stat, to Place, do func() (Stat, error)) error {
	f := op.store.files.hold(st.Inode())
	err := op.detach(f, st, true, to.Interrupt)
	op.store.files.release(f)
	if err != nil {
		return err
	}
	return op.Create(by, to, do)
}

// Remove moves a file into the store, or removes an empty folder.
func (op *Op) Remove(by By, at Place) error {
	defer op.startDelete()()
	err := op.retrying(&at, func() error {
		_, err := op.remove(by, at)
		return err
	})
	if err == nil && op.drops(by.Class) {
		op.dropSoon(at.Stat.Size)
	}
	return err
}

func (op *Op) remove(by By, at Place) (*journal.Record, error) {
	if !at.Stat.Exists() {
		return nil, syscall.ENOENT
	}
	f := op.store.files.hold(at.Stat.Inode())
	defer op.store.files.release(f)
	r := op.removal(f, by, at)
	parent, parents := op.store.parentOf(at), []Place{at}
	var err error
	switch {
	case at.Stat.IsDir():
		err = op.perform(parents, func() error { return parent.Rmdir(at.Name) }, &r)
	case f.madeIn(op) && f.names > 1 && int(at.Stat.Nlink) >= f.names:
		// The content lives on under the name that was just given to it, as git does with each object.
		err = op.perform(parents, func() error { return op.dropName(parent, at.Path, by.Class, at.Stat) }, &r)
	default:
		err = op.keepInode(&r, func(to fsys.Dir, name string) error { return op.moveAndCheck(at, &r, to, name) })
	}
	if err == nil {
		op.noteRemoved(f, by, &r)
	}
	return &r, err
}

// removal prepares the record of a name's going.
func (op *Op) removal(f *file, by By, at Place) journal.Record {
	if f.isScratch(op, by, at.Stat) {
		by.Class = Disposable
	}
	f.endSpan(op, at.Stat)
	r := journal.Record{Kind: journal.KindRemove, Path: at.Path, Stat: at.Stat}
	by.mark(&r)
	if at.Stat.IsDir() {
		if xattrs := op.store.parentOf(at).Xattrs(at.Name, at.Stat); xattrs != nil {
			r.Edit().Xattrs = xattrs
		}
	}
	return r
}

func (op *Op) noteRemoved(f *file, by By, r *journal.Record) {
	if r.Kept != journal.KeptNothing && r.Stat.Inode() == f.key {
		op.noteRewrite(f, by, r)
	}
	f.names--
	if f.names < 1 {
		f.creator, f.writer = nil, 0
	}
	f.detached = false
	if r.Stat.IsDir() {
		op.mu.Lock()
		delete(op.folders, r.Path)
		op.mu.Unlock()
	}
}

// Rename renames, and keeps what that replaces. The target's name is never missing.
func (op *Op) Rename(by By, from, to Place, mode RenameMode) error {
	return op.retrying(&to, func() error { return op.tryRename(by, &from, to, mode) })
}

func (op *Op) tryRename(by By, from *Place, to Place, mode RenameMode) error {
	if err := checkRename(from.Stat, to.Stat, mode); err != nil {
		return err
	}
	same := from.Stat.Inode() == to.Stat.Inode()
	isHardLink := from.Stat.Nlink > 1 && !from.Stat.IsDir() && !changesCase(*from, to)
	if same && (from.Path == to.Path || mode == Exchange || isHardLink) {
		return nil // as rename(2) does for two names of one file
	}
	if same || !to.Stat.Exists() {
		return op.renameToFree(by, from, to, mode)
	}
	s := op.store
	moved, target := s.files.holdBoth(from.Stat.Inode(), to.Stat.Inode())
	defer s.files.release(moved)
	defer s.files.release(target)
	if err := op.confirm(from); err != nil {
		return err
	}
	moved.endSpan(op, from.Stat)
	r := renameRecord(by, *from, to)
	if mode == Exchange {
		target.endSpan(op, to.Stat)
		r.Kind, r.Details = journal.KindExchange, &journal.Details{Other: to.Stat}
		return op.rename(*from, to, Exchange, &r)
	}
	old := op.removal(target, By{Class: by.Class, Author: by.Author}, to) // What is renamed over is an earlier version, not a temporary file.
	if by.Refresh {
		old.Flags, r.Flags = old.Flags|journal.FlagRefresh, r.Flags|journal.FlagRefresh
	}
	err := op.replace(replacement{from: s.parentOf(*from), fromName: from.Name, to: to, old: &old, arrival: &r, parents: []Place{*from, to}})
	if err != nil {
		return err
	}
	op.noteRemoved(target, by, &old)
	if from.Stat.IsDir() {
		op.forgetFolders()
	}
	return nil
}

// changesCase reports whether two places are spellings of one name, on a volume that ignores case.
func changesCase(from, to Place) bool {
	return from.Stat.Inode() == to.Stat.Inode() && from.Path != to.Path && strings.EqualFold(from.Path, to.Path)
}

func checkRename(from, to Stat, mode RenameMode) error {
	switch {
	case !from.Exists(), mode == Exchange && !to.Exists():
		return syscall.ENOENT
	case !to.Exists(), mode == Exchange:
		return nil
	case mode == NoReplace:
		return syscall.EEXIST
	case from.IsDir() && !to.IsDir():
		return syscall.ENOTDIR
	case to.IsDir() && !from.IsDir():
		return syscall.EISDIR
	}
	return nil
}

func renameRecord(by By, from, to Place) journal.Record {
	r := journal.Record{Kind: journal.KindRename, Path: from.Path, To: to.Path, Stat: from.Stat}
	by.mark(&r)
	return r
}

// renameToFree also changes the case of a name, where the filesystem takes both spellings for one.
func (op *Op) renameToFree(by By, from *Place, to Place, mode RenameMode) error {
	f := op.store.files.hold(from.Stat.Inode())
	defer op.store.files.release(f)
	if err := op.confirm(from); err != nil {
		return err
	}
	f.endSpan(op, from.Stat)
	r, how := renameRecord(by, *from, to), NoReplace
	if to.Stat.Exists() {
		how = Replace
	}
	err := op.rename(*from, to, how, &r)
	if mode == Replace && how == NoReplace && errors.Is(err, fs.ErrExist) {
		return fsys.ErrNameChanged // what has appeared there has to be kept
	}
	return err
}

func (op *Op) rename(from, to Place, mode RenameMode, r *journal.Record) error {
	s := op.store
	err := op.perform([]Place{from, to}, func() error {
		return s.parentOf(from).Rename(from.Name, s.parentOf(to), to.Name, mode)
	}, r)
	if err == nil && (from.Stat.IsDir() || to.Stat.IsDir()) {
		op.forgetFolders()
	}
	return err
}

// forgetFolders follows a folder's move, after which a path may mean another folder.
func (op *Op) forgetFolders() {
	op.mu.Lock()
	defer op.mu.Unlock()
	op.folders = nil
}
