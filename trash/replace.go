package trash

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A program that works directly in the source can save under a name at any moment, also between a look at
// the name and the change to it. So a name is taken by one call that moves whatever it holds into the
// store, and what has arrived there is looked at afterwards.

var errCannotSwap = errors.New("these files cannot be swapped")

// retrying runs change, and again with a fresh look at the place for as long as another file takes that first.
func (op *Op) retrying(at *Place, change func() error) error {
	const tries = 16
	for range tries {
		err := change()
		if !errors.Is(err, fsys.ErrNameChanged) {
			return err
		}
		at.Stat, _ = op.store.parentOf(*at).Lstat(at.Name)
	}
	return fmt.Errorf("%w: %w", fsys.ErrNameChanged, syscall.EBUSY)
}

// prepareLatest is prepareEdit for content that the source side may write over while it is being kept.
// No call can both look at a file and truncate it, so it looks once more when the slow part is done.
func (op *Op) prepareLatest(f *file, by By, open File, e edit) (journalled bool, err error) {
	tries := 8
	if open.Stat.Size > smallFile {
		tries = 2 // each may be a whole copy
	}
	for {
		before := f.span
		journalled, err = op.prepareEdit(f, by, open, e)
		beganSpan := f.span.op != before.op || f.span.seq != before.seq
		cutShort := errors.Is(err, io.EOF)
		mayLose := err == nil && journalled && (e.truncates || beganSpan && e.destroysBelow(open.Stat.Size))
		tries--
		if tries == 0 || !cutShort && !mayLose {
			return journalled, err
		}
		now, statErr := fsys.Handle(open.FD).Stat()
		if statErr != nil || f.knows(now) && !cutShort {
			return journalled, err
		}
		open.Stat = now
	}
}

// replacement is a rename over a name in the source.
type replacement struct {
	from     fsys.Dir
	fromName string
	to       Place
	// old records the going of what is at to, and arrival the coming of the new file.
	old, arrival *journal.Record
	parents      []Place
}

// replace renames, and keeps what that replaces. The target's name is never missing.
func (op *Op) replace(p replacement) error {
	p.old.Flags |= journal.FlagReplaced
	if p.to.Stat.IsDir() {
		return op.renameOver(p)
	}
	return op.keepInode(p.old, func(kept fsys.Dir, name string) error {
		p.arrival.Seq = 0
		err := op.swapIn(p, kept, name)
		if errors.Is(err, errCannotSwap) {
			p.arrival.Seq = 0
			return op.keepThenRename(p, kept, name)
		}
		return err
	})
}

func (op *Op) renameOver(p replacement) error {
	return op.perform(p.parents, func() error {
		return p.from.Rename(p.fromName, op.store.parentOf(p.to), p.to.Name, Replace)
	}, p.old, p.arrival)
}

// swapIn links the new file to the kept name, exchanges that with the target, and drops the new file's first name.
// After any of these steps, both files have a name.
func (op *Op) swapIn(p replacement, kept fsys.Dir, name string) error {
	if op.store.noExchange.Load() || p.to.Stat.Dev != op.store.dev {
		return errCannotSwap
	}
	if folder, _ := p.from.Stat(); folder.Mode&0o200 == 0 {
		return errCannotSwap // the last step would fail, after the target had changed
	}
	moved, err := linkForSwap(p, kept, name)
	if err != nil {
		return err
	}
	exchange := func() error { return op.store.parentOf(p.to).Rename(p.to.Name, kept, name, Exchange) }
	var displaced Stat
	err = op.perform(p.parents, func() error {
		if err := exchange(); err != nil {
			return op.store.explainExchange(err)
		}
		displaced, _ = kept.Lstat(name)
		err := op.finishSwap(p, moved, displaced)
		if err == nil || exchange() != nil {
			return nil
		}
		displaced, _ = kept.Lstat(name)
		if displaced.Inode() != moved.Inode() {
			return nil // swapping back has caught a save, which must stay kept
		}
		return err
	}, p.old, p.arrival)
	if err != nil {
		_ = kept.Unlink(name) // the new file still has its first name
		return err
	}
	op.correctRemoval(displaced, p.old, p.arrival)
	return nil
}

// finishSwap drops the new file's first name, or says why the swap must be taken back.
func (op *Op) finishSwap(p replacement, moved, displaced Stat) error {
	if displaced.IsDir() {
		return syscall.EISDIR
	}
	_ = fsys.Step("changed")
	if p.arrival.Kind != journal.KindRename {
		return p.from.Unlink(p.fromName) // a name in the store
	}
	return op.dropName(p.from, p.arrival.Path, p.arrival.Class(), moved)
}

func linkForSwap(p replacement, kept fsys.Dir, name string) (Stat, error) {
	err := fsys.Step("link")
	if err != nil {
		return Stat{}, err
	}
	switch err := p.from.Link(p.fromName, kept, name); {
	case fsys.IsFull(err), errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist):
		return Stat{}, err
	case err != nil:
		// Not every filesystem has hard links, and Linux allows none to another user's file.
		return Stat{}, errCannotSwap
	}
	if p.arrival.Stat.IsRegular() && p.arrival.Stat.Size > 0 {
		kept.FlushAsRenameWould(name)
	}
	moved, _ := kept.Lstat(name)
	return moved, nil
}

