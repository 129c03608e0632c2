package fusefs

import (
	"errors"
	"fmt"
	"os"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// StallRemedy is what to do when Mount does not return.
const StallRemedy = "allow macFUSE's kernel extension in System Settings"

// Available returns why this user cannot mount, with the remedy, or nil.
func Available() error {
	if _, err := os.Stat("/Library/Filesystems/macfuse.fs"); err != nil {
		return errors.New("macFUSE is not installed: run 'brew install --cask macfuse' and allow its kernel extension in System Settings")
	}
	return nil
}

// Server serves one FS with go-fuse's own readers.
type Server struct {
	fs        *FS
	server    *fuse.Server
	unmounted chan struct{}
}

// Mount mounts f and serves it. source is the name that mount lists show.
func Mount(f *FS, source, mountPoint string) (*Server, error) {
	options := &fuse.MountOptions{
		Logger: f.log, Name: "guardian", FsName: source, AllowOther: f.allowOther,
		// Nothing reports changes in the source, so names must not be cached.
		Options: []string{"volname=guardian", "novncache"},
	}
	if f.allowOther {
		options.Options = append(options.Options, "default_permissions")
	}
	server, err := fuse.NewServer(f, mountPoint, options)
	if err != nil {
		return nil, fmt.Errorf("mount with macFUSE: %w", err)
	}
	s := &Server{f, server, make(chan struct{})}
	f.kernel = s
	go func() {
		server.Serve()
		close(s.unmounted)
	}()
	return s, server.WaitMount()
}

// Unmount returns EBUSY while a process uses the mount, unless force is set.
func Unmount(mountPoint string, force bool) error {
	if force {
		return unix.Unmount(mountPoint, unix.MNT_FORCE)
	}
	return unix.Unmount(mountPoint, 0)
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
