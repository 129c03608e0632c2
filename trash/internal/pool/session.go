package pool

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

const (
	// A file below this size is hashed in memory, and written only if the pool lacks it.
	smallFile = 64 << 10
	// From this many new objects on, one sync of the filesystem is cheaper than one for each.
	manyObjects = 256
	// A disk takes several syncs at once in the time of one.
	syncsAtOnce = 8
)

// Session is one process's work with the pool. It is safe for concurrent use.
type Session struct {
	pool   *Pool
	unlock func()
	prefix string // of its temporary files

	mu      sync.Mutex
	made    int // how many temporary files it has named
	pending map[Hash]*addition
}

// addition is a file that Commit makes an object of.
type addition struct {
	name    string // in the pool; a temporary one, or the object's own
	claimed bool
}

// Begin starts a session, once no sweep is removing objects.
func (p *Pool) Begin() (*Session, error) {
	p.clearLeftovers()
	unlock, err := p.lock(fsys.LockShared)
	if err != nil {
		return nil, err
	}
	prefix := incomingName + "/" + strconv.FormatUint(rand.Uint64(), 36) + "-"
	return &Session{pool: p, unlock: unlock, prefix: prefix, pending: map[Hash]*addition{}}, nil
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
	for h, added := range s.pending {
		s.drop(h, added.name)
	}
	clear(s.pending)
}

// drop removes a file that the session wrote, unless another has put an object in its place. A sweep frees what it leaves.
func (s *Session) drop(h Hash, name string) {
	if name != h.name() || !IsObject(s.Stat(h)) {
		_ = s.pool.root.Unlink(name)
	}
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
	s.queue(h, name)
	return h, nil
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
	// To save a rename it is written under its own name, where it counts for nothing until it is sealed.
	name := h.name()
	err := s.pool.inFolder(h, func() error { return s.write(h, name, data) })
	if errors.Is(err, fs.ErrExist) {
		name, err = s.temporaryName()
		if err == nil {
			err = s.write(h, name, data)
		}
	}
	if err == nil {
		s.queue(h, name)
	}
	return h, err
}

func (s *Session) write(h Hash, name string, data []byte) error {
	f, err := s.pool.root.Open(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, objectMode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close(), fsys.Step("copy"))
	if err != nil {
		s.drop(h, name)
	}
	return err
}

// Claim reports, once, that the session has added content which the pool lacked. Ask before Commit.
func (s *Session) Claim(h Hash) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := s.pending[h]
	if added == nil || added.claimed {
		return false
	}
	added.claimed = true
	return true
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

func (s *Session) queue(h Hash, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending[h] != nil {
		s.drop(h, name) // another goroutine had the same content
	} else {
		s.pending[h] = &addition{name: name}
	}
}

// Commit writes out what was added and only then seals it, so that a power cut leaves no torn object.
func (s *Session) Commit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	root := s.pool.root
	if err := s.writeOut(); err != nil {
		return err
	}
	for h, added := range s.pending {
		err := fsys.Step("commit")
		switch {
		case err != nil:
		case added.name == h.name():
			err = root.SetTimes(added.name, sealTime, sealTime)
		default:
			err = s.publish(h, added.name)
		}
		if err != nil {
			return err
		}
		delete(s.pending, h)
	}
	return nil
}

func (s *Session) writeOut() error {
	root := s.pool.root
	if len(s.pending) >= manyObjects && root.SyncFilesystem() {
		return nil
	}
	all := slices.Collect(maps.Values(s.pending))
	failures := make([]error, min(syncsAtOnce, len(all)))
	var running sync.WaitGroup
	for worker := range failures {
		running.Go(func() {
			for i := worker; i < len(all) && failures[worker] == nil; i += len(failures) {
				failures[worker] = root.WriteOutCopy(all[i].name)
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

// publish seals a temporary file and gives it its name. It replaces only what is not sealed, since others may link to an object.
func (s *Session) publish(h Hash, name string) error {
	root := s.pool.root
	if err := seal(root, name); err != nil {
		return err
	}
	err := s.pool.inFolder(h, func() error { return root.Rename(name, root, h.name(), fsys.NoReplace) })
	switch {
	case !errors.Is(err, fs.ErrExist):
		return err
	case IsObject(s.Stat(h)):
		return root.Unlink(name)
	}
	return root.Rename(name, root, h.name(), fsys.Replace)
}

// Share replaces a kept file, whose content has that hash, by a link to the object, in one step.
// If it fails, the file has its content still.
func (s *Session) Share(h Hash, d fsys.Dir, name string) error {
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

// Pin holds a file that is not meant to be written, such as one of git's packs, by a link. The result is no hash of its
// content: it names the inode, whose number the link keeps from being used again. The file keeps its mode and time.
func (s *Session) Pin(d fsys.Dir, name string, ino uint64) (Hash, error) {
	h := Hash(sha256.Sum256(fmt.Appendf(nil, "inode %d", ino)))
	err := s.pool.inFolder(h, func() error { return d.Link(name, s.pool.root, h.name()) })
	if fsys.IgnoreExisting(err) != nil {
		return h, err
	}
	if file, _ := d.Lstat(name); file.Ino == ino && s.Stat(h).Inode() == file.Inode() {
		return h, nil
	}
	if err == nil {
		_ = s.pool.root.Unlink(h.name())
	}
	return h, fsys.ErrNameChanged
}

// CanClone reports whether Add would share a file's blocks, and so copy nothing.
func (s *Session) CanClone(from fsys.Handle) bool {
	name, err := s.temporaryName()
	return err == nil && s.pool.root.Clone(name, from) == nil && s.pool.root.Unlink(name) == nil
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
