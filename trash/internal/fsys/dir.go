// Package fsys makes the store's file calls, the same on every system. Names are relative to an open
// folder and no link is followed, so a call neither leaves its tree nor enters a mount that covers the path.
package fsys

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

func HandleOf(f *os.File) Handle { return Handle(f.Fd()) }

func (h Handle) ReadAt(p []byte, offset int64) (int, error) {
	for done := 0; done < len(p); {
		n, err := h.readSome(p[done:], offset+int64(done))
		if err != nil {
			return done, err
		}
		if n == 0 {
			return done, io.EOF
		}
		done += n
	}
	return len(p), nil
}

// reach says whether a walk may enter another mount.
type reach bool

const (
	StayOnMount reach = false
	CrossMounts reach = true
)

// maxKernelPath is a length of path that every kernel takes in one call.
const maxKernelPath = 4000

// Walk opens a folder below d. It follows no link and has no limit on length.
func (d Dir) Walk(name string, reach reach) (Dir, error) {
	first, rest := name, ""
	if len(name) > maxKernelPath {
		if i := strings.LastIndexByte(name[:maxKernelPath], '/'); i > 0 {
			first, rest = name[:i], name[i+1:]
		}
	}
	opened, err := d.walkInKernel(first, reach)
	if IsOtherDevice(err) {
		return opened, ErrMounted
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		opened, err = d.WalkByElements(first, reach)
	}
	if err != nil || rest == "" {
		return opened, err
	}
	defer opened.Close()
	return opened.Walk(rest, reach)
}

// WalkByElements is Walk with one call for each element.
func (d Dir) WalkByElements(name string, reach reach) (Dir, error) {
	current, owned := d, false
	for element := range strings.SplitSeq(name, "/") {
		next, err := current.Sub(element)
		if err == nil && reach == StayOnMount && !current.SharesMount(next) {
			next.Close()
			err = ErrMounted
		}
		if owned {
			current.Close()
		}
		if err != nil {
			return next, err
		}
		current, owned = next, true
	}
	return current, nil
}

// Names lists a folder in order.
func (d Dir) Names(name string) ([]string, error) {
	f, err := d.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// ReadFile reads a small file.
func (d Dir) ReadFile(name string) ([]byte, error) {
	f, err := d.Open(name, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(f)
}

// Write opens a file with flag, and writes data in one call.
func (d Dir) Write(name string, flag int, data []byte) error {
	f, err := d.Open(name, os.O_WRONLY|flag, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

// ReplaceFile writes a small file of the store atomically.
func (d Dir) ReplaceFile(name string, data []byte) error {
	temporary := name + "." + strconv.FormatUint(rand.Uint64(), 36)
	err := d.Write(temporary, os.O_CREATE|os.O_EXCL, data)
	if err == nil {
		err = d.Sync(temporary)
	}
	if err == nil {
		err = d.Rename(temporary, d, name, Replace)
	}
	if err != nil {
		_ = d.Unlink(temporary)
	}
	return err
}

// openAnyway opens a file that its owner may have made unreadable.
func (d Dir) openAnyway(name string) (*os.File, error) {
	f, err := d.Open(name, os.O_RDONLY, 0)
	if !errors.Is(err, fs.ErrPermission) {
		return f, err
	}
	st, _ := d.Lstat(name)
	if !st.Exists() || st.IsSymlink() || d.Chmod(name, st.Mode|0o400) != nil {
		return nil, err
	}
	f, err = d.Open(name, os.O_RDONLY, 0)
	if failure := d.Chmod(name, st.Mode); failure != nil && err == nil {
		return nil, errors.Join(failure, f.Close())
	}
	return f, err
}

// SetLine makes a file hold one line. Processes that set the same line at once never leave it empty.
func (d Dir) SetLine(name, line string) error {
	data := []byte(line + "\n")
	if present, _ := d.ReadFile(name); bytes.Equal(present, data) {
		return nil
	}
	f, err := d.Open(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err == nil {
		err = f.Truncate(int64(len(data)))
	}
	return errors.Join(err, f.Close())
}

// Unnoticed changes a folder's entries and leaves its mode and times, as it may be part of a kept tree.
func (d Dir) Unnoticed(change func() error) error {
	st, err := d.Stat()
	if err != nil {
		return err
	}
	if st.Mode&0o200 == 0 {
		_ = d.Chmod(".", st.Mode|0o200)
	}
	err = change()
	_ = d.SetAttrs(".", st)
	return err
}

// OpenReal opens a folder whose path may lead through links.
func OpenReal(name string) (Dir, error) { return OpenDir(ResolvedOr(name)) }

// Volume is the room on a filesystem. Inodes is 0 where their number has no limit.
type Volume struct{ Free, Capacity, FreeInodes, Inodes int64 }

// RenameMode says what a rename does when its target exists.
type RenameMode int

// The modes of [Dir.Rename].
const (
	Replace RenameMode = iota
	NoReplace
	Exchange
)

// StillHas reports whether name is the file that st describes. An inode's number is soon used again, so that alone would not tell.
func (d Dir) StillHas(name string, st Stat) bool {
	now, _ := d.Lstat(name)
	return now.Inode() == st.Inode() && SameContent(now, st)
}

// ResolvedOr returns the real path of name, or name itself if it has none.
func ResolvedOr(name string) string {
	if resolved, err := RealPath(name); err == nil && name != "" {
		return resolved
	}
	return name
}

func RealPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return subpath.Real(name)
}
