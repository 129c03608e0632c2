//go:build !likemac

package fusefs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// watchInterval is how long reports gather while the source is busy. Most are
// about the mount's own changes, and several about one file cost one look.
const watchInterval = 10 * time.Millisecond

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE |
	unix.IN_ATTRIB | unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK

// watcher follows changes in the source with an inotify watch on each folder
// that the kernel knows.
type watcher struct {
	fs *FS
	// fd is -1 if inotify cannot be had.
	fd   int
	wake int
	done chan struct{}

	mu      sync.Mutex
	folders shrinkingMap[int32, *node]
	limit   int
	local   map[uint64]bool

	// reading guards the rest.
	reading sync.Mutex
	buffer  []byte
	backlog backlog
	// nested holds the mounts inside the source.
	nested mountTable
}

func newWatcher(f *FS) *watcher {
	w := &watcher{fs: f, limit: watchLimit(), local: map[uint64]bool{}, buffer: make([]byte, 1<<20), backlog: backlog{fs: f}}
	var err error
	w.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err == nil {
		w.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC)
		if err != nil {
			unix.Close(w.fd)
		}
	}
	if err != nil {
		f.Log.Printf("no inotify (%v), so the mount caches little and is slower; raise fs.inotify.max_user_instances", err)
		w.fd = -1
	}
	return w
}

// watchLimit leaves half of the user's watches to editors and build tools.
func watchLimit() int {
	const kernelMinimum = 8192
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		limit = kernelMinimum
	}
	return limit / 2
}

// add watches the folder n, found as name in dir, and reports whether it could.
func (w *watcher) add(n *node, dir int, name string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fd < 0 || len(w.folders.entries) >= w.limit || !w.isLocal(n, dir, name) {
		return false
	}
	watch, err := unix.InotifyAddWatch(w.fd, descriptorPath(dir)+"/"+name, watchedEvents)
	if err != nil {
		return false
	}
	if previous := w.folders.get(int32(watch)); previous != nil && previous != n {
		previous.dir.watch.Store(0)
	}
	w.folders.set(int32(watch), n)
	n.dir.watch.Store(int32(watch))
	return true
}

// isLocal reports whether inotify hears of every change on n's filesystem.
func (w *watcher) isLocal(n *node, dir int, name string) bool {
	local, known := w.local[n.key.dev]
	if known {
		return local
	}
	var st unix.Statfs_t
	if unix.Statfs(descriptorPath(dir)+"/"+name, &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.NFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC,
		unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.AFS_FS_MAGIC:
	default:
		local = true
	}
	w.local[n.key.dev] = local
	return local
}

func (w *watcher) remove(n *node) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := n.dir.watch.Swap(0); watch != 0 && w.fd >= 0 {
		w.folders.remove(watch)
		_, _ = unix.InotifyRmWatch(w.fd, uint32(watch)) // fails if the folder took it along
	}
}

func (w *watcher) watched() []*node {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.folders.entries))
}

func (w *watcher) start() {
	if w.fd >= 0 {
		w.done = make(chan struct{})
		// The runtime's own poller must not get this file, or it would take the notices.
		mounts, _ := unix.Open(mountInfo, unix.O_RDONLY|unix.O_CLOEXEC, 0) // poll passes over -1
		w.followMounts()
		go w.run(mounts)
	}
}

func (w *watcher) run(mounts int) {
	defer close(w.done)
	defer unix.Close(mounts)
	fds := []unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}, {Fd: int32(w.wake), Events: unix.POLLIN}, {Fd: int32(mounts), Events: unix.POLLPRI}}
	for timeout := -1; ; {
		if _, err := unix.Poll(fds, timeout); err != nil && !errors.Is(err, unix.EINTR) || fds[1].Revents != 0 {
			return
		}
		if fds[2].Revents != 0 {
			w.followMounts()
		}
		next := time.Now().Add(watchInterval)
		timeout = -1
		if !w.follow(next) {
			timeout = 0
		}
		time.Sleep(time.Until(next))
	}
}

// catchUp returns once the table shows every change reported so far.
func (w *watcher) catchUp() { w.follow(time.Now().Add(time.Hour)) }

// follow takes in new reports and works on them until deadline. It reports whether none is left.
func (w *watcher) follow(deadline time.Time) bool {
	w.reading.Lock()
	defer w.reading.Unlock()
	if w.fd < 0 {
		return true
	}
	size, _ := unix.Read(w.fd, w.buffer)
	w.backlog.add(w.parse(w.buffer[:max(size, 0)]))
	return w.backlog.work(deadline)
}

func (w *watcher) parse(events []byte) news {
	w.mu.Lock()
	defer w.mu.Unlock()
	got := news{relisted: map[*node]bool{}}
	for len(events) > 0 {
		watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		name := bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")
		events = events[end:]

		folder := w.folders.get(watch)
		switch {
		case mask&unix.IN_Q_OVERFLOW != 0:
			got.overflowed = true
		case folder == nil:
		case mask&unix.IN_IGNORED != 0:
			w.folders.remove(watch)
			folder.dir.watch.CompareAndSwap(watch, 0)
			got.relisted[folder] = true
		case len(name) == 0:
			got.relisted[folder] = true
		default:
			got.note(folder, name, reportOf(mask))
		}
	}
	return got
}

func reportOf(mask uint32) report {
	switch {
	case mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0:
		return appeared
	case mask&(unix.IN_DELETE|unix.IN_MOVED_FROM) != 0:
		return vanished
	case mask&unix.IN_MODIFY != 0:
		return modified
	case mask&unix.IN_CLOSE_WRITE != 0:
		return closed
	}
	return touched
}

func (w *watcher) close() {
	if w.fd < 0 {
		return
	}
	if _, err := unix.Write(w.wake, binary.NativeEndian.AppendUint64(nil, 1)); err == nil && w.done != nil {
		<-w.done
	}
	w.reading.Lock()
	defer w.reading.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	unix.Close(w.fd)
	unix.Close(w.wake)
	w.fd = -1
}
