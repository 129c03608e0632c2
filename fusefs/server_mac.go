//go:build darwin || likemac

package fusefs

import (
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// Server serves one FS with go-fuse's own readers.
type Server struct {
	fs        *FS
	server    *fuse.Server
	unmounted chan struct{}
}

// serve has handler answer the requests for f.
func serve(f *FS, handler fuse.RawFileSystem, mountPoint string, options *fuse.MountOptions) (*Server, error) {
	options.Logger = f.Log
	server, err := fuse.NewServer(handler, mountPoint, options)
	if err != nil {
		return nil, err
	}
	s := &Server{f, server, make(chan struct{})}
	f.kernel = s
	go func() {
		server.Serve()
		close(s.unmounted)
	}()
	return s, server.WaitMount()
}

// Unmounted is closed once the kernel has ended the connection.
func (s *Server) Unmounted() <-chan struct{} { return s.unmounted }

// Stop returns once no change is under way. It follows an unmount.
func (s *Server) Stop() {
	s.fs.quiesce()
	s.fs.awaitChanges()
}

// macFUSE's notifications take the lock that a request on the node holds, so these do not wait.

func (s *Server) dropAttributes(node uint64) error { return s.dropPages(node, -1, 0) }

func (s *Server) dropPages(node uint64, offset, length int64) error {
	go s.server.InodeNotify(node, offset, length)
	return nil
}

// awaitDrop drops a node's pages and attributes, for a request that does not hold that node's lock.
// The wait is bounded, since whoever has that lock may be waiting for the request's own.
func (s *Server) awaitDrop(node uint64) {
	const limit = time.Second
	dropped := make(chan fuse.Status, 1)
	go func() { dropped <- s.server.InodeNotify(node, 0, 0) }()
	select {
	case <-dropped:
	case <-time.After(limit):
	}
}

func (s *Server) expireName(parent uint64, name string) { s.server.EntryNotify(parent, name) }
func (*Server) expireAllNames() bool                    { return false }
func (*Server) fillPages(uint64, int, int64)            {}
func (*Server) mapsDirectFiles() bool                   { return false }
func (*Server) yield()                                  {}
