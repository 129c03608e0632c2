package sessions

import (
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// Where nothing is mounted, no process is seen to make a change. A checkpoint charges what it
// finds to the calls that are open there, so each notes where it may change files.

// Scope is the part of one workspace that is checkpointed around a call. Its paths are relative to Source.
type Scope struct {
	Source string
	// Whole means that the call runs programs there, which may change any file.
	Whole bool
	// Named are the paths that it is known to change, and Explicit those at or below which it deletes by name.
	Named, Explicit []string
	// Git has git's state for the linked worktree or submodule in which it runs programs.
	Git []string `json:",omitempty"`
}

// Paths returns what a checkpoint must look at, or nil for all.
func (s Scope) Paths() []string {
	if s.Whole {
		return nil
	}
	return slices.Concat(s.Named, s.Git)
}

// ScopeIn returns the call's scope in a workspace.
func (c Call) ScopeIn(source string) (Scope, bool) {
	i := slices.IndexFunc(c.Scopes, func(s Scope) bool { return s.Source == source })
	if i < 0 {
		return Scope{}, false
	}
	return c.Scopes[i], true
}

// NewRun returns the call that stands for a whole `guardian run` without a mount. Save opens it.
func NewRun(info trash.Info) Call {
	return Call{Info: info, Host: Host{ID: proc.Self().ID}, Time: time.Now(), Name: runName(info.Run)}
}

func runName(run string) string { return "run-" + run }

// OvertakeRun is for a call inside a run. The run's agent has calls of its own, so what changes between them is not the run's work.
func (c Call) OvertakeRun() error {
	if c.Run == "" || c.Name == runName(c.Run) {
		return nil
	}
	run, _, err := user.calls.Get(runName(c.Run))
	if err != nil || run.Overtaken {
		return nil //nolint:nilerr // Only a run without a mount has that call.
	}
	return run.Overtake()
}

// Save records what has been added to an open call.
func (c Call) Save() error {
	if c.Name == "" {
		return nil
	}
	c.End() // Writing over the old record would make ext4 wait for the disk.
	return user.calls.Put(c.Name, c)
}

// Overtake marks a call as Overtaken, unless it has ended.
func (c Call) Overtake() error { return c.setOvertaken(true) }

// Reopen takes that back.
func (c Call) Reopen() error { return c.setOvertaken(false) }

func (c Call) setOvertaken(overtaken bool) error {
	if !user.calls.Has(c.Name) {
		return nil
	}
	c.Overtaken = overtaken
	return user.calls.Put(c.Name, c)
}

// OpenCalls returns the open calls of the event's session. It costs next to nothing where there is none.
func (e Event) OpenCalls() (open []Call) {
	names := user.calls.Names()
	if len(names) == 0 {
		return nil
	}
	for _, name := range startingWith(e.sessionID()+"-", names) {
		if c, _, err := user.calls.Get(name); err == nil {
			open = append(open, c)
		}
	}
	return open
}

// IsUnderWay reports whether an open call may still change files. One that was declined or
// interrupted, or whose agent was killed, gets no event after it.
func (c Call) IsUnderWay() bool {
	// A client may start its hooks through a helper that ends at once.
	const helperGrace = time.Minute
	if c.Overtaken {
		return c.HasProcess()
	}
	return time.Since(c.Time) < helperGrace || c.Host.Alive()
}

// HasProcess reports whether the call's host has started a process since, other than this one.
// It may do so through a shell that it keeps between calls.
func (c Call) HasProcess() bool {
	host, err := proc.Lookup(c.Host.PID)
	if err != nil || host.ID != c.Host.ID || !c.RunsCommand {
		return false
	}
	own := proc.Self().LineagePIDs()
	var isAtWork func(*proc.Process) bool
	isAtWork = func(p *proc.Process) bool {
		if p.After(c.Began) {
			return !p.Zombie && !slices.Contains(own, p.PID)
		}
		return p.Program().Is(proc.Shell) && slices.ContainsFunc(p.Children(), isAtWork)
	}
	return slices.ContainsFunc(host.Children(), isAtWork)
}
