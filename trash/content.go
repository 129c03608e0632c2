package trash

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

const (
	// A file up to smallFile bytes is kept whole when it is written in place.
	smallFile = 1 << 20
	// After maxCopies such copies it is kept by ranges, as when two programs take turns at a database.
	maxCopies = 20
)

// edit is a change to the bytes from start up to end.
type edit struct {
	start, end int64
	truncates  bool
	interrupt  Interrupt
}

// Write keeps what a write of length bytes at offset destroys, and runs do.
func (op *Op) Write(by By, f File, offset, length int64, do func() (Stat, error)) error {
	return op.edit(by, f, edit{start: offset, end: offset + length}, do)
}

// Truncate keeps what a change of length destroys, and runs do.
func (op *Op) Truncate(by By, f File, size int64, do func() (Stat, error)) error {
	return op.edit(by, f, truncation(size), do)
}

func truncation(size int64) edit { return edit{start: size, end: 1<<63 - 1, truncates: true} }

func (e edit) empties() bool { return e.truncates && e.start == 0 }

func (e edit) destroysBelow(length int64) bool { return e.start < length && e.start < e.end }

// overwrites reports whether the edit destroys data of a file of that size in place.
func (e edit) overwrites(size int64) bool { return e.destroysBelow(size) && !e.empties() }

func (op *Op) edit(by By, open File, e edit, do func() (Stat, error)) error {
	if !open.Stat.IsRegular() || open.Path == "" && open.Stat.Nlink == 0 {
		_, err := do()
		return err
	}
	e.interrupt = open.Interrupt
	f := op.store.files.hold(open.Stat.Inode())
	defer op.store.files.release(f)
	journalled, err := op.prepareLatest(f, by, open, e)
	if err != nil {
		return op.explain(err)
	}
	if !journalled {
		_, err := do()
		return err
	}
	if open.Stat.Size == 0 || e.destroysBelow(open.Stat.Size) {
		f.writer = by.Process
	} else if f.writer != by.Process {
		f.writer = 0 // it has added to another's content
	}
	err = op.change(f, do)
	if err != nil && e.empties() && f.span.class == Precious {
		f.span.unsecured, f.span.overwrites = true, true // The old content is still in place, and its copy has had only a barrier.
	}
	if err != nil {
		// It may have got part of the way.
		if st, statErr := fsys.Handle(open.FD).Stat(); statErr == nil {
			f.advance(st)
		}
	}
	return err
}

// change runs do within the file's span.
func (op *Op) change(f *file, do func() (Stat, error)) error {
	if err := fsys.Step("change"); err != nil {
		return err
	}
	return op.withRoom(func() error {
		st, err := do()
		if err == nil {
			_ = fsys.Step("changed")
			f.advance(st)
			if st.Ctime > f.span.until && f.span.isBase {
				op.store.report("note a slow change", f.span.renew())
			}
		}
		return err
	})
}

// prepareEdit keeps what the edit destroys. It reports false for a file with no name left in the source.
func (op *Op) prepareEdit(f *file, by By, open File, e edit) (journalled bool, err error) {
	h := fsys.Handle(open.FD)
	if !f.continues(op, open.Stat) {
		// Another write may have come between the caller's stat and the lock.
		open.Stat, err = h.Stat()
		if err != nil {
			return false, err
		}
	}
	if open.Path != "" && op.store.wasTaken(f, open.Stat) {
		open.Path = ""
	}
	if err := op.detach(f, open.Stat, open.Path == "", open.Interrupt); err != nil {
		return false, err
	}
	if open.Path == "" {
		if now, err := h.Stat(); err != nil || int(now.Nlink) <= op.store.KeptNames(now.Dev, now.Ino) {
			return false, err
		}
	}
	if !f.continues(op, open.Stat) || !f.span.covers(e, open.Stat.Size) {
		err = op.beginWrite(f, by, open, e)
	}
	if err == nil && f.span.ranges != nil && e.destroysBelow(f.span.floor) {
		err = op.keepRanges(f, h, e)
	}
	if err == nil {
		err = op.secure(f, e)
	}
	if err == nil {
		err = f.span.renew() // last, as the steps before can take a while
	}
	return true, err
}

// covers reports whether the edit needs no version of its own.
func (sp *span) covers(e edit, size int64) bool {
	switch {
	case sp.kind != journal.KindCreate && sp.kind != journal.KindWrite:
		return false
	case !e.destroysBelow(size):
		return true
	case e.destroysBelow(sp.reopened), e.empties(), e.truncates && sp.kind == journal.KindCreate:
		return false
	}
	return sp.ranges != nil || !e.destroysBelow(sp.floor)
}

func (op *Op) beginWrite(f *file, by By, open File, e edit) error {
	st, h := open.Stat, fsys.Handle(open.FD)
	r := journal.Record{Kind: journal.KindWrite, Path: open.Path, Stat: st}
	if sp := &f.span; sp.grewFrom != nil && sp.reopened == 0 && !e.truncates && f.continues(op, st) {
		// The file has been extended and is half written. The version to keep is the one from before.
		r.Stat, r.Details = *sp.grewFrom, &journal.Details{Supersedes: sp.seq}
	}
	by.mark(&r)
	f.endSpan(op, st)
	if open.Path == "" {
		r.Path, r.Flags = op.store.formerName(st), r.Flags|journal.FlagNameless
	}
	var err error
	if e.destroysBelow(st.Size) {
		err = op.keepContent(f, &r, h, e)
	} else {
		err = op.recordDelta(&r, h)
	}
	if err != nil {
		return err
	}
	f.beginSpan(op, &r, st)
	f.span.overwrites = e.overwrites(st.Size)
	if by.Class == Precious && r.Stat.Size > 0 {
		f.span.unsecured = !r.KeptWhole() || !h.IsOnlyInMemory(st.Size)
	}
	if !r.KeptWhole() {
		f.span.floor = r.Stat.Size
	}
	if r.Kept == journal.KeptRanges {
		f.span.ranges = &rangesFile{of: f.key, name: op.keptName(&r)}
	}
	if r.Kept != journal.KeptNothing {
		op.noteRewrite(f, by, &r)
	} else if st.Size > 0 {
		f.span.grewFrom = new(st)
	}
	return nil
}

