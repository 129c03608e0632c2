package pool

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

const (
	// A file below this size is hashed in memory, and written only if the pool lacks it.
	smallFile = 64 << 10
	// From this many new objects on, one sync of the filesystem is cheaper than one for each.
	manyObjects = 64
)

// Session is one process's work with the pool. It is safe for concurrent use.
type Session struct {
	pool   *Pool
	unlock func()
	prefix string // of its temporary files

	mu      sync.Mutex
	made    int             // how many temporary files it has named
	pending map[Hash]string // temporary files that Commit makes objects of
}

// Begin starts a session, once no sweep is removing objects.
func (p *Pool) Begin() (*Session, error) {
	p.clearLeftovers()
	unlock, err := p.lock(fsys.LockShared)
	if err != nil {
		return nil, err
	}
	prefix := incomingName + "/" + strconv.FormatUint(rand.Uint64(), 36) + "-"
	return &Session{pool: p, unlock: unlock, prefix: prefix, pending: map[Hash]string{}}, nil
}

// Close drops what was not committed. From then on, an object lasts only if it is linked to or in a baseline.
func (s *Session) Close() {
	s.Discard()
	s.unlock()
}

// Discard drops what was added and not committed.
func (s *Session) Discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range s.pending {
		_ = s.pool.root.Unlink(name)
	}
	clear(s.pending)
}

// Has reports whether the pool holds an object of that hash and size, which nobody has written to.
func (s *Session) Has(h Hash, size int64) bool { return s.pool.Has(h, size) }

// Stat is zero if there is no such object.
func (s *Session) Stat(h Hash) fsys.Stat {
	st, _ := s.pool.root.Lstat(h.name())
	return st
}

// Add takes in the first size bytes of an open file, as a clone where it can, and with its holes.
// The hash is that of what was copied, even if the file is being written. The object exists after Commit.
func (s *Session) Add(from fsys.Handle, size int64, interrupt fsys.Interrupt) (Hash, error) {
	if size < smallFile {
		return s.addSmall(from, size)
	}
	name, err := s.temporaryName()
	if err != nil {
		return Hash{}, err
	}
	h, err := s.copyLarge(name, from, size, interrupt)
	if err != nil || s.holds(h, size) {
		_ = s.pool.root.Unlink(name)
		return h, err
	}
	return h, s.queue(h, name)
}

func (s *Session) addSmall(from fsys.Handle, size int64) (Hash, error) {
	buffer := fsys.Chunks.Get().(*fsys.ChunkBuffer)
	defer fsys.Chunks.Put(buffer)
	if _, err := from.ReadAt(buffer[:size], 0); err != nil {
		return Hash{}, err
	}
	return s.AddBytes(buffer[:size])
}

// AddBytes is Add for content that is in memory.
func (s *Session) AddBytes(data []byte) (Hash, error) {
	h := Hash([]byte(fsys.DigestOf(data)))
	if s.holds(h, int64(len(data))) {
		return h, nil
	}
	name, err := s.temporaryName()
	if err != nil {
		return h, err
	}
	if err := errors.Join(s.pool.root.Write(name, os.O_CREATE|os.O_EXCL, data), fsys.Step("copy")); err != nil {
		_ = s.pool.root.Unlink(name)
		return h, err
	}
	return h, s.queue(h, name)
}

func (s *Session) copyLarge(name string, from fsys.Handle, size int64, interrupt fsys.Interrupt) (Hash, error) {
	root, flag := s.pool.root, os.O_RDWR|os.O_CREATE|os.O_EXCL
	cloned := root.Clone(name, from) == nil && root.Chmod(name, 0o600) == nil
	if cloned {
		flag = os.O_RDWR
	}
	f, err := root.Open(name, flag, 0o600)
	if err != nil {
		return Hash{}, err
	}
	defer f.Close()
	if cloned {
		dropXattrs(fsys.HandleOf(f))
		err = f.Truncate(size)
	} else {
		err = fsys.CopyData(f, from, size, interrupt)
	}
	if err := errors.Join(err, fsys.Step("copy")); err != nil {
		return Hash{}, err
	}
	return HashOf(fsys.HandleOf(f))
}

func dropXattrs(file fsys.Handle) {
	for _, x := range file.Xattrs() {
		_ = file.RemoveXattr(x.Name) // only root may remove a security label
	}
}

func (s *Session) holds(h Hash, size int64) bool {
	s.mu.Lock()
	_, pending := s.pending[h]
	s.mu.Unlock()
	return pending || s.Has(h, size)
}

func (s *Session) temporaryName() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.made == 0 {
		if err := fsys.IgnoreExisting(s.pool.root.Mkdir(incomingName, 0o700)); err != nil {
			return "", err
		}
	}
	s.made++
	return s.prefix + strconv.Itoa(s.made), nil
}

func (s *Session) queue(h Hash, name string) error {
	err := s.pool.root.SetTimes(name, sealTime, sealTime)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, twice := s.pending[h]; twice || err != nil {
		return errors.Join(err, s.pool.root.Unlink(name))
	}
	s.pending[h] = name
	return nil
}

