//go:build linux || darwin

package fusefs

import (
	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func (f *FS) GetXAttr(_ <-chan struct{}, in *fuse.InHeader, name string, value []byte) (uint32, fuse.Status) {
	if name == echoProof && f.echo.sent(in) {
		return 0, fuse.OK
	}
	return f.readXattrs(in, func(fd int) (int, error) { return getXattr(fd, name, value) })
}

func (f *FS) ListXAttr(_ <-chan struct{}, in *fuse.InHeader, names []byte) (uint32, fuse.Status) {
	return f.readXattrs(in, func(fd int) (int, error) { return listXattrs(fd, names) })
}

func (f *FS) readXattrs(in *fuse.InHeader, read func(fd int) (int, error)) (uint32, fuse.Status) {
	size := 0
	err := f.withInode(f.nodes.get(in.NodeId), func(fd int) (err error) {
		size, err = read(fd)
		return err
	})
	return uint32(max(size, 0)), f.status(err)
}

func (f *FS) SetXAttr(_ <-chan struct{}, in *fuse.SetXAttrIn, name string, value []byte) fuse.Status {
	return f.changeXattr(&in.InHeader, name, func(fd int) error { return setXattr(fd, name, value, in) })
}

func (f *FS) RemoveXAttr(_ <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return f.changeXattr(in, name, func(fd int) error { return removeXattr(fd, name) })
}

func (f *FS) changeXattr(in *fuse.InHeader, name string, apply func(fd int) error) fuse.Status {
	n := f.nodes.get(in.NodeId)
	if n == nil {
		return f.status(unix.ESTALE)
	}
	var st unix.Stat_t
	err := f.changeMetadata(n, in.Pid, name, &st, func(file inodeRef) error { return apply(file.fd) })
	if err == nil {
		// An access control list also sets the mode.
		_ = f.kernel.dropAttributes(n.id) // fails only if nothing is cached
	}
	return f.status(err)
}
