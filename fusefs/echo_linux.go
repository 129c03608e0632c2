//go:build !likemac

package fusefs

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/background"
)

// EchoCommand is the hidden command that calls RunEcho with its argument.
const EchoCommand = "mount-echo"

// startEcho lets file watchers in the mount see changes made in the source.
func (f *FS) startEcho() {
	e := &f.echo
	e.queue, e.quit = make(chan expiry, 1<<14), make(chan struct{})
	e.running.Go(func() {
		for {
			select {
			case first := <-e.queue:
				if err := f.echoWhileBusy(first); err != nil {
					f.Log.Printf("file watchers in the mount may miss a change in the source: %v", err)
				}
			case <-e.quit:
				return
			}
		}
	})
}

func (f *FS) echoWhileBusy(change expiry) (err error) {
	const linger = 5 * time.Second
	helper := background.Command(EchoCommand, cmp.Or(f.EchoPoint, f.Point))
	helper.Stderr = os.Stderr
	requests, err := helper.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := helper.StdoutPipe()
	if err != nil {
		return err
	}
	if err := helper.Start(); err != nil {
		return err
	}
	f.echo.pid.Store(uint32(helper.Process.Pid))
	defer func() {
		requests.Close()
		_, _ = io.Copy(io.Discard, answers) // until it has exited, its pid not yet free
		f.echo.pid.Store(0)
		_ = helper.Wait() // a failure has shown as a missing answer
	}()
	for {
		if err := f.echoOne(change, requests, answers); err != nil {
			return err
		}
		select {
		case change = <-f.echo.queue:
		case <-time.After(linger):
			return nil
		case <-f.echo.quit:
			return nil
		}
	}
}

func (f *FS) echoOne(change expiry, requests io.Writer, answers io.Reader) error {
	path := f.nodes.linkPath(change.link)
	if path == "" || change.parent.dir.holds.Load() > 0 {
		return nil
	}
	f.echo.showedFormer.Store(false)
	f.echo.current.Store(&change)
	defer f.echo.current.Store(nil)
	if _, err := fmt.Fprintf(requests, "%d %d %q\n", change.echo, change.mode, path); err != nil {
		return err
	}
	_, err := answers.Read(make([]byte, 1))
	return err
}

// RunEcho is the helper. It must run on the process's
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