// Commit writes out what was added and only then gives it its name, so that a power cut leaves no torn object.
func (s *Session) Commit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	root := s.pool.root
	synced := len(s.pending) >= manyObjects && root.SyncFilesystem()
	for h, name := range s.pending {
		if !synced {
			if err := root.WriteOutCopy(name); err != nil {
				return err
			}
		}
		if err := errors.Join(fsys.Step("commit"), root.Chmod(name, objectMode)); err != nil {
			return err
		}
		if err := s.publish(h, name); err != nil {
			return err
		}
		delete(s.pending, h)
	}
	return nil
}

// publish gives a sealed temporary file its name. It replaces only a spoilt object, since others may link to a sound one.
func (s *Session) publish(h Hash, name string) error {
	root := s.pool.root
	rename := func() error { return root.Rename(name, root, h.name(), fsys.NoReplace) }
	err := s.pool.inFolder(h, rename)
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case IsObject(s.Stat(h)):
		return root.Unlink(name)
	}
	if err := fsys.IgnoreMissing(root.Unlink(h.name())); err != nil {
		return err
	}
	return s.publish(h, name)
}

// Adopt makes a kept file the object for its hash, without a copy, if the pool has none. The file takes the pool's
// mode and time. The caller vouches that it has no other name and that nobody has it open for writing.
func (s *Session) Adopt(h Hash, d fsys.Dir, name string) error {
	st, err := d.Lstat(name)
	if err != nil || s.Has(h, st.Size) {
		return err
	}
	temporary, err := s.temporaryName()
	if err != nil {
		return err
	}
	root := s.pool.root
	if err := d.Link(name, root, temporary); err != nil {
		return err
	}
	err = root.Chmod(temporary, 0o600)
	if err == nil {
		err = root.WithXattrs(temporary, st, func(file fsys.Handle) error { dropXattrs(file); return nil })
	}
	if err == nil {
		err = errors.Join(root.WriteOutCopy(temporary), seal(root, temporary))
	}
	if err == nil {
		err = s.publish(h, temporary)
	}
	if err != nil {
		_ = root.Unlink(temporary)
	}
	return err
}

// Share replaces a kept file, whose content has that hash, by a link to the object, in one step.
// It adopts the file if the pool has no such object. If it fails, the file has its content still.
func (s *Session) Share(h Hash, d fsys.Dir, name string) error {
	if err := s.Adopt(h, d, name); err != nil {
		return err
	}
	st, err := d.Lstat(name)
	if err != nil || st.Inode() == s.Stat(h).Inode() {
		return err
	}
	if !s.Has(h, st.Size) {
		return ErrMissing
	}
	temporary, err := s.temporaryName()
	if err != nil {
		return err
	}
	root := s.pool.root
	err = s.Link(h, root, temporary)
	if fsys.IsOutOfLinks(err) {
		err = s.renew(h, st.Size)
		if err == nil {
			err = s.Link(h, root, temporary)
		}
	}
	if err != nil {
		return err
	}
	if err := root.Rename(temporary, d, name, fsys.Replace); err != nil {
		return errors.Join(err, root.Unlink(temporary))
	}
	return nil
}

// renew replaces an object that has as many names as a file can have by a copy. Those names stay as they are.
func (s *Session) renew(h Hash, size int64) error {
	full, err := s.Open(h)
	if err != nil {
		return err
	}
	defer full.Close()
	name, err := s.temporaryName()
	if err != nil {
		return err
	}
	root := s.pool.root
	defer func() { _ = root.Unlink(name) }()
	if _, err := s.copyLarge(name, fsys.HandleOf(full), size, nil); err != nil {
		return err
	}
	if err := errors.Join(root.WriteOutCopy(name), seal(root, name)); err != nil {
		return err
	}
	return root.Rename(name, root, h.name(), fsys.Replace)
}

// Pin holds a file that is never written, such as one of git's objects, by a link. The result is no hash of its
// content: it names the inode, whose number the link keeps from being used again. The file keeps its mode and time.
func (s *Session) Pin(d fsys.Dir, name string, st fsys.Stat) (Hash, error) {
	h := Hash(sha256.Sum256(fmt.Appendf(nil, "inode %d of %d bytes", st.Ino, st.Size)))
	err := s.pool.inFolder(h, func() error { return d.Link(name, s.pool.root, h.name()) })
	if fsys.IgnoreExisting(err) != nil {
		return h, err
	}
	if s.Stat(h).Inode() == st.Inode() {
		return h, nil
	}
	if err == nil {
		_ = s.pool.root.Unlink(h.name())
	}
	return h, fsys.ErrNameChanged
}

// Link gives an object another name. It fails on another mount, and when the object has as many as it can have.
func (s *Session) Link(h Hash, to fsys.Dir, name string) error {
	return s.pool.root.Link(h.name(), to, name)
}

// Open opens an object for reading.
func (s *Session) Open(h Hash) (*os.File, error) {
	f, err := s.pool.root.Open(h.name(), os.O_RDONLY, 0)
	if fsys.IsMissing(err) {
		return nil, ErrMissing
	}
	return f, err
}

// HasShrunk reports whether Add failed because the file became shorter while it was read.
func HasShrunk(err error) bool { return errors.Is(err, io.EOF) }