func (s *Store) explainExchange(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fsys.ErrNameChanged
	case errors.Is(err, syscall.EINVAL), errors.Is(err, errors.ErrUnsupported):
		s.noExchange.Store(true)
		return errCannotSwap
	}
	return err
}

// keepThenRename is for a filesystem that cannot exchange, and for one that is mounted inside the source.
// A save between its last look and its rename is lost, so nothing slow lies between them.
func (op *Op) keepThenRename(p replacement, kept fsys.Dir, name string) error {
	parent := op.store.parentOf(p.to)
	if err := linkOrCopy(parent, p.to, kept, name); fsys.IsMissing(err) {
		return fsys.ErrNameChanged
	} else if err != nil {
		return err
	}
	unlock, err := op.store.lockReplacing()
	if err == nil {
		defer unlock()
		err = op.perform(p.parents, func() error {
			if !parent.StillHas(p.to.Name, p.to.Stat) {
				return fsys.ErrNameChanged
			}
			return p.from.Rename(p.fromName, parent, p.to.Name, Replace)
		}, p.old, p.arrival)
	}
	if err != nil {
		_ = kept.Unlink(name)
	}
	return err
}

// moveAndCheck moves the file at a place to its kept name, as r records.
func (op *Op) moveAndCheck(at Place, r *journal.Record, kept fsys.Dir, name string) error {
	parent := op.store.parentOf(at)
	var arrived Stat
	err := op.perform([]Place{at}, func() error {
		if err := parent.Move(at.Name, kept, name, at.Interrupt); err != nil {
			return err
		}
		arrived, _ = kept.Lstat(name)
		if arrived.IsDir() && kept.Rename(name, parent, at.Name, NoReplace) == nil {
			return syscall.EISDIR
		}
		return nil
	}, r)
	if err == nil && at.Stat.Dev == op.store.dev {
		op.correctRemoval(arrived, r)
	}
	return err
}

// correctRemoval journals the records again if the first, a removal, describes another file than the one that was kept.
func (op *Op) correctRemoval(kept Stat, records ...*journal.Record) {
	s, r := op.store, records[0]
	if !kept.Exists() || kept.Inode() == r.Stat.Inode() && fsys.SameContent(kept, r.Stat) {
		return
	}
	name := op.keptName(r).String()
	if r.Stat.Nlink > 1 {
		s.unlist(r.Stat.Inode(), name)
	}
	op.void(records...)
	r.Stat = kept
	for _, each := range records {
		each.Flags &^= journal.FlagDisposable | journal.FlagRefresh // what was known of the other file does not hold for this one
	}
	op.adopt(records...)
}

// adopt journals a file that is in the store already. The change is made, so a failure is left to recovery, which finds the file by its place.
func (op *Op) adopt(records ...*journal.Record) {
	r := records[0]
	if r.Stat.IsDir() {
		r.Flags |= journal.FlagTree
	} else if r.Stat.Nlink > 1 {
		op.store.report("list a kept hard link", op.store.linked.add(keptLink{r.Stat.Inode(), op.keptName(r).String(), r.Class()}))
	}
	op.store.report("record a kept file", op.record(nil, records...))
}

// dropName removes the name at path of a file that has another. If the name has just passed to a
// different file, that stays, or else is kept, unless the class of whatever lies at that path is disposable.
func (op *Op) dropName(parent fsys.Dir, path string, class Class, file Stat) error {
	_, name := subpath.Split(path)
	if class == Disposable {
		return fsys.IgnoreMissing(parent.Unlink(name))
	}
	r := journal.Record{Kind: journal.KindRemove, Seq: op.nextSeq(), Path: path, Kept: journal.KeptExtra}
	err := op.fill(&r, func(aside fsys.Dir, number string) error {
		if err := parent.Rename(name, aside, number, NoReplace); err != nil {
			return err
		}
		r.Stat, _ = aside.Lstat(number)
		if r.Stat.Inode() == file.Inode() {
			_ = aside.Unlink(number) // it would only be a further name
		} else if aside.Rename(number, parent, name, NoReplace) != nil {
			op.adopt(&r)
		}
		return nil
	})
	cannotSetAside := fsys.IsFull(err) || fsys.IsOtherDevice(err) || fsys.IsMissing(err)
	if !cannotSetAside {
		return err
	}
	if now, err := parent.Lstat(name); now.Inode() != file.Inode() {
		return err
	}
	return fsys.IgnoreMissing(parent.Unlink(name))
}

func linkOrCopy(d fsys.Dir, at Place, to fsys.Dir, name string) error {
	err := d.Link(at.Name, to, name)
	if err == nil || fsys.IsFull(err) || errors.Is(err, fs.ErrExist) {
		return err
	}
	return d.CopyDurably(at.Name, at.Stat, to, name, at.Interrupt)
}
