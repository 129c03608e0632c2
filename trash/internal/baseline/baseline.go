package baseline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

const (
	baselinesName = "baselines"
	manifestName  = "manifest"
	rewriteName   = "manifest.new"
	lockName      = "lock" // its mtime is the baseline's last use

	// Past maxLog bytes, the log is folded into the table. Every checkpoint reads all of it.
	maxLog = 128 << 10
)

// ErrBusy is for a wait that ended while another checkpoint had the baseline.
var ErrBusy = errors.New("another checkpoint is still under way")

// State is what a baseline knows besides its entries.
type State struct {
	Source, Store string // paths
	Entries       int    `json:",omitempty"`
	Bytes         int64  `json:",omitempty"` // of the files whose content it holds
	Added         int64  `json:",omitempty"` // the part of that which it brought into the pool
	Pending       int    `json:",omitempty"` // files that are yet to be copied
	Missing       bool   `json:",omitempty"` // the last scan found no root
	// Recording names the operations of a checkpoint that has not saved its changes yet.
	Recording []string `json:",omitempty"`
	// Rewrites counts how often the log has been folded into the table.
	Rewrites int `json:",omitempty"`
	// Watched is the point up to which the watcher's reports have been taken in.
	Watched mark `json:",omitzero"`
	// RefusedAt is the limit on files that the tree was found to pass. The baseline then has no entries.
	RefusedAt int `json:",omitempty"`

	// The rest is the caller's, who needs it to change in one step with the entries.

	// OwnRead is how much of the store's list of its own operations has been taken in, but for those in OwnRunning.
	OwnRead    int64    `json:",omitempty"`
	OwnRunning []string `json:",omitempty"`
}

// mark is a point in a watcher's reports. A watcher that has missed something begins another epoch.
type mark struct{ Epoch, Count int64 }

// Baseline is an open baseline. Without its lock it can only be read, as it was when it was opened.
type Baseline struct {
	pool *pool.Pool
	name string
	file *os.File
	*manifest
	unlock   func()
	answered mark // by the watcher; it counts once the changes up to it are saved
}

// Read opens a baseline without its lock. One that has not been saved yet is empty.
func Read(p *pool.Pool, name string) (*Baseline, error) {
	b := &Baseline{pool: p, name: name}
	return b, b.load(os.O_RDONLY)
}

// IsBegun reports whether a checkpoint has at least begun to make a baseline.
func IsBegun(p *pool.Pool, name string) bool {
	st, _ := p.Root().Lstat(baselinesName + "/" + name)
	return st.Exists()
}

