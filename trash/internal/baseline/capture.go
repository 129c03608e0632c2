package baseline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

const (
	// Content is committed in parts, so that a killed checkpoint's work is not lost.
	partFiles = 32 << 10
	partBytes = 512 << 20
	// A worker takes so many neighbours at a time, which share their folder.
	filesAtOnce = 32
	// From largeFile bytes on it pays to avoid reading a file twice.
	largeFile = 1 << 20
)

type capturer struct {
	Tree
	ctx     context.Context //nolint:containedctx // a capturer lives for one call
	session *pool.Session
	room    atomic.Int64
	// held has the earlier content by inode, so that a file that has only moved needs neither time nor room.
	held map[uint64]*Entry
}

// Capture completes the changes' new entries, and puts the files' content in the pool, at most room bytes of it.
// What it cannot copy, or has not by the end of ctx, gets a gap.
func Capture(ctx context.Context, session *pool.Session, tree Tree, changes []*Change, room int64) error {
	c := &capturer{Tree: tree, ctx: ctx, session: session, held: map[uint64]*Entry{}}
	c.room.Store(room)
	var todo []*Change
	for _, change := range changes {
		if change.Old.HasContent() {
			c.held[change.Old.Ino] = &change.Old
		}
		if change.New.Exists() {
			todo = append(todo, change)
		}
	}
	if BytesToCopy(changes) > room {
		// Many small files are worth more than one large one.
		slices.SortStableFunc(todo, func(a, b *Change) int { return cmp.Compare(a.New.Size, b.New.Size) })
	}
	for len(todo) > 0 {
		count := partLength(todo)
		if err := c.capturePart(todo[:count]); err != nil {
			return err
		}
		todo = todo[count:]
	}
	return nil
}

// BytesToCopy is the most that a capture of the changes adds to the pool.
func BytesToCopy(changes []*Change) (total int64) {
	for _, c := range changes {
		if c.New.IsRegular() {
			total += c.New.Size
		}
	}
	return total
}

func partLength(todo []*Change) int {
	var bytes int64
	for i, c := range todo {
		if i == partFiles || bytes >= partBytes {
			return i
		}
		bytes += c.New.Size
	}
	return len(todo)
}

func (c *capturer) capturePart(part []*Change) error {
	var taken atomic.Int64
	var running sync.WaitGroup
	for range min(workers(), 1+len(part)/filesAtOnce) {
		running.Go(func() {
			cursor := fsys.Cursor{Root: c.Root, Reach: fsys.CrossMounts}
			defer cursor.Reset()
			for {
				start := int(taken.Add(filesAtOnce)) - filesAtOnce
				if start >= len(part) {
					return
				}
				for _, change := range part[start:min(start+filesAtOnce, len(part))] {
					c.capture(&cursor, change)
				}
			}
		})
	}
	running.Wait()
	err := c.session.Commit()
	if !fsys.IsFull(err) {
		return err
	}
	for _, change := range part {
		if e := &change.New; e.HasContent() && !e.Pinned && !c.session.Has(e.Hash, e.Size) {
			c.leaveOut(change, NoRoom)
		}
	}
	c.session.Discard()
	return nil
}

func (c *capturer) capture(cursor *fsys.Cursor, change *Change) {
	e := &change.New
	parent, name, err := cursor.At(change.Path)
	switch {
	case e.IsDir():
		e.Xattrs = change.Old.Xattrs
		if err == nil && (e.Gap == NoGap || e.Gap == Skipped) {
			e.Xattrs = parent.Xattrs(name, e.Stat)
		}
		return
	case err != nil:
	case e.IsSymlink():
		e.Recheck = untilSettled(e.Stat, time.Now().Add(-fineTick)) > 0
		e.Target, err = parent.Readlink(name)
	case e.IsRegular():
		err = c.captureFile(parent, name, change)
	}
	switch {
	case err == nil:
	case fsys.IsFull(err):
		c.leaveOut(change, NoRoom)
	case c.ctx.Err() != nil:
		c.leaveOut(change, Pending)
	default:
		c.leaveOut(change, Unreadable)
	}
}

