//go:build !likemac

package fusefs

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Server serves one FS on one connection to the kernel.
type Server struct {
	fs           *FS
	protocol     *fuse.ProtocolServer
	capabilities uint64
	readers      readerPool

	device  int
	stopped atomic.Bool

	// The process cannot exit while a notification waits in the kernel for one of its answers.
	notifying sync.RWMutex
	silent    bool
}

// Serve serves f on device, a mounted /dev/fuse descriptor, which it takes over.
// The mount's options must include those of MountOptions.
func Serve(f *FS, device int) (*Server, error) {
	s := &Server{fs: f, device: device, protocol: fuse.NewProtocolServer(f, &fuse.MountOptions{
		Logger:                   f.Log,
		MaxWrite:                 largestWrite,
		MaxBackground:            128,
		EnableLocks:              !f.SoleWay,
		EnableSymlinkCaching:     true,
		ExplicitDataCacheControl: true,
		ExtraCapabilities: fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_HANDLE_KILLPRIV_V2 |
			fuse.CAP_DIRECT_IO_ALLOW_MMAP | fuse.CAP_NO_OPENDIR_SUPPORT,
		// With passthrough, writes would bypass the gate.
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,
	})}
	f.kernel = s
	if err := s.handshake(); err != nil {
		unix.Close(device)
		return nil, fmt.Errorf("start FUSE: %w", err)
	}
	f.startEcho()
	f.watcher.start()
	s.readers.start(s)
	return s, nil
}

func (s *Server) handshake() error {
	r := newReader(s)
	defer r.free()
	size, err := unix.Read(s.device, r.request)
	for errors.Is(err, unix.EINTR) {
		size, err = unix.Read(s.device, r.request)
	}
	if err != nil {
		return err
	}
	init := (*fuse.InitIn)(unsafe.Pointer(&r.request[0]))
	if !init.SupportsVersion(7, 29) {
		return errors.New("this kernel's FUSE is too old; guardian needs Linux 5.1 or later")
	}
	s.capabilities = init.Flags64()
	r.answer(r.request[:size])
	return unix.SetNonblock(s.device, true)
}

// Unmounted is closed once the kernel has ended the connection.
func (s *Server) Unmounted() <-chan struct{} { return s.readers.ended }

// Stop fails all further requests, and returns once no change is under way.
// The connection itself ends with the process.
func (s *Server) Stop() {
	s.fs.quiesce()
	s.stopped.Store(true)
	s.fs.awaitChanges()
	s.notifying.Lock()
	defer s.notifying.Unlock()
	s.silent = true
}

func (s *Server) yield() { s.readers.ensureOne() }