// Lock opens a baseline for a checkpoint. It waits for another until ctx ends. One that is damaged starts afresh.
func Lock(ctx context.Context, p *pool.Pool, name string) (*Baseline, error) {
	b := &Baseline{pool: p, name: name}
	unlock, err := fsys.AwaitLock(ctx, ErrBusy, func() (func(), error) {
		unlock, err := b.tryLock()
		return unlock, fsys.PathError("lock", p.Path(), err)
	})
	if err != nil {
		return nil, err
	}
	b.unlock = unlock
	_ = p.Root().Unlink(b.pathOf(rewriteName)) // a killed process may have left one
	err = b.load(os.O_RDWR)
	if errors.Is(err, ErrDamaged) {
		err = b.Reset()
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Baseline) folder() string { return baselinesName + "/" + b.name }

func (b *Baseline) pathOf(file string) string { return b.folder() + "/" + file }

func (b *Baseline) tryLock() (unlock func(), err error) {
	root := b.pool.Root()
	f, err := root.Open(b.pathOf(lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if fsys.IsMissing(err) {
		if err := errors.Join(fsys.IgnoreExisting(root.Mkdir(baselinesName, 0o700)), fsys.IgnoreExisting(root.Mkdir(b.folder(), 0o700))); err != nil {
			return nil, err
		}
		return b.tryLock()
	}
	if err != nil {
		return nil, err
	}
	unlock, err = fsys.LockFile(f, fsys.LockTry)
	if unlock == nil {
		return nil, err
	}
	locked, _ := fsys.HandleOf(f).Stat()
	if named, _ := root.Lstat(b.pathOf(lockName)); named.Inode() != locked.Inode() {
		unlock() // The baseline has just been removed.
		return b.tryLock()
	}
	return unlock, nil
}

func (b *Baseline) load(flag int) error {
	b.closeFile()
	f, err := b.pool.Root().Open(b.pathOf(manifestName), flag, 0)
	if err != nil {
		return fsys.IgnoreMissing(err)
	}
	st, err := fsys.HandleOf(f).Stat()
	var m *manifest
	if err == nil {
		m, err = readManifest(fsys.HandleOf(f), st.Size)
	}
	if err == nil && flag == os.O_RDWR && m.end < st.Size {
		err = f.Truncate(m.end)
	}
	if err != nil {
		f.Close()
		return fmt.Errorf("%s/%s: %w", b.pool.Path(), b.folder(), err)
	}
	b.file, b.manifest = f, m
	return nil
}

func (b *Baseline) closeFile() {
	if b.file != nil {
		b.file.Close()
	}
	b.file, b.manifest = nil, newManifest()
}

// Close releases the baseline.
func (b *Baseline) Close() {
	b.closeFile()
	if b.unlock != nil {
		b.unlock()
	}
}

// State can be changed by who has the lock. The next Save stores it.
func (b *Baseline) State() *State { return &b.state }

// Exists reports whether the baseline has seen the tree.
func (b *Baseline) Exists() bool { return b.state.Entries > 0 }

// ManifestSize returns the bytes that the manifest takes.
func (b *Baseline) ManifestSize() int64 { return b.end }

// Entry returns what the baseline knows of a path.
func (b *Baseline) Entry(path string) (Entry, error) {
	e, err := b.lookup(keyOf(path))
	return *e, err
}

// Gaps passes each entry that has a gap, in the order of their paths.
func (b *Baseline) Gaps(fn func(path string, e *Entry)) error { return b.eachIn(gapsFolder, fn) }

// Linked passes each file that has several names, in the order of their paths.
func (b *Baseline) Linked(fn func(path string, e *Entry)) error { return b.eachIn(linkedFolder, fn) }

func (b *Baseline) eachIn(list string, fn func(path string, e *Entry)) error {
	listed, err := b.children(list)
	for _, each := range listed {
		fn(each.name, each.Entry)
	}
	return err
}

// LastUse returns when MarkUsed was last called.
func (b *Baseline) LastUse() time.Time {
	st, _ := b.pool.Root().Lstat(b.pathOf(lockName))
	return time.Unix(0, st.Mtime)
}

// MarkUsed keeps the baseline from expiring.
func (b *Baseline) MarkUsed() {
	now := time.Now().UnixNano()
	_ = b.pool.Root().SetTimes(b.pathOf(lockName), now, now) // at worst it is made again
}

// InUse reports whether a checkpoint has the lock.
func (b *Baseline) InUse() bool {
	f, err := b.pool.Root().Open(b.pathOf(lockName), os.O_RDONLY, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	free, _ := fsys.HandleOf(f).Lock(fsys.LockProbe)
	return !free
}

// NoteRecording stores that an operation is being made of changes that are not saved yet.
func (b *Baseline) NoteRecording(id string) error {
	b.state.Recording = append(b.state.Recording, id)
	return b.appendLog(nil, false)
}

// Save makes the changes and the state part of the baseline, in one step. If it fails, close the baseline.
// On a full disk it calls makeRoom, which may be nil, for as long as that frees anything.
func (b *Baseline) Save(changes []*Change, makeRoom func() bool) error {
	b.state.Recording, b.state.Watched = nil, cmp.Or(b.answered, b.state.Watched)
	var keys []key
	set := func(k key, e *Entry) {
		b.set(k, e)
		keys = append(keys, k)
	}
	newContent := false
	for _, c := range changes {
		next := &c.New
		if c.Forget {
			next = absent
		}
		if next.equal(&c.Old) {
			continue
		}
		b.state.count(&c.Old, -1)
		b.state.count(next, +1)
		newContent = newContent || next.Hash != c.Old.Hash
		set(keyOf(c.Path), next)
		if c.Old.Gap != NoGap || next.Gap != NoGap {
			set(key{gapsFolder, c.Path}, entryIf(next.Gap != NoGap, next))
		}
		if c.Old.IsLinked() || next.IsLinked() {
			set(key{linkedFolder, c.Path}, entryIf(next.IsLinked(), next))
		}
	}
	for {
		err := b.write(keys, newContent)
		if !fsys.IsFull(err) || makeRoom == nil || !makeRoom() {
			return err
		}
	}
}

func (b *Baseline) write(keys []key, durably bool) error {
	if err := fsys.Step("manifest"); err != nil {
		return err
	}
	if b.file != nil && b.end-b.logStart+int64(len(keys))*typicalRow <= maxLog {
		return b.appendLog(keys, durably)
	}
	temporary, err := b.writeAnew()
	if err == nil {
		return b.replaceBy(temporary)
	}
	if fsys.IsFull(err) && b.file != nil {
		return b.appendLog(keys, durably) // which takes less room
	}
	return err
}

func entryIf(listed bool, e *Entry) *Entry {
	if listed {
		return e
	}
	return absent
}

func (s *State) count(e *Entry, sign int) {
	if e.Exists() {
		s.Entries += sign
	}
	if e.Gap == Pending {
		s.Pending += sign
	}
	if e.HasContent() {
		s.Bytes += int64(sign) * e.Size
	}
	if e.Added {
		s.Added += int64(sign) * e.Size
	}
}

func (b *Baseline) appendLog(keys []key, durably bool) error {
	frame, err := b.logFrame(keys)
	if err != nil {
		return err
	}
	if _, err := b.file.WriteAt(frame, b.end); err != nil {
		return err
	}
	b.end += int64(len(frame))
	if !durably {
		return nil
	}
	return b.pool.Root().WriteOutCopy(b.pathOf(manifestName))
}

func (b *Baseline) writeAnew() (temporary string, err error) {
	root, temporary := b.pool.Root(), b.pathOf(rewriteName)
	f, err := root.Open(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	b.state.Rewrites++
	err = errors.Join(b.writeTo(f), f.Close(), root.Sync(temporary), fsys.Step("rewrite"))
	if err != nil {
		_ = root.Unlink(temporary) // or the next checkpoint does
	}
	return temporary, err
}

// errNotReplaced never passes for a full disk, so that Save does not go on with a manifest that it has closed.
var errNotReplaced = errors.New("the manifest could not be replaced")

func (b *Baseline) replaceBy(temporary string) error {
	root := b.pool.Root()
	b.closeFile() // Windows replaces no open file
	err := root.Rename(temporary, root, b.pathOf(manifestName), fsys.Replace)
	if err == nil {
		err = errors.Join(root.SyncFolder(b.folder()), b.load(os.O_RDWR))
	}
	if err != nil {
		return fmt.Errorf("%w: %v", errNotReplaced, err) //nolint:errorlint // see errNotReplaced
	}
	return nil
}

// Reset empties a locked baseline.
func (b *Baseline) Reset() error {
	b.closeFile()
	return fsys.IgnoreMissing(b.pool.Root().Unlink(b.pathOf(manifestName)))
}

// TakeOver makes an empty, locked baseline the one that goes by another name, which is removed.
func (b *Baseline) TakeOver(ctx context.Context, name string) error {
	former, err := Lock(ctx, b.pool, name)
	if err != nil {
		return err
	}
	defer former.Close()
	former.closeFile()
	b.closeFile()
	root := b.pool.Root()
	if err := root.Rename(former.pathOf(manifestName), root, b.pathOf(manifestName), fsys.Replace); err != nil {
		return fsys.IgnoreMissing(err)
	}
	return errors.Join(former.Remove(), b.load(os.O_RDWR))
}

// Remove deletes a locked baseline. A sweep of the pool then frees its content.
func (b *Baseline) Remove() error {
	if err := b.Reset(); err != nil {
		return err
	}
	all := fsys.Cursor{Root: b.pool.Root()}
	defer all.Reset()
	_ = all.RemoveAll(b.folder()) // Windows keeps the locked file for a moment
	return nil
}

// Each passes every baseline of a pool, without its lock. It passes over damaged ones, which hold nothing.
func Each(p *pool.Pool, fn func(name string, b *Baseline) error) error {
	names, err := p.Root().Names(baselinesName)
	if err != nil {
		return fsys.IgnoreMissing(err)
	}
	for _, name := range names {
		b, err := Read(p, name)
		if err == nil {
			err = fn(name, b)
		}
		b.Close()
		if err != nil && !errors.Is(err, ErrDamaged) {
			return err
		}
	}
	return nil
}

// InUse tells a sweep what a pool's baselines refer to.
func InUse(p *pool.Pool) pool.InUse {
	return func(use func(pool.Hash)) error {
		return Each(p, func(_ string, b *Baseline) error {
			return b.each(func(_ key, e *Entry) {
				if e.HasContent() {
					use(e.Hash)
				}
			})
		})
	}
}
