package trash

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"sync"
	"syscall"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

var pathSeed = sync.OnceValue(maphash.MakeSeed)

// keep chooses a place for r's old content, and has put fill it. put must not replace anything.
func (op *Op) keep(r *journal.Record, put func(to fsys.Dir, name string) error) error {
	if err := op.withRoom(func() error { return op.choosePlace(r) }); err != nil {
		return fmt.Errorf("start an operation in the trash: %w", err)
	}
	isRetry := false
	try := func() error {
		if isRetry {
			r.Seq = op.nextSeq() // the last may have been voided
		}
		isRetry = true
		return op.fill(r, put)
	}
	err := op.withRoom(try)
	if r.Kept != journal.KeptExtra && needsAnotherPlace(err) {
		r.Kept = journal.KeptExtra
		err = op.withRoom(try)
	}
	if err == nil {
		op.store.growth.add(max(r.Stat.Size, cmp.Or(r.Details, journal.NoDetails).Bytes))
	}
	return err
}

func needsAnotherPlace(err error) bool {
	if err == nil || fsys.IsFull(err) {
		return false
	}
	_, isUnusable := errors.AsType[*unusablePlace](err)
	return isUnusable || errors.Is(err, fs.ErrExist) || errors.Is(err, syscall.ENAMETOOLONG)
}

// unusablePlace says that a kept path's folders could not be made, as when a kept file has the name of one.
type unusablePlace struct{ error }

func (e *unusablePlace) Unwrap() error { return e.error }

func (op *Op) choosePlace(r *journal.Record) error {
	op.mu.Lock()
	defer op.mu.Unlock()
	if err := op.ready(); err != nil {
		return err
	}
	r.Seq, r.Kept = op.nextSeq(), journal.KeptPlain
	hash := maphash.String(pathSeed(), r.Path)
	if _, repeats := op.used[hash]; repeats {
		r.Kept = journal.KeptNumbered
	}
	addTo(&op.used, hash)
	if folder, _ := subpath.Split(r.Path); subpath.Covers(op.trees, folder) {
		r.Kept = journal.KeptExtra
	}
	if r.Has(journal.FlagTree) {
		addTo(&op.trees, r.Path)
	}
	return nil
}

func (op *Op) fill(r *journal.Record, put func(to fsys.Dir, name string) error) error {
	area, parent, base := op.keptName(r).Parts()
	folder, err := op.folder(area, parent)
	if err != nil {
		return &unusablePlace{err}
	}
	defer op.store.handles.release(folder)
	return put(folder.folder, base)
}

func (op *Op) keptName(r *journal.Record) journal.KeptName {
	return journal.KeptName{Op: op.ID(), Seq: r.Seq, Path: r.Path, Place: r.Kept.Place, Class: r.Class()}
}

// folder opens a folder of the started operation, making it if need be. Release it after use.
func (op *Op) folder(area, path string) (*cached, error) {
	s, key := op.store, handleKey{op, area, path}
	if c := s.handles.get(key); c != nil {
		return c, nil
	}
	if path == "." {
		return s.cacheFolder(key, s.root, op.dir()+"/"+area)
	}
	above, name := subpath.Split(path)
	parent, err := op.folder(area, above)
	if err != nil {
		return nil, err
	}
	defer s.handles.release(parent)
	return s.cacheFolder(key, parent.folder, name)
}

func (s *Store) cacheFolder(key handleKey, parent fsys.Dir, name string) (*cached, error) {
	if err := fsys.Step("folder"); err != nil {
		return nil, err
	}
	if err := fsys.IgnoreExisting(parent.Mkdir(name, 0o700)); err != nil {
		return nil, err
	}
	s.growth.add(fsys.BlockSize)
	opened, err := parent.Sub(name)
	if err != nil {
		return nil, err
	}
	return s.handles.add(key, &cached{folder: opened}), nil
}

// keepCopy has write make a copy of the old content, with the attributes that unsynced gives, and then journals r.
func (op *Op) keepCopy(r *journal.Record, write func(to fsys.Dir, name string) error) error {
	err := op.keep(r, func(to fsys.Dir, name string) error {
		if r.Stat.Size > smallFile {
			if err := op.announce(); err != nil {
				return err
			}
		}
		if err := write(to, name); err != nil {
			return err
		}
		err := vouchForCopy(r, to, name)
		if err == nil {
			err = op.record(nil, r)
		}
		if err != nil {
			_ = to.Unlink(name)
		}
		return err
	})
	if err == nil && r.Stat.IsRegular() {
		op.store.noteUnsynced(r.Stat.Inode(), op.keptName(r))
	}
	return err
}

// vouchForCopy lets a reader tell whether a precious copy has come through a power cut whole.
func vouchForCopy(r *journal.Record, to fsys.Dir, name string) (err error) {
	switch {
	case r.Class() == Disposable || !r.Stat.IsRegular():
		return nil
	case r.Stat.Size > largestSummed:
		return to.WriteOutCopy(name)
	}
	r.Sum, err = to.SumFile(name)
	return err
}

// keepInode has put move or link a file into the store.
func (op *Op) keepInode(r *journal.Record, put func(to fsys.Dir, name string) error) error {
	s := op.store
	err := op.keep(r, func(to fsys.Dir, name string) error {
		if r.Stat.Nlink < 2 {
			return put(to, name)
		}
		link := keptLink{r.Stat.Inode(), op.keptName(r).String(), r.Class()}
		return s.linked.listAhead([]keptLink{link}, func() error { return put(to, name) })
	})
	if err == nil {
		s.removed.put(r.Stat.Inode(), op.keptName(r))
	}
	return err
}
