//go:build !likemac

package fusefs

import (
	"sync"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// notification is a message that the kernel did not ask for. go-fuse's
// ProtocolServer sends none, so its types are written out here.
type notification[Body any] struct {
	fuse.OutHeader
	body Body
}

func notify[Body any](s *Server, code int32, body Body, payload []byte) error {
	message := notification[Body]{body: body}
	size := unsafe.Sizeof(message.OutHeader) + unsafe.Sizeof(body)
	message.Length, message.Status = uint32(int(size)+len(payload)), -code
	s.notifying.RLock()
	defer s.notifying.RUnlock()
	if s.silent {
		return nil
	}
	_, err := unix.Writev(s.device, [][]byte{unsafe.Slice((*byte)(unsafe.Pointer(&message)), size), payload})
	return err
}

func (s *Server) dropAttributes(node uint64) error {
	return notify(s, fuse.NOTIFY_INVAL_INODE, fuse.NotifyInvalInodeOut{Ino: node, Off: -1}, nil)
}

func (s *Server) dropPages(node uint64, offset, length int64) error {
	return notify(s, fuse.NOTIFY_INVAL_INODE, fuse.NotifyInvalInodeOut{Ino: node, Off: offset, Length: length}, nil)
}

func (s *Server) expireName(parent uint64, name string) {
	// Merely expiring spares a process whose current folder this still names.
	body := fuse.NotifyInvalEntryOut{Parent: parent, NameLen: uint32(len(name))}
	if s.capabilities&fuse.CAP_HAS_EXPIRE_ONLY != 0 {
		body.Flags = fuse.EXPIRE_ONLY
	}
	_ = notify(s, fuse.NOTIFY_INVAL_ENTRY, body, append([]byte(name), 0)) // fails only if nothing is cached
}

func (s *Server) expireAllNames() bool {
	return notify(s, fuse.NOTIFY_INC_EPOCH, struct{}{}, nil) == nil
}

func (s *Server) mapsDirectFiles() bool { return s.capabilities&fuse.CAP_DIRECT_IO_ALLOW_MMAP != 0 }

var prefillBuffers = sync.Pool{New: func() any { return new([largestPrefill]byte) }}

func (s *Server) fillPages(node uint64, fd int, size int64) {
	buffer := prefillBuffers.Get().(*[largestPrefill]byte)
	defer prefillBuffers.Put(buffer)
	if read, err := unix.Pread(fd, buffer[:size], 0); err == nil && int64(read) == size {
		_ = notify(s, fuse.NOTIFY_STORE_CACHE, fuse.NotifyStoreOut{Nodeid: node, Size: uint32(size)}, buffer[:size]) // READ makes up for a failure
	}
}
