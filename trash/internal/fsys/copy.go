package fsys

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	// unfinished is the mode of a copy until it is complete.
	unfinished = 0o200
	// Below cloneFrom bytes a copy is cheaper than a clone, which first flushes the file.
	cloneFrom = 64 << 10
	ChunkSize = 256 << 10
)

// ChunkBuffer holds a chunk, with room to spare for a header.
type ChunkBuffer [ChunkSize + 64]byte

// Chunks is a pool of *ChunkBuffer.
var Chunks = sync.Pool{New: func() any { return new(ChunkBuffer) }}

// CopyData copies size bytes into an empty file, leaving holes as holes.
func CopyData(to *os.File, from Handle, size int64, interrupt Interrupt) error {
	if size <= BlockSize {
		return CopyRange(to, from, copyInKernel(HandleOf(to), from, 0, size), size)
	}
	watch := interrupt.Watch()
	var reached int64
	for part := range from.Data(Extent{0, size}) {
		for at := part.Start; at < part.End; at = reached {
			reached = min(at+InterruptEvery, part.End)
			if err := CopyRange(to, from, copyInKernel(HandleOf(to), from, at, reached), reached); err != nil {
				return err
			}
			if err := watch.Progress(reached - at); err != nil {
				return err
			}
		}
	}
	if reached < size {
		return to.Truncate(size)
	}
	return nil
}

// CopyRange copies the bytes from start up to end to the same offsets.
func CopyRange(to io.WriterAt, from io.ReaderAt, start, end int64) error {
	if start >= end {
		return nil
	}
	buffer := Chunks.Get().(*ChunkBuffer)
	defer Chunks.Put(buffer)
	for ; start < end; start += ChunkSize {
		chunk := buffer[:min(ChunkSize, end-start)]
		if _, err := from.ReadAt(chunk, start); err != nil {
			return err
		}
		if _, err := to.WriteAt(chunk, start); err != nil {
			return err
		}
	}
	return nil
}

// CopyFile makes name a clone or copy of an open file, with its attributes. It leaves nothing if it fails.
func (d Dir) CopyFile(name string, from Handle, st Stat, interrupt Interrupt) error {
	if st.Size >= cloneFrom && d.CloneFile(name, from, st) == nil {
		return nil
	}
	return d.MakeFile(name, st, from.Xattrs(), func(to *os.File) error { return CopyData(to, from, st.Size, interrupt) })
}

// CloneFile is CopyFile where only a clone will do.
func (d Dir) CloneFile(name string, from Handle, st Stat) error {
	if err := d.Clone(name, from); err != nil {
		return err
	}
	f, err := d.Open(name, os.O_WRONLY, 0)
	if err == nil {
		// A version can be shorter than the file that it is taken from.
		err = f.Truncate(st.Size)
		err = errors.Join(err, d.finishFile(name, f, st, from.Xattrs()))
	}
	if err != nil {
		_ = d.Unlink(name)
	}
	return err
}

// MakeFile creates a file, has it filled and gives it its attributes. It leaves nothing if it fails.
func (d Dir) MakeFile(name string, st Stat, xattrs []Xattr, fill func(*os.File) error) error {
	f, err := d.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, unfinished)
	if err != nil {
		return err
	}
	err = errors.Join(fill(f), Step("copy"))
	if err != nil {
		f.Close()
	} else {
		err = d.finishFile(name, f, st, xattrs)
	}
	if err != nil {
		_ = d.Unlink(name)
	}
	return err
}

func (d Dir) finishFile(name string, f *os.File, st Stat, xattrs []Xattr) error {
	SetXattrs(HandleOf(f), xattrs)
	if err := f.Close(); err != nil {
		return err
	}
	err := d.SetAttrs(name, st)
	if err != nil && IsMarked(st) {
		st.Mode &^= UnsyncedMark // FAT has no such bit
		err = d.SetAttrs(name, st)
	}
	return err
}

// CopyEntry copies anything but a folder.
func (d Dir) CopyEntry(name string, st Stat, to Dir, toName string, interrupt Interrupt) error {
	if st.IsRegular() {
		f, err := d.openAnyway(name)
		if err != nil {
			return err
		}
		defer f.Close()
		return to.CopyFile(toName, HandleOf(f), st, interrupt)
	}
	if !st.IsSymlink() {
		return to.MakeSpecial(toName, st, "")
	}
	target, err := d.Readlink(name)
	if err != nil {
		return err
	}
	return to.MakeSpecial(toName, st, target)
}

// MakeSpecial makes a symbolic link to target, a named pipe or the like, with its attributes.
func (d Dir) MakeSpecial(name string, st Stat, target string) (err error) {
	if st.IsSymlink() {
		err = d.symlink(target, name)
	} else {
		err = d.mknod(name, st)
	}
	if err != nil {
		return err
	}
	return d.SetAttrs(name, st)
}

// Move is a rename that copies a file where it has to leave its filesystem, as from a mount inside the source.
func (d Dir) Move(name string, to Dir, toName string, interrupt Interrupt) error {
	err := d.Rename(name, to, toName, NoReplace)
	if !IsOtherDevice(err) {
		return err
	}
	st, _ := d.Lstat(name)
	if st.IsDir() || !st.Exists() {
		return err
	}
	if err := d.CopyDurably(name, st, to, toName, interrupt); err != nil {
		return err
	}
	err = ErrNameChanged
	if d.StillHas(name, st) {
		err = d.Unlink(name)
	}
	if err != nil {
		_ = to.Unlink(toName)
	}
	return err
}

// CopyDurably is CopyEntry for an original that is about to go.
func (d Dir) CopyDurably(name string, st Stat, to Dir, toName string, interrupt Interrupt) error {
	if err := d.CopyEntry(name, st, to, toName, interrupt); err != nil || !st.IsRegular() {
		return err
	}
	err := Step("sync")
	if err == nil {
		// The original may be on another filesystem, which commits on its own.
		folder, _ := subpath.Split(toName)
		err = errors.Join(to.Sync(toName), to.SyncFolder(folder))
	}
	if err != nil {
		_ = to.Unlink(toName)
	}
	return err
}

// Interrupt reports whether the caller has been killed. Keeping then stops with EINTR, and the change is not made. It may be nil.
type Interrupt func() bool

// InterruptEvery is how many bytes are kept between two questions, so that ordinary files cost none.
const InterruptEvery = 8 << 20

// interruptWatch follows one piece of long work.
type interruptWatch struct {
	interrupt Interrupt
	unasked   int64
}

func (i Interrupt) Watch() interruptWatch { return interruptWatch{interrupt: i} }

// Progress notes that so many more bytes are done, and returns an error if the work is to stop.
func (w *interruptWatch) Progress(bytes int64) error {
	w.unasked += bytes
	if w.interrupt == nil || w.unasked < InterruptEvery {
		return nil
	}
	w.unasked = 0
	if w.interrupt() {
		return syscall.EINTR
	}
	return nil
}
