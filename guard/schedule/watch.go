package schedule

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
)

const (
	// The schedulers' folders are looked at this often, at most, while files are being deleted.
	checkEvery = 250 * time.Millisecond
	// An edit inside a file changes no folder, and is seen within this time.
	rereadEvery = time.Minute
	// A delete waits this long for a fresh list before it goes by the last one.
	patience = 2 * time.Second
)

// Watch knows which of a workspace's paths scheduled jobs run. It works only
// when asked, and is safe for concurrent use.
type Watch struct {
	system string
	now    func() time.Time

	mu            sync.Mutex
	files         paths.Access
	jobs          map[string]string // by path, and by each folder above it
	state         string
	checked, read time.Time
	reading       chan struct{}
}

// NewWatch reaches the workspace only through fsys. roots are its absolute paths: the source and any mount point.
func NewWatch(fsys fs.FS, roots ...string) *Watch {
	return &Watch{files: paths.Access{FS: fsys, Roots: roots}, now: time.Now}
}

// Alias names another path of the workspace: its mount point.
func (w *Watch) Alias(root string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = w.files.WithRoot(root)
	w.checked, w.read = time.Time{}, time.Time{}
}

// Running names a job that runs this path of the workspace, something below it
// or in it, or returns "". It nearly always answers from memory.
func (w *Watch) Running(relative string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now := w.now(); now.Sub(w.checked) > checkEvery {
		w.refresh(now)
		w.checked = w.now()
	}
	if len(w.jobs) == 0 {
		return ""
	}
	return w.jobs[foldCase(relative)]
}

func (w *Watch) refresh(now time.Time) {
	r := newReader(w.files)
	r.system = w.system
	state := r.folderTimes()
	if w.reading == nil && (state != w.state || now.Sub(w.read) > rereadEvery) {
		w.state, w.read, w.reading = state, now, make(chan struct{})
		go w.load(r, w.reading)
	}
	if reading := w.reading; reading != nil && now.Sub(w.read) < patience {
		w.mu.Unlock()
		defer w.mu.Lock()
		select {
		case <-reading:
		case <-time.After(patience):
		}
	}
}

func (w *Watch) load(r *reader, done chan struct{}) {
	defer close(done)
	jobs, _ := r.read(context.Background()) // One schedule that cannot be read must not hold every delete.
	byPath := jobs.byPath(r.files.Roots...)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.jobs, w.reading = byPath, nil
}

// folderTimes changes when a crontab is saved or a job's file is added. Anyone may see when a spool changed.
func (r *reader) folderTimes() string {
	user, _ := r.unitFolders()
	folders := []string{user[0], r.home + "/Library/LaunchAgents", r.system + "/etc/cron.d", r.system + "/etc/crontab", r.system + "/etc/systemd/system"}
	for _, spool := range cronSpools {
		folders = append(folders, r.system+spool)
	}
	var times strings.Builder
	for _, folder := range folders {
		if info, err := fs.Stat(r.real(folder)); err == nil {
			fmt.Fprintln(&times, folder, info.ModTime().UnixNano())
		}
	}
	return times.String()
}
