package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/paths"
)

// A mount follows its settings files. What tightens applies at once, what loosens
// is held for a person, and a file with an error changes nothing.

const (
	// lookInterval is how often, at most, a busy mount looks at the files. An idle one never does.
	lookInterval = 10 * time.Millisecond
	// reloadWait bounds a request's wait for new settings, whose patterns may lead into the folder that it has locked.
	reloadWait = 250 * time.Millisecond
	// saveTime is how long a file must have stood still before a person hears of it, since editors empty it first.
	saveTime = 300 * time.Millisecond
)

// SettingsLoader reads the settings of a mount whose source holds these projects.
type SettingsLoader func(files config.Files, projects []string) (*config.Settings, error)

// reloader keeps a mounted workspace's settings up to date.
type reloader struct {
	w        *Workspace
	load     SettingsLoader
	files    paths.Access
	userFile string
	started  time.Time
	nextLook atomic.Int64 // since started
	problem  atomic.Pointer[string]

	mu       sync.Mutex
	projects []string
	seen     []fs.FileInfo // of the user's file, the source's and the projects'; nil where there is none
	// looser is what the files say, while that waits for a person.
	looser   *config.Settings
	held     consent.Request
	announce *time.Timer
}

func newReloader(w *Workspace, mount Mount) *reloader {
	r := &reloader{w: w, load: mount.LoadSettings, projects: mount.Projects, started: time.Now()}
	r.files = paths.Access{FS: paths.NewFS(w.root), Roots: []string{mount.Point, w.source}}
	r.userFile, _ = config.UserFile()
	r.seen = r.look()
	return r
}

// settings returns those in force.
func (w *Workspace) settings() *config.Settings { return w.inForce.Load() }

// refresh applies what has changed in the files. It is called ahead of every decision.
func (r *reloader) refresh() {
	now := int64(time.Since(r.started))
	if now < r.nextLook.Load() || !r.mu.TryLock() {
		return
	}
	r.nextLook.Store(now + int64(lookInterval))
	r.takeAnswer()
	if slices.EqualFunc(r.look(), r.seen, isUnchanged) {
		r.mu.Unlock()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer r.mu.Unlock()
		r.reload()
	}()
	select {
	case <-done:
	case <-time.After(reloadWait):
	}
}

func (r *reloader) reach(path string) (fs.FS, string) { return r.files.At(r.files.Real(path)) }

func (r *reloader) look() []fs.FileInfo {
	user, _ := fs.Stat(r.reach(r.userFile))
	found := []fs.FileInfo{user}
	for _, project := range append([]string{"."}, r.projects...) {
		info, _ := fs.Stat(r.files.At(filepath.Join(r.w.source, project, config.WorkspaceFile)))
		found = append(found, info)
	}
	return found
}

func isUnchanged(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func (r *reloader) reload() {
	r.withdraw()
	before := r.seen
	r.seen = r.look()
	next, err := r.load(r.reach, r.projects)
	if err != nil {
		r.problem.Store(new(err.Error()))
		r.announceSoon(func() {
			r.w.gate.Post(notice.Notice{Kind: notify.BadSettings, Reason: err.Error(), Instead: "The earlier settings stay in force until it is corrected."})
		})
		return
	}
	r.problem.Store(nil)
	tightened, loosened := config.Tighten(r.w.settings(), next)
	// A project's file can only tighten. It brings along the user's own patterns, spelt for its folder.
	onlyProjectsAdded := r.looser == nil && len(r.seen) > len(before) && slices.EqualFunc(r.seen[:len(before)], before, isUnchanged)
	if len(loosened) == 0 || onlyProjectsAdded {
		r.looser = nil
		r.apply(next)
		return
	}
	r.looser = next
	r.apply(tightened)
	r.announceSoon(func() { r.hold(loosened) })
}

func (r *reloader) apply(settings *config.Settings) {
	r.w.inForce.Store(settings)
	r.w.gate.Update(settings)
	r.w.mount.Log.Print("applied the changed settings")
}

// announceSoon calls tell, with r.mu held, once the files have stood still.
func (r *reloader) announceSoon(tell func()) {
	var wait time.Duration
	for _, info := range r.seen {
		if info != nil {
			wait = max(wait, min(saveTime-time.Since(info.ModTime()), saveTime))
		}
	}
	if wait == 0 {
		tell()
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case r.announce != timer:
		case slices.EqualFunc(r.look(), r.seen, isUnchanged):
			tell()
		default:
			r.reload()
		}
	})
	r.announce = timer
}

func (r *reloader) hold(loosened []string) {
	call := consent.Call{Command: "loosen the settings: " + strings.Join(loosened, "; "), Dir: r.w.source, Workspace: r.w.source}
	held, err := r.w.gate.Approvals().Hold(consent.Request{
		Call: call, Origin: consent.Settings, ConfirmBy: r.w.settings().ConfirmBy, Reason: "the mount keeps the stricter settings until a person agrees",
	})
	if err != nil {
		r.w.mount.Log.Printf("hold the looser settings: %v", err)
		return
	}
	r.held = held
	r.w.gate.Post(notice.Notice{Kind: notice.Held, Operation: held.ID, Command: call.Command, Reason: held.Reason})
}

// takeAnswer applies the looser settings once they are confirmed.
func (r *reloader) takeAnswer() {
	if r.held.ID != "" && r.w.gate.Approvals().Claim(r.held.Call) != consent.NotGranted {
		r.apply(r.looser)
		r.looser = nil
		r.withdraw()
	}
}

// withdraw drops a question that is out of date.
func (r *reloader) withdraw() {
	if r.announce != nil {
		r.announce.Stop()
	}
	r.w.gate.Approvals().Drop(r.held.ID)
	r.held, r.announce = consent.Request{}, nil
}

func (r *reloader) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.withdraw()
}

// addProjects has the mount follow the settings files of these folders too.
func (r *reloader) addProjects(folders ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, folder := range folders {
		if !slices.Contains(r.projects, folder) && paths.MayBeProject(r.files.FS, folder) {
			r.projects = append(r.projects, folder)
		}
	}
	r.nextLook.Store(0)
}

const settingsRequest control.Request[[]string, string] = "settings"

// RefreshSettings has a mount read its settings, with those of the projects that are in its source now, and returns
// the error in them, or "". searches says whether to look for projects, which touches a mount in place.
func RefreshSettings(ctx context.Context, m control.Mount, searches bool) string {
	var projects []string
	if searches {
		projects = paths.ConfiguredProjects(m.Source)
	}
	problem, _ := settingsRequest.Call(ctx, m, projects) // A run's daemon and an older one do not know it.
	return problem
}

func (r *reloader) answer(_ context.Context, _ control.Peer, projects []string) (string, error) {
	r.addProjects(projects...)
	r.refresh()
	if problem := r.problem.Load(); problem != nil {
		return *problem, nil
	}
	return "", nil
}
