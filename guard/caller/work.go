package caller

import (
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
)

const (
	// callsAge is how old the list of open calls may be for a change. No command starts so soon after its hook.
	callsAge = time.Millisecond
	// servesAge is how long a program is taken for a command before it is looked at again.
	servesAge = 250 * time.Millisecond
)

// Work is what a change is part of: a tool's call, a command, or what a program that stays up does meanwhile.
type Work struct {
	Key Key
	By  *Process // made the change
	// Background is set if the process is known to stay up, or to have outlived its call.
	Background bool

	call  *sessions.Call // nil outside a call
	watch *sessions.Watch
}

// Key is the same for the changes that form one operation.
type Key struct {
	call  string
	group Group
	// server sets a program that stays up apart from the script whose group it shares.
	server int
}

// standing is how a process stood to the calls that were open at one moment. It never changes.
type standing struct {
	open *sessions.Open
	time int64 // on the cache's clock
	// startedBy is the call that started the process, which may have ended. If there is none, kinships has those that it may work for.
	startedBy *sessions.Call
	kinships  []kinship
	serves    bool
}

// Work says what p's change to a file of the workspace is part of.
func (p *Process) Work(watch *sessions.Watch, file string, files paths.Access) Work {
	s, o := p.currentStanding(watch), p.Origin()
	w := Work{By: p, watch: watch}
	switch {
	case s.startedBy == nil:
		w.call = strongest(s.kinships, func(k kinship) evidence { return k.ofChange(file, files) })
	case s.open.Has(s.startedBy) && !s.serves:
		w.call = s.startedBy
	}
	if w.call != nil {
		w.Key.call = w.call.Call
		return w
	}
	w.Key.group, w.Background = o.Group, s.serves || s.startedBy != nil
	if w.Background && o.hosted {
		w.Key.server = o.Command.PID
	}
	return w
}

func (p *Process) currentStanding(watch *sessions.Watch) *standing {
	maxAge := callsAge
	if p.Program().Is(proc.Agent | proc.Editor) {
		maxAge = 0 // Its tool may run at once.
	}
	open, now, known := watch.Open(maxAge), p.used.Load(), p.standing.Load()
	if known != nil && known.open == open && now-known.time < int64(servesAge) {
		return known
	}
	next := &standing{}
	if known != nil {
		*next = *known
	}
	if next.startedBy == nil && next.open != open {
		next.kinships = kinships(p.Process, open.Calls)
		next.startedBy = starter(next.kinships)
	}
	next.open, next.time = open, now
	// A call may have a server of its own, as for tests. But some clients report no end of a command that they leave running.
	mayBeServer := next.startedBy == nil || open.HasSuccessor(next.startedBy)
	next.serves = next.serves || mayBeServer && p.Origin().serves()
	p.standing.Store(next)
	return next
}

// serves reports whether the command, or a program between it and the writer, stays up to serve or to watch.
func (o *Origin) serves() bool {
	programs := o.Chain[slices.Index(o.Chain, o.Command):]
	return o.role() == trash.RoleCommand && slices.ContainsFunc(programs, func(p *proc.Process) bool {
		return !p.Program().Is(proc.Shell) && p.Serves()
	})
}

// IsCall reports whether the work is a tool's call.
func (w Work) IsCall() bool { return w.call != nil }

// Describe returns the record of an operation that begins with this work. newest is the
// youngest first process among the commands that have changed the workspace.
func (w Work) Describe(newest proc.ID) trash.Info {
	o := w.By.Origin()
	if w.call != nil {
		info := w.call.Info
		info.PID = o.top().PID
		if o.top().After(w.call.Began) { // An agent or a lasting shell lives on, and that does not mean that the call does.
			info.SID = o.top().SID
		}
		return info
	}
	first, title := o.top(), o.Headline()
	if w.Key.server != 0 {
		first, title = o.Command, LineOf(o.Command)
	}
	role := o.role()
	if role == trash.RoleInteractive {
		first = o.Command // A shell or agent is older than the prompt that it works on.
	}
	affiliation := w.watch.Of(first)
	info := affiliation.Info
	if call := w.By.standing.Load().startedBy; call != nil {
		info.Session, info.Prompt, info.PromptText = call.Session, call.Prompt, call.PromptText
	}
	info.Command, info.Dir, info.Agent = Shown(title), o.Command.LatestCwd(), w.By.Agent()
	info.PID, info.SID, info.Role = o.top().PID, o.top().SID, role
	outlivedJob := w.By.Getenv(proc.JobVariable) != "" && role == trash.RoleCommand
	switch {
	case role == trash.RoleEditor:
	case w.Background, outlivedJob, role == trash.RoleCommand && (affiliation.Outlived || o.IsLeftBehind(newest)):
		info.Role = trash.RoleBackground
	case role == trash.RoleCommand && o.top().PID != 0:
		// The id is the same in each mount, and in each part of a command that runs for very long.
		info.Call = sessions.IDOfProcess(o.top().ID)
	}
	return info
}

// IsLeftBehind reports whether a command has lost the shell that started it, and a later one has begun since.
func (o *Origin) IsLeftBehind(newest proc.ID) bool {
	if o.JobShell != nil || !newest.After(o.top().ID) {
		return false
	}
	command, err := proc.Lookup(o.Command.PID) // afresh, since its parent may have changed
	if err != nil {
		return false
	}
	top := chainOf(command)[0]
	return top.PID != top.PGID && top.Parent() != nil && top.Parent().SID != top.SID
}

// HasEnded reports whether the work is a call whose hook has said that it is over.
func (w Work) HasEnded() bool { return w.call != nil && !w.watch.Open(callsAge).Has(w.call) }

// AwaitsHook reports whether the work is a call whose agent can still say that it is over.
func (w Work) AwaitsHook() bool { return w.call != nil && w.call.Host.Alive() }

// GroupLives reports whether any process is left of the group, or of the agent's command, that the process belongs to.
func (o *Origin) GroupLives() bool {
	return o.top().Alive() || o.writer().Alive() || o.Group.belowAgent == 0 && proc.GroupLives(o.Group.pgid)
}
