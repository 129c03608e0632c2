package baseline

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// notifier is an inotify instance whose events can be read up to the present moment. The kernel queues
// an event before the call that causes it returns, so after drain none that has happened is unread.
type notifier struct {
	file   *os.File
	raw    syscall.RawConn
	paths  map[int32]string
	ids    map[string]int32
	buffer []byte
}

func newNotifier() (*notifier, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init1", err)
	}
	n := &notifier{file: os.NewFile(uintptr(fd), "inotify"), paths: map[int32]string{}, ids: map[string]int32{}, buffer: make([]byte, 64<<10)}
	n.raw, err = n.file.SyscallConn()
	return n, err
}

func (n *notifier) close() { n.file.Close() }

// with does nothing once the notifier is closed.
func (n *notifier) with(fn func(fd int)) { _ = n.raw.Control(func(fd uintptr) { fn(int(fd)) }) }

func (n *notifier) watches(path string) bool {
	_, watched := n.ids[path]
	return watched
}

// add watches what is at place, under the name path. It fails for what is watched under another name.
func (n *notifier) add(place, path string, events uint32) (err error) {
	id := 0
	n.with(func(fd int) { id, err = unix.InotifyAddWatch(fd, place, events|unix.IN_DONT_FOLLOW) })
	if err != nil {
		return err
	}
	if other, watched := n.paths[int32(id)]; watched && other != path {
		return os.ErrExist
	}
	n.paths[int32(id)], n.ids[path] = path, int32(id)
	return nil
}

// removeAll reads the event that each removal causes as it goes, or those would overflow the queue.
func (n *notifier) removeAll() {
	discarded := make([]byte, len(n.buffer))
	n.with(func(fd int) {
		for id := range n.paths {
			_, _ = unix.InotifyRmWatch(fd, uint32(id)) // it may have gone with its folder
			_, _ = unix.Read(fd, discarded)
		}
	})
	clear(n.paths)
	clear(n.ids)
}

// wait returns when there are events or the time is up, and false once the notifier is closed.
func (n *notifier) wait(limit time.Duration) bool {
	err := n.file.SetReadDeadline(time.Now().Add(limit))
	if err == nil {
		err = n.raw.Read(func(fd uintptr) bool {
			queued, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
			return queued > 0
		})
	}
	return err == nil || errors.Is(err, os.ErrDeadlineExceeded)
}

// drain passes each event that is queued now, with the path of its watch.
func (n *notifier) drain(fn func(path, name string, mask uint32)) {
	n.with(func(fd int) {
		for left, _ := unix.IoctlGetInt(fd, unix.TIOCINQ); left > 0; {
			length, err := unix.Read(fd, n.buffer)
			if err != nil {
				return
			}
			left -= length
			n.parse(n.buffer[:length], fn)
		}
	})
}

func (n *notifier) parse(events []byte, fn func(path, name string, mask uint32)) {
	for len(events) >= unix.SizeofInotifyEvent {
		id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
		name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
		events = events[end:]
		path, watched := n.paths[id]
		if watched && mask&unix.IN_IGNORED != 0 {
			delete(n.paths, id)
			delete(n.ids, path)
		}
		if watched || mask&unix.IN_Q_OVERFLOW != 0 {
			fn(path, string(name), mask)
		}
	}
}