// leaveOut gives the new entry a gap. If the file seems to be the same, the old copy stands for it until the next look.
func (c *capturer) leaveOut(change *Change, gap Gap) {
	e := &change.New
	e.Gap, e.Hash, e.Added, e.Pinned, e.Xattrs = gap, pool.Hash{}, false, false, change.Old.Xattrs
	if was := c.held[e.Ino]; was != nil && SameBytes(was, e) {
		e.Gap, e.Hash, e.Added, e.Xattrs, e.Recheck = NoGap, was.Hash, was.Added, was.Xattrs, true
		if was.Pinned {
			e.Pinned, e.Nlink, e.Touched = true, 1, was.Touched || was.Mtime != e.Mtime
		}
	}
}

func (c *capturer) captureFile(parent fsys.Dir, name string, change *Change) error {
	e := &change.New
	if err := c.ctx.Err(); err != nil {
		return err
	}
	if c.wantsPin(parent, name, change) && c.pin(parent, name, change) {
		return nil
	}
	if c.isTooLarge(e.Stat) {
		c.leaveOut(change, TooLarge)
		return nil
	}
	if wait := untilSettled(e.Stat, time.Now()); e.Size >= largeFile*16 && wait <= fineTick {
		time.Sleep(wait) // or the next checkpoint would have to read it again
	}
	f, err := openQuietly(parent, name)
	if err != nil {
		return err
	}
	defer f.Close()
	// A file that is being rewritten may become shorter while it is read.
	for tries := 3; ; tries-- {
		err := c.copyFile(fsys.HandleOf(f), change)
		if !pool.HasShrunk(err) || tries == 1 {
			return err
		}
	}
}

// wantsPin picks the immutable files of which a copy would cost too much. A copy is safer: a link shares the file's fate if that is written after all.
func (c *capturer) wantsPin(parent fsys.Dir, name string, change *Change) bool {
	e, was := &change.New, c.held[change.New.Ino]
	switch {
	case c.Immutable == nil || !c.Immutable(change.Path):
		return false
	case was != nil && was.Size == e.Size:
		return was.Pinned
	case c.isTooLarge(e.Stat) || e.Size > c.room.Load():
		return true
	case e.Size < c.PinFrom:
		return false
	}
	f, err := openQuietly(parent, name)
	if err != nil {
		return false
	}
	defer f.Close()
	return !c.session.CanClone(fsys.HandleOf(f))
}

// pin fails where the pool is on another mount, or the user may not link to the file.
func (c *capturer) pin(parent fsys.Dir, name string, change *Change) (ok bool) {
	e, was := &change.New, c.held[change.New.Ino]
	hash, err := c.session.Pin(parent, name, e.Ino)
	if err != nil {
		return false
	}
	e.Hash, e.Pinned, e.Nlink = hash, true, 1
	e.Touched = was != nil && was.Pinned && (was.Touched || was.Mtime != e.Mtime)
	return true
}

// openQuietly leaves the time of access alone, which only a file's owner may ask for.
func openQuietly(parent fsys.Dir, name string) (*os.File, error) {
	f, err := parent.Open(name, os.O_RDONLY|fsys.NoAtime, 0)
	if errors.Is(err, fs.ErrPermission) {
		return parent.Open(name, os.O_RDONLY, 0)
	}
	return f, err
}

func (c *capturer) copyFile(file fsys.Handle, change *Change) error {
	e, now := &change.New, time.Now()
	st, err := file.Stat()
	if err != nil || !st.IsRegular() {
		return cmp.Or(err, fsys.ErrNameChanged)
	}
	st.Dev = 0
	e.Stat, e.Xattrs, e.Recheck = st, file.Xattrs(), untilSettled(st, now) > 0
	was := cmp.Or(c.held[st.Ino], &change.Old)
	seemsUnchanged := was.HasContent() && fsys.SameContent(was.Stat, st)
	if seemsUnchanged && (st.Size >= largeFile || st.Size > c.room.Load()) {
		if hash, err := pool.HashOf(file); err == nil && hash == was.Hash && c.session.Has(hash, st.Size) {
			e.Hash, e.Added = hash, was.Added
			return nil
		}
	}
	if c.room.Add(-st.Size) < 0 {
		c.room.Add(st.Size)
		c.leaveOut(change, NoRoom)
		return nil
	}
	e.Hash, err = c.session.Add(file, st.Size, func() bool { return c.ctx.Err() != nil })
	isNew := err == nil && c.session.Claim(e.Hash)
	if !isNew {
		c.room.Add(st.Size)
	}
	e.Added = isNew || e.Hash == was.Hash && was.Added
	return err
}
