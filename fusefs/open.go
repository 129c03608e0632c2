//go:build linux || darwin

package fusefs

import (
	"errors"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

const (
	// largestPrefill is the size up to which OPEN brings the content along,
	// which saves a READ and the GETATTR that follows one.
	largestPrefill = 128 << 10
	// timestampGrain is the time within which two edits may get one timestamp.
	timestampGrain = 12 * time.Millisecond
)

// openFlags are the flags that a caller gave to open.
type openFlags uint32

func (o openFlags) has(flag int) bool { return int(o)&flag != 0 }
func (o openFlags) access() int       { return int(o) & unix.O_ACCMODE }
func (o openFlags) reads() bool       { return o.access() != unix.O_WRONLY }
func (o openFlags) writes() bool      { return o.access() != unix.O_RDONLY || o.has(unix.O_TRUNC) }

// backing returns the flags for the backing file. One that will be written is
// opened for reading too, so that its content can be kept. O_NONBLOCK guards
// against a FIFO that has just taken the name.
func (o openFlags) backing() int {
	flags := int(o)&(unix.O_APPEND|unix.O_SYNC|unix.O_DSYNC) | unix.O_NONBLOCK
	if o.writes() {
		return flags | unix.O_RDWR
	}
	return flags | unix.O_RDONLY
}

// mayLock guesses whether POSIX locks will be taken. Closing such a file is a
// request of its own, which releases them as POSIX says. Any other file's locks
// end when its last descriptor is closed.
func (o openFlags) mayLock(path string) bool {
	if o.has(unix.O_EXCL) || !o.writes() {
		return false
	}
	return o.reads() || strings.HasSuffix(path, "lock") || strings.HasSuffix(path, ".pid")
}

// bypassCache reports whether writes should skip the page cache. Each then
// arrives whole, as an append must, and in fewer requests. What is created
// exclusively is rarely read back at once, unlike a command's output.
func (o openFlags) bypassCache(path string, stillMaps bool) bool {
	if !o.writes() {
		return false
	}
	return o.has(unix.O_APPEND) || isDatabaseLog(path) || o.has(unix.O_EXCL) && (stillMaps || !o.reads())
}

func (f *FS) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	n := f.nodes.get(in.NodeId)
	if n == nil {
		return f.status(unix.ESTALE)
	}
	err := f.open(n, in.Pid, openFlags(in.Flags), dropsPrivileges(in), out)
	if errors.Is(err, unix.ESTALE) {
		f.pins.expectRetry(in.Pid)
		f.watcher.catchUp()
	} else {
		f.pins.endRetry(in.Pid)
	}
	f.dropOutdated(n)
	return f.status(err)
}

func (f *FS) open(n *node, thread uint32, flags openFlags, dropPrivileges bool, out *fuse.OpenOut) error {
	var st unix.Stat_t
	f.layout.RLock()
	defer f.layout.RUnlock()
	n.changing.Lock()
	defer n.changing.Unlock()
	paths := f.nodes.paths(n)
	fd, err := f.openContent(n, paths, thread, flags, &st)
	if err != nil {
		return err
	}

	h := &handle{node: n, fd: fd, appends: flags.has(unix.O_APPEND)}
	f.observeSettled(n, &st)
	err = f.admit(h, paths, thread, flags, &st)
	if err == nil && flags.has(unix.O_TRUNC) {
		err = f.truncate(n, h.opener, trash.File{FD: fd, Path: paths[0], Stat: trash.StatOf(&st)}, 0, dropPrivileges)
	}
	if err != nil {
		unix.Close(fd)
		return err
	}
	out.OpenFlags = f.cachePolicy(h, flags, paths[0], &st)
	out.Fh = f.register(h)
	return nil
}

func (f *FS) openContent(n *node, paths []string, thread uint32, flags openFlags, st *unix.Stat_t) (int, error) {
	// Filling the cache and keeping the content are not the caller's reads.
	fd, err := f.openByPath(n, paths, flags.backing()|keepAccessTime, st)
	if errors.Is(err, unix.EPERM) { // only the owner may ask for that
		fd, err = f.openByPath(n, paths, flags.backing(), st)
	}
	switch {
	case errors.Is(err, unix.EACCES) && !flags.reads():
		return f.openWriteOnly(n, paths, thread, flags, st)
	case !errors.Is(err, unix.ESTALE):
		return fd, err
	}
	if fd, err = f.pins.open(n, thread, flags.backing()); err != nil {
		fd, err = f.reopenUnlinked(n, flags.backing())
	}
	return confirmOpened(n, fd, err, st)
}

// reopenUnlinked serves /proc/self/fd/N for a file that has been removed.
func (f *FS) reopenUnlinked(n *node, flags int) (int, error) {
	f.nodes.Lock()
	unlinked := n.unlinked
	f.nodes.Unlock()
	h := f.anyHandle(n)
	if h == nil {
		return -1, unix.ESTALE
	}
	defer h.release()
	if !unlinked {
		return -1, unix.ESTALE
	}
	return reopen(h.fd, flags)
}

