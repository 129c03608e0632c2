package sessions

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// Of says on whose behalf a process works, such as a guardian command or MCP server: it sets Session, Prompt,
// PromptText and Run. Without a hook, a session is one agent process or else one run, and has no prompts.
// All are "" for a person's own process.
func Of(p *proc.Process) trash.Info {
	info := trash.Info{Run: RunOf(p)}
	if s := recordedSession(p, sessions.List(), OpenCalls()); s != nil {
		info.Session, info.Prompt, info.PromptText = s.ID, s.current().ID, s.current().Text
		return info
	}
	info.Session = cmp.Or(unrecordedSession(p), info.Run)
	return info
}

// RunOf returns the id of the `guardian run` that p is inside, or "".
func RunOf(p *proc.Process) string { return IDOfRun(p.Getenv(proc.RunVariable)) }

// IDOfRun returns the id of the run that gives its variable this value.
func IDOfRun(value string) string {
	if value == "" {
		return ""
	}
	return trash.IDFor("run " + value)
}

// recordedSession looks for the nearest host above p. A process that has lost its parent, or
// cannot see it from a sandbox, is known by its environment.
func recordedSession(p *proc.Process, all []Session, open []Call) *Session {
	if len(all) == 0 {
		return nil
	}
	named := namedSessions(p)
	// likelihood ranks the sessions of one host. A server's environment may name one that has since been left.
	likelihood := func(s Session) (rank int) {
		if slices.ContainsFunc(open, func(c Call) bool { return c.Session == s.ID }) {
			rank += 2
		}
		if slices.Contains(named, s.ID) {
			rank++
		}
		return rank
	}
	likeliest := func(qualifies func(Session) bool) *Session {
		candidates := slices.DeleteFunc(slices.Clone(all), func(s Session) bool { return !qualifies(s) })
		if len(candidates) == 0 {
			return nil
		}
		return new(slices.MaxFunc(candidates, func(a, b Session) int {
			return cmp.Or(cmp.Compare(likelihood(a), likelihood(b)), a.Updated.Compare(b.Updated))
		}))
	}
	for each := range p.Lineage() {
		if s := likeliest(func(s Session) bool { return s.Host == each.ID }); s != nil {
			return s
		}
	}
	return likeliest(func(s Session) bool { return slices.Contains(named, s.ID) })
}

// namedSessions returns the ids of the sessions that p's environment names.
func namedSessions(p *proc.Process) (ids []string) {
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
		return idOfProcess(agent.ID)
	}
	if named := namedSessions(p); len(named) > 0 {
		return named[0]
	}
	return ""
}

// mainProcess returns the agent that p is or runs under, past the copies of itself that it starts as launchers and helpers.
func mainProcess(p *proc.Process) (main *proc.Process) {
	for each := range p.Lineage() {
		isAgent := each.Program().Is(proc.Agent)
		switch {
		case main == nil || isHelper(main):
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

func isHelper(p *proc.Process) bool {
	return len(p.Args()) > 0 && agents.IsHelper(filepath.Base(p.Args()[0]))
}

// hostOf returns the process that called a hook, past the shells that were started only to run it.
func hostOf(hook *proc.Process) proc.ID {
	for each := range hook.Parent().Lineage() {
		mentionsHook := strings.Contains(strings.ToLower(strings.Join(each.Args(), " ")), "hook")
		runsHook := each.Program().Is(proc.Wrapper) || each.Program().Is(proc.Shell) && (mentionsHook || each.Forked)
		if !runsHook {
			return each.ID
		}
	}
	return proc.ID{}
}

func idOfProcess(id proc.ID) string {
	return trash.IDFor(fmt.Sprint("process ", bootID(), " ", id.PID, " ", id.Start))
}

// bootID is "" on the systems whose processes' start times do not count from the boot.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
})
