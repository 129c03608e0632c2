package fusefs

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path"

	"golang.org/x/sys/unix"
)

// RunEcho is the helper that EchoWith starts. It must run on the process's
// main thread, since the daemon knows its requests by that thread's id.
func RunEcho(mountPoint string, requests io.Reader, answers io.Writer) error {
	if unix.Gettid() != unix.Getpid() {
		return errors.New("the echo helper is not on the main thread")
	}
	for input := bufio.NewReader(requests); ; {
		var kind echoKind
		var mode uint32
		var name string
		if _, err := fmt.Fscanf(input, "%d %d %q\n", &kind, &mode, &name); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		_ = repeatChange(mountPoint, kind, mode, name) // a later change has overtaken it
		if _, err := answers.Write([]byte{0}); err != nil {
			return err
		}
	}
}

func repeatChange(mountPoint string, kind echoKind, mode uint32, relative string) error {
	dir, err := unix.Open(path.Join(mountPoint, path.Dir(relative)), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	// After an unmount, or through a link, the calls below would be real.
	if err := confirmHarmless(dir); err != nil {
		return err
	}
	name := path.Base(relative)
	switch {
	case kind == echoRemoval && isDir(mode):
		return unix.Unlinkat(dir, name, unix.AT_REMOVEDIR)
	case kind == echoRemoval:
		return unix.Unlinkat(dir, name, 0)
	case kind == echoCreation && isDir(mode):
		return unix.Mkdirat(dir, name, 0o700)
	case kind == echoCreation && mode&unix.S_IFMT == unix.S_IFLNK:
		return unix.Symlinkat(".", dir, name)
	case kind == echoCreation:
		if err := unix.Mknodat(dir, name, mode, 0); err != nil {
			return err
		}
	case kind == echoReplacement:
		_ = unix.Renameat(dir, echoDraft, dir, name) // without it, those who watch the folder still hear of a change
	}
	// Setting the modification time alone is reported as a change of content.
	return unix.UtimesNanoAt(dir, name, []unix.Timespec{{Nsec: timeOmit}, {Nsec: timeNow}}, unix.AT_SYMLINK_NOFOLLOW)
}

func confirmHarmless(dir int) error {
	var st unix.Statfs_t
	if err := unix.Fstatfs(dir, &st); err != nil {
		return err
	}
	if st.Type != unix.FUSE_SUPER_MAGIC {
		return unix.EXDEV
	}
	_, err := unix.Fgetxattr(dir, echoProof, nil)
	return err
}
