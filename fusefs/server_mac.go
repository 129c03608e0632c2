//go:build darwin || likemac

package fusefs

import "github.com/hanwen/go-fuse/v2/fuse"

// Server serves one FS with go-fuse's own readers.
type Server struct {
	fs        *FS
	server    *fuse.Server
	unmounted chan struct{}
}

func serve(f *FS, mountPoint string, options *fuse.MountOptions) (*Server, error) {
	options.Logger = f.log
	server, err := fuse.NewServer(f, mountPoint, options)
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

// macFUSE's notifications take the lock that a request on the node holds, so none is waited for.

func (s *Server) dropAttributes(node uint64) error { return s.dropPages(node, -1, 0) }

func (s *Server) dropPages(node uint64, offset, length int64) error {
	go s.server.InodeNotify(node, offset, length)
	return nil
}

func (s *Server) expireName(parent uint64, name string) { s.server.EntryNotify(parent, name) }
func (*Server) expireAllNames() bool                    { return false }
func (*Server) fillPages(uint64, int, int64)            {}
func (*Server) mapsDirectFiles() bool                   { return false }
func (*Server) yield()                                  {}
