//go:build linux || darwin

package fusefs

import (
	"errors"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

func (f *FS) Open(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	n := f.nodes.get(in.NodeId)
	if n == nil {
		return f.status(unix.ESTALE)
	}
	err := f.open(n, in.Pid, openFlags(in.Flags), dropsPrivileges(in), out)
	if errors.Is(err, unix.ESTALE) {
		f.watcher.catchUp()
	}
	f.dropOutdated(n)
	return f.status(err)
}

func (f *FS) open(n *node, thread uint32, flags openFlags, dropPrivileges bool, out *fuse.OpenOut) error {
	var st unix.Stat_t
	interrupt := killed(thread)
	claimed, err := f.nodes.claim(using(n, nil), interrupt)
	if err != nil {
		return err
	}
	defer f.nodes.release(claimed)
	n.changing.Lock()
	defer n.changing.Unlock()
	paths := f.nodes.paths(n)
	fd, err := f.openContent(n, paths, thread, flags, &st)
	path := paths[0]
	if errors.Is(err, unix.ESTALE) {
		var formerPath string
		fd, formerPath, err = f.openReplaced(n, flags, &st)
		paths = append(paths, formerPath)
		if st.Nlink == 0 {
			path = ""
		}
	}
	if err != nil {
		return err
	}

	h := &handle{node: n, fd: fd, appends: flags.has(unix.O_APPEND)}
	f.observeSettled(n, &st)
	err = f.admit(h, paths, thread, flags, &st)
	if err == nil && flags.has(unix.O_TRUNC) {
		err = f.truncate(n, h.opener, trash.File{FD: fd, Path: path, Stat: trash.StatOf(&st), Interrupt: interrupt}, 0, dropPrivileges)
	}
	if err != nil {
		unix.Close(fd)
		return err
	}
	out.OpenFlags = f.cachePolicy(h, flags, path, &st)
	out.Fh = f.register(h)
	return nil
}

func (f *FS) openContent(n *node, paths []string, thread uint32, flags openFlags, st *unix.Stat_t) (int, error) {
	// Filling the cache and keeping the content are not the caller's reads.
	fd, err := f.openByPath(n, paths, flags.backing()|keepAccessTime, st)
	if errors.Is(err, unix.EPERM) { // only the owner may ask for that
		fd, err = f.openByPath(n, paths, flags.backing(), st)
	}
	if errors.Is(err, unix.EACCES) && !flags.reads() {
		return f.openWriteOnly(n, paths, thread, flags, st)
	}
	return fd, err
}

// openReplaced opens a file that has lost its name: for a call that found it just before,
// or through /proc/self/fd/N. It returns the path that the file had, if that is known.
func (f *FS) openReplaced(n *node, flags openFlags, st *unix.Stat_t) (fd int, path string, err error) {
	if p, pinned := f.nodes.borrowPin(n); pinned {
		defer p.release()
		fd, err = reopen(p.fd, flags.backing())
		path = p.path
	} else {
		fd, err = f.reopenUnlinked(n, flags.backing())
	}
	fd, err = confirmOpened(n, fd, err, st)
	return fd, path, err
}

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
		f.Log.Printf("restore the mode of a write-only file: %v", restoreErr)
	}
	return confirmOpened(n, fd, err, st)
}

// admit asks the gate about every name of the file, since the kernel does not
// say which of them was opened.
func (f *FS) admit(h *handle, paths []string, thread uint32, flags openFlags, st *unix.Stat_t) error {
	if flags.writes() {
		h.opener = f.Gate.Caller(thread)
	}
	for _, path := range paths {
		file := trash.File{FD: h.fd, Path: path, Stat: trash.StatOf(st)}
		if flags.writes() {
			if err := f.Gate.CheckWrite(h.opener, file); err != nil {
				return err
			}
		}
		if flags.reads() && f.Gate.Sensitive(path, &file.Stat) {
			h.sensitive = true
			if err := f.Gate.CheckRead(f.Gate.Caller(thread), file); err != nil {
				return err
			}
		}
	}
	return nil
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