// openWriteOnly opens a file that its owner may write but not read, by lending
// it the read permission that keeping its content needs.
func (f *FS) openWriteOnly(n *node, paths []string, thread uint32, flags openFlags, st *unix.Stat_t) (int, error) {
	probe, err := f.openByName(n, unix.O_WRONLY|unix.O_NONBLOCK, st)
	if err != nil {
		return -1, err
	}
	defer unix.Close(probe)
	// Even a mode that is put back changes the ctime, so a refusal comes first.
	if err := f.admit(&handle{fd: probe}, paths, thread, flags, st); err != nil {
		return -1, err
	}
	mode := modeOf(st) &^ unix.S_IFMT
	if unix.Fchmod(probe, mode|unix.S_IRUSR) != nil {
		return -1, unix.EACCES
	}
	fd, err := f.openByName(n, flags.backing(), st)
	if restoreErr := unix.Fchmod(probe, mode); restoreErr != nil {
		f.log.Printf("restore the mode of a write-only file: %v", restoreErr)
	}
	return confirmOpened(n, fd, err, st)
}

// admit asks the gate about every name of the file, since the kernel does not
// say which of them was opened.
func (f *FS) admit(h *handle, paths []string, thread uint32, flags openFlags, st *unix.Stat_t) error {
	if flags.writes() {
		h.opener = f.gate.Caller(thread)
	}
	for _, path := range paths {
		file := trash.File{FD: h.fd, Path: path, Stat: trash.StatOf(st)}
		if flags.writes() {
			if err := f.gate.CheckWrite(h.opener, file); err != nil {
				return err
			}
		}
		if flags.reads() && f.gate.Sensitive(path, &file.Stat) {
			h.sensitive = true
			if err := f.gate.CheckRead(f.gate.Caller(thread), file); err != nil {
				return err
			}
		}
	}
	return nil
}

// cachePolicy decides how the kernel caches h's file, and brings its pages up to date.
func (f *FS) cachePolicy(h *handle, flags openFlags, path string, st *unix.Stat_t) uint32 {
	var policy uint32
	if !flags.mayLock(path) {
		policy |= fuse.FOPEN_NOFLUSH
	}
	// A direct read is always a request, so each can be checked.
	h.direct = h.sensitive || writesDirectly && flags.bypassCache(path, f.kernel.mapsDirectFiles())
	if h.direct {
		policy |= fuse.FOPEN_DIRECT_IO
	}
	if h.usesPages = !h.direct || flags.reads(); !h.usesPages {
		return policy
	}

	n := h.node
	f.nodes.Lock()
	stale := n.pages == stalePages || h.direct
	fill := !stale && n.pages != filledPages && n.open == nil && !flags.writes() && st.Size > 0 && st.Size <= largestPrefill
	switch {
	case n.changedOutsideWithin(timestampGrain):
		n.pages, fill = stalePages, false
	case fill:
		n.pages = filledPages
	case n.pages != filledPages:
		n.pages = somePages
	}
	f.nodes.Unlock()
	if stale {
		return policy
	}
	if fill {
		f.kernel.fillPages(n.id, h.fd, st.Size)
	}
	return policy | fuse.FOPEN_KEEP_CACHE
}

func (f *FS) Create(_ <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	flags := openFlags(in.Flags)
	h := &handle{fd: -1, appends: flags.has(unix.O_APPEND), opener: f.gate.Caller(in.Pid)}
	made, err := f.create(&in.InHeader, h.opener, name, in.Mode&^unix.S_IFMT|unix.S_IFREG, &out.EntryOut, func(dir int, st *unix.Stat_t) (err error) {
		h.fd, err = unix.Openat(dir, name, flags.backing()|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, in.Mode&^unix.S_IFMT)
		if err != nil {
			return err
		}
		return unix.Fstat(h.fd, st)
	})
	if err != nil && h.fd >= 0 {
		unix.Close(h.fd)
	}
	if errors.Is(err, unix.EEXIST) && !flags.has(unix.O_EXCL) {
		err = f.openInstead(in, name, out)
	} else if err == nil {
		h.node = made.node
		h.sensitive = flags.reads() && f.gate.Sensitive(made.Path, &made.Stat)
		out.OpenFlags = f.cachePolicy(h, flags|unix.O_TRUNC, made.Path, &unix.Stat_t{})
		out.Fh = f.register(h)
	}
	return f.status(err)
}

// openInstead serves a CREATE of a file that has just appeared in the source.
func (f *FS) openInstead(in *fuse.CreateIn, name string, out *fuse.CreateOut) error {
	parent := f.nodes.get(in.NodeId)
	dir, err := f.dirs.acquire(parent)
	if err != nil {
		return err
	}
	defer f.dirs.release(parent)
	n, err := f.lookup(link{parent, name}, dir, &out.EntryOut)
	if err != nil {
		return err
	}
	// The kernel checks other users' permissions only for a file it has looked up.
	if err = unix.ESTALE; isRegular(out.Mode) && !f.allowOther {
		err = f.open(n, in.Pid, openFlags(in.Flags), false, &out.OpenOut)
	}
	if err != nil {
		f.Forget(n.id, 1)
	} else if openFlags(in.Flags).has(unix.O_TRUNC) {
		out.Size = 0
	}
	out.SetAttrTimeout(0)
	return err
}

func (f *FS) Flush(_ <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	if h := f.handles.get(in.Fh); h != nil {
		f.openFileOf(h).locks.dropOwner(in.LockOwner)
	}
	return fuse.OK
}

func (f *FS) Release(_ <-chan struct{}, in *fuse.ReleaseIn) {
	if h := f.handles.get(in.Fh); h != nil {
		f.openFileOf(h).locks.dropHandle(h)
		f.unregister(in.Fh, h)
	}
}
