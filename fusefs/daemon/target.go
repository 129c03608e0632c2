//go:build linux || darwin

package daemon

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/fusefs"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Target is a source and its mount point: absolute, with links resolved.
type Target struct{ Source, Point string }

// InPlace reports whether the mount covers its own source.
func (t Target) InPlace() bool { return t.Source == t.Point }

// shown names a path in a message.
func shown(path string) string { return display.Text(workspace.Abbreviate(path)) }

// Prepare checks that source can be mounted at point, or in place if point is
// "". All that it changes is to clear away what a crash left of such a mount.
func Prepare(source, point string) (Target, error) {
	if point == "" {
		point = source
	}
	if err := fusefs.Available(); err != nil {
		return Target{}, fmt.Errorf("%w. %s", err, meanwhile)
	}
	var t Target
	var err error
	t.Source, err = Resolve(source)
	if err != nil {
		return t, err
	}
	t.Point, err = Resolve(point)
	if err != nil {
		return t, err
	}
	if t.InPlace() && !fusefs.MountsInPlace {
		return t, fmt.Errorf("macOS cannot mount a folder over itself: give a mount point beside it, such as %s-guarded. %s", shown(t.Source), meanwhile)
	}
	mounts, err := control.Mounts()
	if err != nil {
		return t, err
	}
	if err := t.clearRelated(mounts); err != nil {
		return t, err
	}
	if err := t.checkUnused(mounts); err != nil {
		return t, err
	}
	if err := t.checkSource(); err != nil {
		return t, err
	}
	return t, t.checkPoint()
}

// Resolve returns path made absolute, with the links resolved in as much of it
// as can be reached. A stale mount or a missing folder is kept as written.
func Resolve(path string) (string, error) {
	if path == "" {
		return "", errors.New("a folder's name is empty: give its path")
	}
	absolute, err := control.Absolute(path)
	if err != nil {
		return "", err
	}
	if resolved, err := subpath.Real(absolute); err == nil {
		return resolved, nil
	}
	parent, err := Resolve(filepath.Dir(absolute))
	return filepath.Join(parent, filepath.Base(absolute)), err
}

func (t Target) clearRelated(mounts []control.Mount) error {
	for _, m := range mounts {
		if !m.Live && (m.Source == t.Source || m.Point == t.Point || m.Point == t.Source) {
			if err := clearStale(m); err != nil {
				return err
			}
		}
	}
	// The registry does not outlive the temporary folder.
	return errors.Join(unmountIfDead(t.Point), unmountIfDead(t.Source))
}

// clearStale removes what a daemon that died has left behind.
func clearStale(m control.Mount) error {
	if err := unmountIfDead(m.Point); err != nil || m.Socket == "" {
		return err
	}
	return m.Forget()
}

// Disconnected reports whether point is a mount whose daemon has died. It asks
// statfs, since stat could be answered from the kernel's cache.
func Disconnected(point string) bool {
	var volume unix.Statfs_t
	err := unix.Statfs(point, &volume)
	if err == nil && volume.Blocks == 0 {
		// macFUSE passes a dead mount off as an empty volume, and fails only for what is in it.
		err = unix.Lstat(filepath.Join(point, "any"), &unix.Stat_t{})
	}
	return errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED) || errors.Is(err, unix.ENXIO)
}

func unmountIfDead(point string) error {
	if !Disconnected(point) || Disconnected(filepath.Dir(point)) {
		return nil
	}
	if err := fusefs.Unmount(point, true); err != nil {
		return fmt.Errorf("%s is a dead mount that cannot be cleared (%w): unmount it as the user who mounted it", shown(point), err)
	}
	return nil
}

func (t Target) checkUnused(mounts []control.Mount) error {
	for _, m := range mounts {
		switch {
		case !m.Live:
		case m.Source == t.Source:
			return fmt.Errorf("%s is already mounted at %s: use that mount, or run 'guardian unmount' on it first", shown(t.Source), shown(m.Point))
		case subpath.Within(t.Source, m.Point):
			return fmt.Errorf("%s is already guarded, as part of the mount at %s: use it as it is", shown(t.Source), shown(m.Point))
		case subpath.Within(t.Point, m.Point):
			return fmt.Errorf("%s is in use by the mount of %s: choose another mount point", shown(t.Point), shown(m.Source))
		}
	}
	return nil
}

func (t Target) checkSource() error {
	info, err := os.Stat(t.Source)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENOTDIR):
		return fmt.Errorf("the source %s does not exist: give the folder to guard first, then the mount point", shown(t.Source))
	case err != nil:
		return fmt.Errorf("cannot reach the source (%w): check its permissions", err)
	case !info.IsDir():
		return fmt.Errorf("the source %s is not a folder: give the folder that holds it", shown(t.Source))
	case t.Source == "/":
		return errors.New("the root folder cannot be guarded: give a project's folder")
	case unix.Access(t.Source, unix.R_OK|unix.W_OK|unix.X_OK) != nil:
		return fmt.Errorf("you may not read and write the source %s: mount it as its owner", shown(t.Source))
	}
	return nil
}

func (t Target) checkPoint() error {
	if t.InPlace() {
		return nil
	}
	if subpath.Within(t.Point, t.Source) {
		return fmt.Errorf("the mount point %s is inside the source: put it beside the source, or leave it out to mount in place", shown(t.Point))
	}
	folder, err := os.OpenFile(t.Point, os.O_RDONLY|unix.O_DIRECTORY, 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, unix.ENOTDIR):
		return fmt.Errorf("the mount point %s is not a folder: give an empty folder or a new name", shown(t.Point))
	case err != nil:
		return fmt.Errorf("cannot use the mount point (%w): give an empty folder of your own", err)
	}
	defer folder.Close()
	if _, err := folder.Readdirnames(1); !errors.Is(err, io.EOF) {
		return fmt.Errorf("the mount point %s is not empty: give an empty folder or a new name", shown(t.Point))
	}
	return nil
}

// makePoint creates the mount point, and returns how to take that back.
func (t Target) makePoint() (undo func(), err error) {
	var created []string
	for path := t.Point; ; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		created = append(created, path)
	}
	undo = func() {
		for _, path := range created {
			_ = unix.Rmdir(path) // what is not empty stays
		}
	}
	if err := os.MkdirAll(t.Point, 0o777); err != nil {
		undo()
		return nil, fmt.Errorf("cannot create the mount point (%w): choose a place where you may write", err)
	}
	return undo, nil
}
