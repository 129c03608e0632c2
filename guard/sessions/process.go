package sessions

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// Host is the process that calls the hook. It may serve several sessions.
type Host struct {
	proc.ID
	// IsAgent says that all it starts is the agent's work. An editor, or a program that guardian does not know, may work for a person too.
	IsAgent, IsEditor bool
}

// Affiliation says on whose behalf a process works.
type Affiliation struct {
	// Info has Session, Prompt, PromptText and Run. Without a hook, a session is one agent
	// process or else one run, and has no prompts. All are "" for a person's own process.
	trash.Info
	// Outlived says that a call or prompt has ended since the process began. The prompt is then the one that began it.
	Outlived bool
}

// Of returns the session, current prompt and run of a process, such as a guardian command or MCP server.
func Of(p *proc.Process) trash.Info {
	info, _ := user.identify(p)
	return info
}

func (r record) identify(p *proc.Process) (trash.Info, *Session) {
	info := trash.Info{Run: runAbove(p)}
	s := r.sessionOf(p)
	if s == nil {
		info.Session = cmp.Or(unrecordedSession(p), info.Run)
		return info, nil
	}
	info.Session, info.Prompt, info.PromptText = s.ID, s.current().ID, s.current().Text
	return info, s
}

// Of is the function [Of], for a process that works for no open call.
func (w *Watch) Of(p *proc.Process) Affiliation {
	if p.Agent() == "" {
		run := runAbove(p)
		return Affiliation{Info: trash.Info{Session: run, Run: run}}
	}
	info, s := w.identify(p)
	if s == nil || p.Program().Is(proc.Agent) {
		return Affiliation{Info: info}
	}
	lastEnd, _, _ := w.ends.Get(s.ID) // There is none until a command has ended.
	began := s.promptAt(p.ID)
	info.Prompt, info.PromptText = began.ID, began.Text
	return Affiliation{Info: info, Outlived: lastEnd.After(p.ID) || began != s.current()}
}

// promptAt returns the prompt during which a process began, or the zero value.
func (s *Session) promptAt(id proc.ID) Prompt {
	for _, p := range slices.Backward(s.Prompts) {
		if id.After(p.Began) {
			return p
		}
	}
	return Prompt{}
}

// IDOfRun returns the id of the `guardian run` that gives its variable this value, or "" for none.
func IDOfRun(value string) string {
	if value == "" {
		return ""
	}
	return trash.IDFor("run " + value)
}

// runAbove asks p's ancestors too, since agents and `env -i` strip the environment.
func runAbove(p *proc.Process) string {
	for each := range p.Lineage() {
		if value := each.Getenv(proc.RunVariable); value != "" {
			return IDOfRun(value)
		}
	}
	return ""
}

// sessionOf looks for the nearest host above p. A process that has lost its parent, or cannot see it from a
// sandbox, is known by its environment; one in an editor's terminal, by a call of its agent that is open.
func (r record) sessionOf(p *proc.Process) *Session {
	all := r.sessions.List()
	if len(all) == 0 {
		return nil
	}
	open, named := r.calls.List(), NamedBy(p)
	isNamed := func(s Session) bool { return slices.Contains(named, s.ID) }
	isBusy := func(s Session) bool {
		return slices.ContainsFunc(open, func(c Call) bool { return c.Session == s.ID })
	}
	// Of one host's sessions, a busy one comes first: a server's environment may name one that has since been left.
	slices.SortFunc(all, func(a, b Session) int {
		return cmp.Or(trueFirst(isBusy(a), isBusy(b)), trueFirst(isNamed(a), isNamed(b)), b.Updated.Compare(a.Updated))
	})
	first := func(qualifies func(Session) bool) *Session {
		if i := slices.IndexFunc(all, qualifies); i >= 0 {
			return &all[i]
		}
		return nil
	}
	for each := range p.Lineage() {
		if s := first(func(s Session) bool { return s.Host.ID == each.ID && (p.Agent() != "" || isBusy(s)) }); s != nil {
			return s
		}
	}
	return cmp.Or(first(isNamed), first(func(s Session) bool {
		return slices.ContainsFunc(open, func(c Call) bool {
			return c.Session == s.ID && c.Agent == p.Agent() && p.After(c.Began) && c.MayHaveStarted(p)
		})
	}))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// MayHaveStarted reports whether a process that is not below the call's host may be the call's all the same.
// It is not if it runs under one agent while the host is another.
func (c *Call) MayHaveStarted(p *proc.Process) bool {
	return p.AgentProcess() == nil || !c.Host.IsAgent || !c.Host.Alive()
}

// NamedBy returns the ids of the sessions that p's environment names.
func NamedBy(p *proc.Process) (ids []string) {
	for i := range agents.All {
		if variable := agents.All[i].SessionVariable; variable != "" && p.Getenv(variable) != "" {
			ids = append(ids, idOfSession(p.Getenv(variable)))
		}
	}
	return ids
}

// unrecordedSession is that of an agent which has no hook, or of a program that has outlived its agent.
func unrecordedSession(p *proc.Process) string {
	if agent := mainProcess(p); agent != nil {
		return IDOfProcess(agent.ID)
	}
	for each := range p.Lineage() {
		if program := each.Program(); program.Name == "guardian" && program.Subcommand == "mcp" {
			return IDOfProcess(hostOf(each).ID) // Its client is an agent, though one that guardian does not know.
		}
	}
	if named := NamedBy(p); len(named) > 0 {
		return named[0]
	}
	return ""
}

// mainProcess returns the agent that p is or runs under, past the copies of itself that it starts as launchers and helpers.
func mainProcess(p *proc.Process) (main *proc.Process) {
	for each := range p.Lineage() {
		isAgent := each.Program().Is(proc.Agent)
		switch {
		case main == nil || main.IsAgentsHelper():
			if isAgent {
				main = each
			}
		case isAgent && each.Program().Name == main.Program().Name:
			main = each
		default:
			return main
		}
	}
	return main
}

// hostOf returns the process that called a hook, past the shells that were started only to run it.
func hostOf(hook *proc.Process) Host {
	for each := range hook.Parent().Lineage() {
		mentionsHook := strings.Contains(strings.ToLower(strings.Join(each.Args(), " ")), "hook")
		runsHook := each.Program().Is(proc.Wrapper) || each.Program().Is(proc.Shell) && (mentionsHook || each.Forked)
		if !runsHook {
			return Host{ID: each.ID, IsAgent: each.Program().Is(proc.Agent), IsEditor: each.Program().Is(proc.Editor)}
		}
	}
	return Host{}
}

// IDOfProcess returns an id that stands for one process, as the session of an agent or the call of a command that no hook reports.
func IDOfProcess(id proc.ID) string {
	return trash.IDFor(fmt.Sprint("process ", bootID(), " ", id.PID, " ", id.Start))
}

// bootID is "" on the systems whose processes' start times do not count from the boot.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
})
