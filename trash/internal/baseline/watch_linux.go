package baseline

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	// epochLasts bounds how long a change stays unseen of which inotify says nothing, such as a write
	// through a new link outside the tree. The baseline has the old content meanwhile.
	epochLasts = 2 * time.Minute
	// Past maxReported paths, a scan is as quick.
	maxReported = 20_000
	// readPause lets events gather, so that a busy tree does not wake the watcher for each.
	readPause = 5 * time.Millisecond
)

var errGone = errors.New("the source or its baseline has gone")

// report is the latest event on a path.
type report struct {
	count  int64
	isTree bool
}

// watcher gathers the changes in the folders that a baseline covers.
type watcher struct {
	poolPlace, name, source string
	root                    fsys.Inode

	mu       sync.Mutex
	events   *notifier
	now      mark
	began    time.Time // the epoch
	reported map[string]report
	// open counts the descriptors and mappings of each file. A write through a mapping makes no event.
	open map[string]int
	// cookie is set by the event that each checkpoint causes before it asks. Some containers accept a watch and never report.
	cookie bool
	// unwatched has the folders that have lost their watch, or have yet to get one.
	unwatched map[string]struct{}
	rewrites  int  // of the manifest, when its table was last read
	failed    bool // a watch could not be added, so that every answer is a doubt
}

// Watch answers AskWatcher for a baseline. It holds no file open, so that it keeps no filesystem from being unmounted.
func Watch(ctx context.Context, poolPlace, name, source string, idle time.Duration) error {
	root, err := statLocalRoot(source)
	if err != nil {
		return fsys.PathError("watch", source, err)
	}
	listener, err := net.ListenUnix("unix", watcherAddress(poolPlace, name))
	if errors.Is(err, unix.EADDRINUSE) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	w := &watcher{poolPlace: poolPlace, name: name, source: source, root: root.Inode()}
	w.events, err = newNotifier()
	if err != nil {
		return err
	}
	w.forgetWatches()
	w.watchFolders()
	var reading sync.WaitGroup
	defer reading.Wait()
	defer w.events.close()
	reading.Go(func() { w.readEvents(); _ = listener.Close() })
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		_ = listener.SetDeadline(time.Now().Add(idle)) // Accept reports a closed listener
		conn, err := listener.AcceptUnix()
		if err != nil {
			return nil //nolint:nilerr // it is idle, or has been told to end
		}
		err = w.serve(conn)
		_ = conn.Close()
		if errors.Is(err, errGone) {
			return nil
		}
	}
}

func (w *watcher) lockPath() string {
	return filepath.Join(w.poolPlace, baselinesName, w.name, lockName)
}

func (w *watcher) isGone() bool {
	root, err := statLocalRoot(w.source)
	_, lockErr := os.Lstat(w.lockPath())
	return err != nil || lockErr != nil || root.Inode() != w.root
}

// checkEvery is how often the watcher looks whether it is still needed.
const checkEvery = time.Second

// readEvents returns when the notifier is closed, or the watcher is no longer needed.
func (w *watcher) readEvents() {
	for checked := time.Now(); w.events.wait(checkEvery); time.Sleep(readPause) {
		w.mu.Lock()
		w.events.drain(w.note)
		w.mu.Unlock()
		if time.Since(checked) < checkEvery {
			continue
		}
		if w.isGone() {
			return
		}
		checked = time.Now()
	}
}

// doubt has the next checkpoint scan the whole tree.
func (w *watcher) doubt() {
	w.now, w.began, w.reported = mark{Epoch: 1 + rand.Int64N(1<<50)}, time.Now(), map[string]report{}
}

// forgetWatches is for when the watches' paths may be wrong. The next request sets them all again.
func (w *watcher) forgetWatches() {
	w.events.removeAll()
	w.open, w.unwatched, w.rewrites, w.failed = map[string]int{}, map[string]struct{}{}, 0, false
	w.doubt()
}

func (w *watcher) report(path string, isTree bool) {
	if len(w.reported) >= maxReported {
		w.doubt()
	}
	w.now.Count++
	w.reported[path] = report{w.now.Count, isTree || w.reported[path].isTree}
}

// cookiePath stands for the baseline's lock among the watches.
const cookiePath = "/cookie"

