//go:build linux || darwin

// Package fusefs serves a source folder through FUSE. It turns each request
// into calls on descriptors of the source, and passes every change through a
// guard.Gate, which alone knows the rules.
//
// The kernel caches names, attributes and pages for long, so the package also
// follows changes made directly in the source and withdraws what they outdate.
package fusefs

import (
	"errors"
	"fmt"
	"log"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/trash"
)

// Options describe one filesystem.
type Options struct {
	// Source is the backing folder. It is opened by New, so a mount may then cover it.
	Source string
	// Point is where it will be mounted. Both paths have their links resolved.
	Point string
	// EchoPoint is where the daemon's helper finds the mount, if not at Point.
	EchoPoint  string
	Gate       *guard.Gate
	Store      *trash.Store
	AllowOther bool
	// Confined is for a mount in a user namespace, with other mounts on top of it.
	Confined bool
	// SoleWay means that nothing reaches the source but through the mount. The kernel can then keep the locks itself.
	SoleWay bool
	Log     *log.Logger
}

// declined is what FS leaves to go-fuse's defaults, which answer ENOSYS. It must
// implement all else itself, so a handler that is missing or misspelt does not compile.
type declined interface {
	declinedOnThisSystem
	Init(*fuse.Server)
	OnUnmount()
	SetDebug(bool)
	Ioctl(<-chan struct{}, *fuse.IoctlIn, []byte, *fuse.IoctlOut, []byte) fuse.Status
	Statx(<-chan struct{}, *fuse.StatxIn, *fuse.StatxOut) fuse.Status
	Writev(<-chan struct{}, *fuse.WriteIn, [][]byte) (uint32, fuse.Status)
}

var (
	_ fuse.RawFileSystem = (*FS)(nil)
	_ kernel             = (*Server)(nil)
)

// FS is the filesystem.
type FS struct {
	declined
	Options
	privileged bool
	// owner, if set, is shown for every file. In a user namespace the kernel
	// changes nothing whose owner or group has no number there.
	owner *fuse.Owner
	// hidden is the store's folder when that lies inside the source.
	hidden inodeKey

	kernel   kernel
	nodes    *table
	dirs     *dirCache
	handles  handleTable
	watcher  *watcher
	mounts   atomic.Pointer[mountTable]
	expiries expiryQueue
	echo     echo
	listings
}

// kernel is the way back to the kernel's caches.
type kernel interface {
	// dropAttributes never blocks.
	dropAttributes(node uint64) error
	// dropPages drops attributes too. It waits for reads and writes in flight.
	// A length of 0 means up to the end.
	dropPages(node uint64, offset, length int64) error
	// expireName waits for the parent's lock.
	expireName(parent uint64, name string)
	// expireAllNames never blocks, and reports whether the kernel can do it.
	expireAllNames() bool
	fillPages(node uint64, fd int, size int64)
	mapsDirectFiles() bool
	// yield lets other requests be served while the current one waits.
	yield()
}

// New opens the source. The process's umask must be 0, since the kernel has
// already applied the caller's.
func New(options Options) (*FS, error) {
	root, err := unix.Open(options.Source, searchFlags, 0)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", options.Source, err)
	}
	var st unix.Stat_t
	if err := unix.Fstat(root, &st); err != nil {
		unix.Close(root)
		return nil, fmt.Errorf("stat %s: %w", options.Source, err)
	}
	f := &FS{
		declined:   fuse.NewDefaultRawFileSystem(),
		Options:    options,
		privileged: os.Geteuid() == 0,
		nodes:      newTable(&st),
		expiries:   expiryQueue{waiting: map[*node][]expiry{}},
	}
	if f.Confined && !f.privileged {
		f.owner = fuse.CurrentOwner()
	}
	f.dirs = newDirCache(f.nodes, root)
	if inside := f.Store.Inside(); inside != "" {
		if err := unix.Fstatat(root, inside, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			unix.Close(root)
			return nil, fmt.Errorf("find the store in %s: %w", options.Source, err)
		}
		f.hidden = keyOf(&st)
	}
	f.watcher = newWatcher(f)
	f.watcher.add(f.nodes.root, root, ".")
	return f, nil
}

// quiesce ends what the filesystem does unasked, and has the kernel write back
// the mappings that a forced unmount leaves open.
func (f *FS) quiesce() {
	f.echo.stop()
	f.watcher.close()
	for _, n := range f.handles.nodesBeingWritten() {
		f.dropAll(n)
	}
}

func (f *FS) awaitChanges() {
	everything, _ := f.nodes.claim(claim{moves: [2]*node{f.nodes.root}}, nil) // only a killed caller's fails
	f.nodes.release(everything)
}

func (f *FS) String() string { return "guardian" }

func (f *FS) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	var st syscall.Statfs_t
	if err := syscall.Fstatfs(f.dirs.root, &st); err != nil {
		return f.status(err)
	}
	out.FromStatfsT(&st)
	return fuse.OK
}

func (f *FS) status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok {
		f.Log.Printf("a request failed: %v", err)
		return fuse.EIO
	}
	if errno == unix.ENOSYS {
		// The kernel would take ENOSYS as final and never send that request again.
		return fuse.ENOTSUP
	}
	return fuse.Status(errno)
}
