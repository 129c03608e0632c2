//go:build linux || darwin

package fusefs

import (
	"errors"
	"math/bits"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

func (f *FS) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	return f.status(f.getAttr(f.nodes.get(in.NodeId), out))
}

func (f *FS) getAttr(n *node, out *fuse.AttrOut) error {
	if n == nil {
		return unix.ESTALE
	}
	var st unix.Stat_t
	err := f.stat(n, &st)
	if err != nil {
		return f.describeRemoved(n, err, out)
	}
	f.observe(n, &st)
	f.replyAttr(n, &st, out)
	return nil
}

// statOpen fills st through one of n's handles, if it has any.
func (f *FS) statOpen(n *node, st *unix.Stat_t) bool {
	h := f.anyHandle(n)
	if h == nil {
		return false
	}
	defer h.release()
	return unix.Fstat(h.fd, st) == nil
}

func (f *FS) stat(n *node, st *unix.Stat_t) error {
	if f.statOpen(n, st) {
		return nil
	}
	if n.dir != nil {
		err := f.withInode(n, func(fd int) error { return unix.Fstat(fd, st) })
		if opensAnyInode || !errors.Is(err, unix.EACCES) {
			return err
		}
	}
	if err := f.statByName(n, st); !errors.Is(err, unix.ESTALE) {
		return err
	}
	// Its folder may have moved just now, and the table be about to show it.
	claimed, err := f.nodes.claim(using(n, nil), nil)
	if err != nil {
		return err
	}
	defer f.nodes.release(claimed)
	return f.statByName(n, st)
}

func (f *FS) statByName(n *node, st *unix.Stat_t) error {
	p, err := f.locate(n, st)
	if err == nil {
		f.leave(p)
	}
	return err
}

func (f *FS) replyAttr(n *node, st *unix.Stat_t, out *fuse.AttrOut) {
	f.nodes.Lock()
	parent, unlinked := n.parent, n.unlinked
	f.nodes.Unlock()
	f.fillAttr(&out.Attr, st)
	out.SetTimeout(attrTimeout(n, parent))
	if unlinked {
		out.Nlink -= min(out.Nlink, f.namesLeftBehind(st))
	}
}

// namesLeftBehind is what to take from the link count that fillAttr gives an
// unlinked inode, which the store's name keeps above zero.
func (f *FS) namesLeftBehind(st *unix.Stat_t) uint32 {
	key, links := keyOf(st), uint32(st.Nlink) //nolint:unconvert,nolintlint // its width differs by system
	if links == 1 || isDir(modeOf(st)) || uint32(f.Store.KeptNames(key.dev, key.ino)) >= links {
		return links
	}
	return 0
}

// describeRemoved answers for a removed folder or FIFO that a process still
// has open; the kernel opens those without asking.
func (f *FS) describeRemoved(n *node, err error, out *fuse.AttrOut) error {
	f.nodes.Lock()
	defer f.nodes.Unlock()
	if !n.unlinked {
		return err
	}
	out.Attr = fuse.Attr{Ino: f.inodeNumber(n.key), Mode: uint32(n.mode), Size: uint64(n.seen.size), Owner: *fuse.CurrentOwner()}
	mtime, ctime := time.Unix(0, n.seen.mtime), time.Unix(0, n.seen.ctime)
	out.SetTimes(&mtime, &mtime, &ctime)
	return nil
}

func (f *FS) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	n := f.nodes.get(in.NodeId)
	if n == nil {
		return f.status(unix.ESTALE)
	}
	var st unix.Stat_t
	path, err := f.access(n, in.Mask, &st)
	switch {
	case errors.Is(err, unix.ESTALE), errors.Is(err, unix.ENOENT):
		// A removed folder can still be entered by whoever has it open.
		return f.status(f.describeRemoved(n, staleIfMoved(err), &fuse.AttrOut{}))
	case err != nil, in.Mask&fuse.W_OK == 0, n.dir != nil:
		return f.status(err)
	}
	return f.status(f.Gate.CheckWrite(f.Gate.Caller(in.Pid), trash.File{FD: -1, Path: path, Stat: trash.StatOf(&st)}))
}

// access asks the source about n's permissions, and returns n's path.
func (f *FS) access(n *node, mask uint32, st *unix.Stat_t) (path string, err error) {
	if pin, pinned := f.nodes.borrowPin(n); pinned {
		defer pin.release()
		if err := unix.Fstat(pin.fd, st); err != nil {
			return "", err
		}
		return pin.path, unix.Access(descriptorPath(pin.fd), mask)
	}
	p, err := f.locate(n, st)
	if err != nil {
		return "", err
	}
	defer f.leave(p)
	return p.Path, unix.Faccessat(p.Dir, p.Name, mask, 0)
}

func (f *FS) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	n := f.nodes.get(in.NodeId)
	if n == nil {
		return nil, f.status(unix.ESTALE)
	}
	target, err := f.readlink(n)
	if err != nil {
		return nil, f.status(err)
	}
	return []byte(f.textFor(in, n, target)), fuse.OK
}

func (f *FS) readlink(n *node) (string, error) {
	if pin, pinned := f.nodes.borrowPin(n); pinned {
		defer pin.release()
		if target, err := readlinkAt(pin.fd, ""); err == nil { // only Linux can
			return target, nil
		}
	}
	var st unix.Stat_t
	p, err := f.locate(n, &st)
	if err != nil {
		return "", err
	}
	defer f.leave(p)
	return readlinkAt(p.Dir, p.Name)
}

func readlinkAt(dir int, name string) (string, error) {
	var target [unix.PathMax]byte
	size, err := unix.Readlinkat(dir, name, target[:])
	return string(target[:max(size, 0)]), err
}

func (f *FS) fillAttr(out *fuse.Attr, st *unix.Stat_t) {
	key := keyOf(st)
	*out = fuse.Attr{
		Size: uint64(st.Size), Blocks: uint64(st.Blocks), Blksize: uint32(st.Blksize),
		Mode: modeOf(st), Nlink: uint32(st.Nlink), Rdev: uint32(st.Rdev),
		Owner: fuse.Owner{Uid: st.Uid, Gid: st.Gid},
		Atime: uint64(st.Atim.Sec), Atimensec: uint32(st.Atim.Nsec),
		Mtime: uint64(st.Mtim.Sec), Mtimensec: uint32(st.Mtim.Nsec),
		Ctime: uint64(st.Ctim.Sec), Ctimensec: uint32(st.Ctim.Nsec),
	}
	convertPlatformStat(out, st)
	out.Ino = f.inodeNumber(key)
	if f.owner != nil {
		out.Owner = *f.owner
	}
	if out.Nlink > 1 && !isDir(out.Mode) {
		out.Nlink -= min(uint32(f.Store.KeptNames(key.dev, key.ino)), out.Nlink-1)
	}
}

// inodeNumber is the backing number, which keeps git's index valid on both
// sides. Another filesystem mounted in the source gets a range of its own.
func (f *FS) inodeNumber(key inodeKey) uint64 {
	return key.ino ^ bits.Reverse64(key.dev^f.nodes.root.key.dev)
}