func (w *watcher) note(folder, name string, mask uint32) {
	path, isFolder := folder, mask&unix.IN_ISDIR != 0
	if name != "" {
		path = subpath.Join(folder, name)
	}
	switch {
	case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT|unix.IN_MOVE_SELF) != 0:
		w.forgetWatches()
	case folder == cookiePath:
		w.cookie = true
	case mask&unix.IN_IGNORED != 0:
		w.unwatched[folder] = struct{}{}
	case isFolder && mask&(unix.IN_OPEN|unix.IN_CLOSE_NOWRITE) != 0:
	case mask&unix.IN_OPEN != 0:
		w.open[path]++
	default:
		if mask&unix.IN_CLOSE != 0 {
			w.noteClosed(path)
		}
		if mask&unix.IN_CLOSE_NOWRITE == 0 {
			w.report(path, isFolder && mask&unix.IN_ATTRIB == 0)
		}
	}
}

func (w *watcher) noteClosed(path string) {
	w.open[path]--
	if w.open[path] <= 0 {
		delete(w.open, path)
	}
}

// watchFolders adds a watch to each covered folder that lacks one, and reports it, as it may have changed unseen.
func (w *watcher) watchFolders() {
	p, err := pool.Find(w.poolPlace)
	if err != nil {
		w.doubt()
		return
	}
	defer p.Close()
	b, err := Read(p, w.name)
	if err == nil {
		defer b.Close()
	}
	if err == nil && b.file != nil && !w.failed {
		err = errors.Join(w.events.add(w.lockPath(), cookiePath, unix.IN_ATTRIB), w.watchFoldersOf(b))
	}
	if err != nil {
		w.forgetWatches() // Others need the user's watches too.
		w.failed = true
	}
}

func (w *watcher) watchFoldersOf(b *Baseline) error {
	note := func(k key, e *Entry) {
		switch {
		case !e.IsDir() || e.Gap != NoGap:
		case k.folder == rootFolder:
			w.unwatched["."] = struct{}{}
		case !strings.HasPrefix(k.folder, "/"):
			w.unwatched[subpath.Join(k.folder, k.name)] = struct{}{}
		}
	}
	var err error
	if b.state.Rewrites != w.rewrites {
		w.rewrites, err = b.state.Rewrites, b.each(note)
	}
	for folder, entries := range b.logged {
		for name, e := range entries {
			note(key{folder, name}, e)
		}
	}
	for path := range w.unwatched {
		err = errors.Join(err, w.watchFolder(b, path))
		if err != nil {
			break
		}
	}
	return err
}

const folderEvents = unix.IN_ALL_EVENTS&^(unix.IN_ACCESS|unix.IN_DELETE_SELF) | unix.IN_ONLYDIR

func (w *watcher) watchFolder(b *Baseline, path string) error {
	if w.events.watches(path) {
		delete(w.unwatched, path)
		return nil
	}
	e, err := b.Entry(path)
	if !e.IsDir() || e.Gap != NoGap {
		delete(w.unwatched, path)
		return err
	}
	w.report(path, true)
	err = w.events.add(filepath.Join(w.source, path), path, folderEvents)
	if err == nil {
		delete(w.unwatched, path)
	}
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) {
		return err
	}
	return nil // It has gone, moved or been closed. It is reported each time until the baseline knows that.
}

func (w *watcher) serve(conn *net.UnixConn) error {
	if err := checkPeer(conn); err != nil {
		return err
	}
	request, err := receive(conn)
	if err != nil {
		return err
	}
	since := mark{request.number(), request.number()}
	if root := (fsys.Inode{Dev: uint64(request.number()), Ino: uint64(request.number())}); root != w.root {
		return errGone
	}
	return send(conn, w.answer(since))
}

func (w *watcher) answer(since mark) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events.drain(w.note)
	if since == (mark{}) {
		w.rewrites = 0 // The baseline may have been made anew.
	}
	w.watchFolders()
	if !w.cookie || w.failed || time.Since(w.began) > epochLasts || len(w.open) > maxReported {
		w.doubt()
	}
	w.cookie = false
	for path := range w.open {
		w.report(path, false)
	}
	answer := appendNumbers(nil, w.now.Epoch, w.now.Count)
	if since.Epoch != w.now.Epoch {
		return answer
	}
	for path, r := range w.reported {
		if r.count <= since.Count {
			delete(w.reported, path)
		} else {
			answer = appendNumbers(appendText(answer, path), flagIf(r.isTree, 1))
		}
	}
	return answer
}
