package control

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// Mount is a daemon's entry in the registry. Several may share a source.
type Mount struct {
	Source  string // absolute, with links resolved; where the folder is now
	Point   string // likewise; equal to Source for a mount in place
	Store   string
	PID     int
	Started time.Time
	Socket  string
	Live    bool // false when the daemon died without unmounting
	// MountedAs is the path that the source had when it was mounted.
	MountedAs string
	// Run is the id of the `guardian run` whose processes alone see the mount, or "".
	Run string
	// Version is that of the daemon's binary.
	Version string
}

// UnmountRequest asks a daemon to unmount, by force if its argument is set.
// Every version of the protocol answers it, so that an upgrade can replace a daemon.
const UnmountRequest Request[bool, None] = "unmount"

// Unmount asks the daemon to unmount, and waits until it has left the registry.
func (m Mount) Unmount(force bool) error {
	_, err := UnmountRequest.Call(context.Background(), m, force)
	if err != nil && !errors.Is(err, ErrUnreachable) {
		return err
	}
	for deadline := time.Now().Add(silenceLimit); m.running(); time.Sleep(2 * time.Millisecond) {
		if err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s is unmounted, but its daemon (process %d) still runs", m.Point, m.PID)
		}
	}
	if _, gone := os.Lstat(m.EntryPath()); gone == nil {
		return err // It died instead, and its mount may be left.
	}
	return nil
}

func (m Mount) running() bool {
	current, err := readEntry(m.EntryPath())
	return err == nil && current.Live
}

// Forget removes the entry of a daemon that has died.
func (m Mount) Forget() error {
	if m.running() {
		return fmt.Errorf("the daemon of %s (process %d) still runs", m.Point, m.PID)
	}
	for _, path := range []string{m.Socket, m.EntryPath()} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Around returns the innermost of the mounts whose mount point or source holds
// the absolute path, preferring a live one. It compares names only.
func Around(mounts []Mount, path string) (best Mount, found bool) {
	longest := -1
	for _, m := range mounts {
		for _, root := range [...]string{m.Point, m.Source} {
			better := len(root) > longest || len(root) == longest && m.Live && !best.Live
			if _, inside := subpath.InRoot(path, root); inside && better {
				best, longest = m, len(root)
			}
		}
	}
	return best, longest >= 0
}

// Absolute makes path absolute without touching any folder. os.Getwd, and so
// filepath.Abs, stat the current one, which waits while its daemon is busy.
func Absolute(path string) (string, error) {
	if filepath.IsAbs(path) || filepath.Separator != '/' {
		return filepath.Abs(path)
	}
	dir, err := syscall.Getwd()
	if err != nil {
		// The folder has been deleted, perhaps by the very command to undo.
		dir = os.Getenv("PWD")
		if !filepath.IsAbs(dir) {
			return "", fmt.Errorf("find the current folder: %w; change to one that exists", err)
		}
	}
	return filepath.Join(dir, path), nil
}