func (s *Store) formerName(st Stat) string {
	if kept, ok := s.removed.get(st.Inode()); ok {
		return kept.Path
	}
	return "unnamed-" + strconv.FormatUint(st.Ino, 10)
}

// keepContent keeps a file whole where that is needed or cheap, and else prepares to keep its ranges.
func (op *Op) keepContent(f *file, r *journal.Record, h fsys.Handle, e edit) error {
	st := r.Stat
	// An undo that takes back an append to a large file does not copy all of it.
	trims := op.kind != KindCommand && st.Size > smallFile && e.start > st.Size/2
	if e.truncates && !trims {
		return op.keepWhole(r, h, e.interrupt)
	}
	f.copies++
	if f.copies <= maxCopies {
		if st.Size <= smallFile {
			return op.keepWhole(r, h, e.interrupt)
		}
		if op.keepClone(r, h) {
			return nil
		}
	}
	r.Kept = journal.KeptRanges
	return op.recordDelta(r, h)
}

// recordDelta journals a version that rests on the file itself, which must therefore be on the disk as well.
func (op *Op) recordDelta(r *journal.Record, h fsys.Handle) error {
	if r.Class() == Disposable || r.Stat.Size == 0 {
		return op.record(nil, r)
	}
	if r.Stat.Size <= largestSummed {
		r.Sum, _ = fsys.SumOf(h, r.Stat.Size) // none if the file is being cut short in the source
	}
	if err := h.Barrier(); err != nil {
		return fmt.Errorf("keep %s: %w", r.Path, err)
	}
	return op.record(nil, r)
}

func (op *Op) keepWhole(r *journal.Record, h fsys.Handle, interrupt Interrupt) error {
	err := op.keepCopy(r, func(to fsys.Dir, name string) error { return to.CopyFile(name, h, unsynced(r.Stat), interrupt) })
	if err != nil {
		return fmt.Errorf("keep %s: %w", r.Path, err)
	}
	return nil
}

// readable gives a copy a mode that lets its owner rescue it. The record has the true one.
func readable(st Stat) Stat {
	st.Mode |= 0o400
	return st
}

// unsynced gives the attributes of a copy for keepCopy.
func unsynced(st Stat) Stat {
	if st.IsRegular() {
		st.Mode |= fsys.UnsyncedMark
	}
	return readable(st)
}

func (op *Op) keepClone(r *journal.Record, h fsys.Handle) bool {
	if op.store.noClones.Load() {
		return false
	}
	// A clone takes no space until the file changes; a block stands for that.
	plain := r.Details
	r.Edit().Bytes = fsys.BlockSize
	err := op.keepCopy(r, func(to fsys.Dir, name string) error { return to.CloneFile(name, h, unsynced(r.Stat)) })
	if err != nil {
		r.Details = plain
		op.store.noClones.Store(errors.Is(err, errors.ErrUnsupported))
	}
	return err == nil
}

// SetAttr journals a change of mode, owner or times, and runs do.
func (op *Op) SetAttr(by By, at Place, do func() (Stat, error)) error {
	return op.setMetadata(at, &journal.Record{Kind: journal.KindAttr, Author: by.Author, Flags: journal.ClassFlag(by.Class)}, do)
}

// SetXattr journals the old value of an extended attribute, and runs do.
func (op *Op) SetXattr(by By, at Place, name string, do func() (Stat, error)) error {
	return op.setMetadata(at, &journal.Record{Kind: journal.KindXattr, Flags: journal.ClassFlag(by.Class), Details: &journal.Details{Name: name}}, do)
}

func (op *Op) setMetadata(at Place, r *journal.Record, do func() (Stat, error)) error {
	f := op.store.files.hold(at.Stat.Inode())
	defer op.store.files.release(f)
	if at.Path != "" && op.store.wasTaken(f, at.Stat) {
		at.Path = ""
	}
	if err := op.detach(f, at.Stat, at.Path == "", at.Interrupt); err != nil {
		return err
	}
	if at.Path == "" {
		_, err := do()
		return err
	}
	var err error
	if f.continues(op, at.Stat) && (r.Kind == journal.KindAttr || f.span.kind == journal.KindCreate || f.span.kind == journal.KindXattr && f.span.xattr == r.Name) {
		err = f.span.renew()
	} else {
		err = op.beginMetadata(f, at, r)
	}
	if err != nil {
		return err
	}
	return op.change(f, do)
}

func (op *Op) beginMetadata(f *file, at Place, r *journal.Record) error {
	f.endSpan(op, at.Stat)
	r.Path, r.Stat = at.Path, at.Stat
	if r.Kind == journal.KindXattr {
		for _, x := range op.store.parentOf(at).Xattrs(at.Name, at.Stat) {
			if x.Name == r.Name {
				r.Xattrs = []fsys.Xattr{x}
			}
		}
	}
	if err := op.record(nil, r); err != nil {
		return err
	}
	f.beginSpan(op, r, at.Stat)
	if r.Kind == journal.KindXattr {
		f.span.xattr = r.Name
	}
	return nil
}
