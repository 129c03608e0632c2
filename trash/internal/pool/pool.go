// Package pool holds each distinct content once, as a plain file named by its hash. Baselines refer to
// these objects by hash, and a kept file shares one by being a hard link to it.
//
// An object has the pool's mode and time and no extended attributes, whatever file it came from. So whoever
// links to one records those first, and gives the content back as a copy, never by moving the link.
//
// All work with objects is done in a [Session]. Any number of those run at once, in any number of
// processes, and [Pool.Sweep] removes nothing meanwhile.
package pool

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

const (
	objectsName  = "objects"
	incomingName = "incoming"
	lockName     = "lock"

	objectMode = 0o400
	// sealTime is every object's mtime. A write changes it, so a spoilt object is told at the cost of a stat.
	sealTime = int64(946684800 * time.Second)
)

// ErrMissing is for content that the pool does not hold, or that someone has written to.
var ErrMissing = errors.New("its copy is missing or has been changed")

// Hash names an object. It is the content's [fsys.Handle.Digest]: the standard library's SHA-256 uses the
// processor's own instructions, and unlike faster libraries costs the hook nothing at start-up.
type Hash [32]byte

// HashOf reads an open file.
func HashOf(file fsys.Handle) (Hash, error) {
	digest, err := file.Digest()
	if err != nil {
		return Hash{}, err
	}
	return Hash([]byte(digest)), nil
}

// ParseHash reads what String wrote.
func ParseHash(text string) (Hash, bool) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(Hash{}) {
		return Hash{}, false
	}
	return Hash(raw), true
}

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// The objects are spread over sixteen folders, so that a small pool stays small.
func (h Hash) folder() string { return objectsName + "/" + h.String()[:1] }
func (h Hash) name() string   { return h.folder() + "/" + h.String() }

// Pool is an open pool.
type Pool struct {
	root fsys.Dir
	path string
}

// Open opens the pool at path, and makes it if there is none.
func Open(path string) (*Pool, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return Find(path)
}

// Find opens a pool that exists.
func Find(path string) (*Pool, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() || !fsys.IsOwner(info) {
		return nil, fmt.Errorf("%s is not a folder of yours", path)
	}
	root, err := fsys.OpenReal(path)
	if err != nil {
		return nil, fsys.PathError("open", path, err)
	}
	return &Pool{root, path}, nil
}

// Root is the pool's folder, in which the baselines lie too.
func (p *Pool) Root() fsys.Dir { return p.root }

// Path returns where the pool is.
func (p *Pool) Path() string { return p.path }

// Close must come after that of the sessions.
func (p *Pool) Close() { p.root.Close() }

// lock returns a nil unlock if it only tried, and did not get the lock.
func (p *Pool) lock(how fsys.LockMode) (unlock func(), err error) {
	f, err := p.root.Open(lockName, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fsys.PathError("lock", p.path, err)
	}
	return fsys.LockFile(f, how)
}

// Has is [Session.Has] outside a session, where the answer may not last.
func (p *Pool) Has(h Hash, size int64) bool {
	st, _ := p.root.Lstat(h.name())
	return IsObject(st) && st.Size == size
}

// IsObject reports whether a file looks like an object that nobody has written to.
func IsObject(st fsys.Stat) bool { return st.IsRegular() && st.Mtime == sealTime }

func seal(d fsys.Dir, name string) error {
	return errors.Join(d.SetTimes(name, sealTime, sealTime), d.Chmod(name, objectMode))
}

// inFolder runs put, which makes a name among the objects, and makes that name's folder if it is missing.
func (p *Pool) inFolder(h Hash, put func() error) error {
	err := put()
	if !fsys.IsMissing(err) {
		return err
	}
	for _, folder := range []string{objectsName, h.folder()} {
		if err := fsys.IgnoreExisting(p.root.Mkdir(folder, 0o700)); err != nil {
			return err
		}
	}
	return put()
}
