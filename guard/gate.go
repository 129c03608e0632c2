package guard

import (
	"context"
	"io/fs"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
)

// Options are the parts of a workspace. The gate closes none of them.
type Options struct {
	Source   string       // absolute, with links resolved; never opened
	Root     *os.Root     // the source
	Store    *trash.Store // may be nil if no change goes through the gate
	Settings *config.Settings
}

// Mount is what a daemon offers the gate. Every field is optional.
type Mount struct {
	Point string
	// Refresh shows the kernel changes that were made directly on the source.
	Refresh func(paths []string)
	Log     *log.Logger
	// Notify receives each hold, answer and refusal. Like Ended, it must not block.
	Notify func(notice.Notice)
	// InRun is the id of the `guardian run` that alone uses the mount, as operations record it.
	InRun string
	// Ended is called when an operation has ended.
	Ended func()
	// Scheduled names the scheduled job that runs a path, or returns "".
	// It is asked at each delete of a precious file.
	Scheduled func(path string) string
	// RefreshSettings is called ahead of each decision, and may call Update.
	RefreshSettings func()
	// Configured is told of a folder that is being given a settings file.
	Configured func(folder string)

	attached bool
	files    paths.Access
}

// Gate guards one workspace.
type Gate struct {
	source   string
	fsys     fs.FS
	releases []func() // of the folders that are held open
	store    *trash.Store
	settings atomic.Pointer[config.Settings]
	clock    clock
	mount    atomic.Pointer[Mount]

	rules *paths.Rules
	repo  *repo.Repos
	blast *blast.Classifier

	callers   *caller.Cache
	sessions  *sessions.Watch
	aliases   aliases
	made      madeFiles
	learned   learned
	records   records
	approvals *consent.Records

	// patience ends the roll-backs' wait for the store's lock, soon after Close begins.
	patience context.Context
	giveUp   context.CancelFunc

	gitRemoval      atomic.Pointer[gitRemoval]      // the latest
	worktreeRemoval atomic.Pointer[worktreeRemoval] // the latest
	templates       deletedTemplates

	mu            sync.Mutex
	operations    map[caller.Key]*operation
	newestCommand proc.ID // the youngest first process among the commands that have changed something
	tallies       map[proc.ID]*tally
	talliesSwept  time.Time
	holds         map[string]*hold // by id
}

// New returns the gate of a workspace.
func New(o Options) *Gate {
	g := &Gate{
		source: o.Source, store: o.Store, clock: systemClock{},
		callers: caller.NewCache(), sessions: sessions.NewWatch(), approvals: consent.UserRecords(),
		operations: map[caller.Key]*operation{}, tallies: map[proc.ID]*tally{}, holds: map[string]*hold{},
		learned: learned{versions: map[string]fileVersion{}},
	}
	g.settings.Store(o.Settings)
	fsys, release := paths.OpenFS(o.Root)
	g.fsys, g.releases = fsys, []func(){release}
	g.mount.Store(&Mount{files: paths.Access{FS: fsys, Roots: []string{o.Source}}})
	g.patience, g.giveUp = context.WithCancel(context.Background())
	g.blast = blast.New(o.Settings, o.Source, g.fsys)
	g.rules, g.repo = g.blast.Rules(), g.blast.Repos()
	g.aliases.gate, g.aliases.linkOf = g, map[trash.Inode]paths.Found{}
	g.aliases.wanted, g.aliases.cancel = context.WithCancel(context.Background())
	if o.Store != nil {
		g.records = openRecords(o.Store.Dir())
		moved, _ := g.records.read(movedName) // It is absent until something has been moved.
		g.blast.Recall(moved, func(line string) {
			_ = g.records.append(movedName, []byte(line)) // Memory still has the pin if this fails.
		})
	}
	return g
}

// Caller is the thread behind a request.
type Caller = caller.Thread

// Caller returns the caller with this thread id.
func (g *Gate) Caller(tid uint32) *Caller {
	g.refreshSettings()
	return g.callers.Thread(tid)
}

func (g *Gate) refreshSettings() {
	if refresh := g.mount.Load().RefreshSettings; refresh != nil {
		refresh()
	}
}

// Update makes the gate go by new settings.
func (g *Gate) Update(settings *config.Settings) {
	g.settings.Store(settings)
	g.blast.Update(settings)
	g.aliases.forget()
}

// Approvals returns the records of what a person is asked, which stay in reach under a mount.
func (g *Gate) Approvals() *consent.Records { return g.approvals }

// Rules returns the workspace's protected and secret paths.
func (g *Gate) Rules() *paths.Rules { return g.rules }

// Blast returns what is known of the workspace's precious and disposable paths.
func (g *Gate) Blast() *blast.Classifier { return g.blast }

// Attach tells the gate that it is about to serve a mount.
func (g *Gate) Attach(m Mount) {
	m.attached, m.files = true, g.files().WithRoot(m.Point)
	g.releases = append(g.releases, g.approvals.Pin(), g.sessions.Pin())
	g.mount.Store(&m)
	if m.Point != "" {
		g.repo.Alias(m.Point)
	}
	go g.aliases.awaitFirstSearch()
}

// Close rolls back what is held and ends all operations.
func (g *Gate) Close() {
	const grace = 2 * time.Second
	defer time.AfterFunc(grace, g.giveUp).Stop()
	for _, h := range g.liveHolds() {
		h.resolve(answer{kind: notice.Abandoned, cause: "the workspace was unmounted"})
		<-h.settled
	}
	g.endIf(func(*operation) bool { return true })
	g.aliases.stop()
	g.callers.Close()
	g.records.close()
	for _, release := range g.releases {
		release()
	}
}

func (g *Gate) logf(format string, args ...any) {
	if logger := g.mount.Load().Log; logger != nil {
		logger.Printf(format, args...)
	}
}

// agentPID returns the agent that c is or runs under, or 0.
func agentPID(c *Caller) int {
	if agent := c.AgentProcess(); agent != nil {
		return agent.PID
	}
	return 0
}

// report sends a notice about c's request wherever people and agents look.
func (g *Gate) report(op *operation, c *Caller, n notice.Notice) notice.Notice {
	n.Operation, n.Command, n.Agent = op.ID(), op.script.Title(), c.Agent()
	if err := op.Note(string(n.Kind), n.Path, n.Reason); err != nil {
		g.logf("journal that operation %s was %s: %v", op.ID(), n.Kind, err)
	}
	return g.Post(n)
}

// Post logs a notice, records it and tells the person.
func (g *Gate) Post(n notice.Notice) notice.Notice {
	n.Workspace = g.source
	g.logf("%s", n)
	if err := notice.Post(n); err != nil {
		g.logf("record the notice: %v", err)
	}
	if notify := g.mount.Load().Notify; notify != nil {
		notify(n)
	}
	return n
}

// tell puts a notice on the standard error of p, or else on the terminal of the
// shell above it. An agent's terminal is left alone, since the agent draws there.
// It reports whether the notice was written.
func tell(p *Caller, n notice.Notice, orTerminal bool) bool {
	n.Command = ""
	line := "guardian: " + n.String() + "\n"
	if p.PID == 0 || p.Program().Is(proc.Agent|proc.Editor) {
		return false
	}
	written := p.WriteStderr(line, false)
	if written || !orTerminal || p.Agent() != "" {
		return written
	}
	for each := range p.Lineage() {
		if each.SID != p.SID || each.WriteStderr(line, true) {
			return each.SID == p.SID
		}
	}
	return false
}
