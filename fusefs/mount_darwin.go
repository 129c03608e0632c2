package fusefs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	extensionLoader = "/Library/Filesystems/macfuse.fs/Contents/Resources/load_macfuse"
	// firstDevice exists while the kernel extension is loaded.
	firstDevice = "/dev/macfuse0"
	loadLimit   = 15 * time.Second

	// StallRemedy is what to do when Mount does not return.
	StallRemedy = "allow macFUSE's kernel extension in System Settings, under Privacy & Security, and restart. On Apple silicon, first " +
		"start into Recovery, and in Startup Security Utility choose Reduced Security with user management of kernel extensions"

	// requestLimit ends a mount whose daemon hangs. It is the most that macFUSE takes, and longer than the longest hold.
	// go-fuse adds "daemon_timeout=0" after it, and the helper takes the first.
	requestLimit = "daemon_timeout=600"
)

// Available returns why this user cannot mount, with the remedy, or nil. It loads the
// kernel extension, since go-fuse would wait for ever for a helper that fails to.
func Available() error {
	if _, err := os.Stat(firstDevice); err == nil {
		return nil
	}
	if _, err := os.Stat(extensionLoader); err != nil {
		return errors.New("macFUSE is not installed: run 'brew install --cask macfuse', " + StallRemedy)
	}
	ctx, cancel := context.WithTimeout(context.Background(), loadLimit)
	defer cancel()
	if err := exec.CommandContext(ctx, extensionLoader).Run(); err != nil {
		return fmt.Errorf("macOS does not load macFUSE (%w): %s", err, StallRemedy)
	}
	return nil
}

// Mount mounts f and serves it. Mount lists show its source as its name.
func Mount(f *FS) (*Server, error) {
	options := &fuse.MountOptions{
		Name: "guardian", FsName: f.Source, AllowOther: f.AllowOther,
		// Nothing reports changes in the source, so names must not be cached.
		Options: []string{requestLimit, "volname=guardian", "novncache"},
	}
	if f.AllowOther {
		options.Options = append(options.Options, "default_permissions")
	}
	if ignoresCase(f.dirs.root) {
		// Otherwise the kernel takes a rename that changes only case for one between hard links, and does nothing.
		options.ExtraCapabilities = fuse.CAP_CASE_INSENSITIVE
	}
	s, err := serve(f, macFS{f}, f.Point, options)
	if err != nil {
		_ = Unmount(f.Point, true) // It may not have got that far.
		return nil, fmt.Errorf("%w: choose a folder of your own, or run 'guardian doctor'", err)
	}
	return s, nil
}

func ignoresCase(folder int) bool {
	const caseSensitive = 11 // _PC_CASE_SENSITIVE
	sensitive, err := unix.Fpathconf(folder, caseSensitive)
	return err == nil && sensitive == 0
}

// Unmount returns EBUSY while a process uses the mount, unless force is set.
func Unmount(mountPoint string, force bool) error {
	if force {
		return unix.Unmount(mountPoint, unix.MNT_FORCE)
	}
	return unix.Unmount(mountPoint, 0)
}
