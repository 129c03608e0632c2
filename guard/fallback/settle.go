package fallback

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Ticket names what was kept for a call. It is stored as JSON, since another process may settle it.
type Ticket struct {
	Kept  []workspace.Kept
	Moves *Moves `json:",omitempty"`
	// Lingers means that the command may go on where no process shows it.
	Lingers bool `json:",omitempty"`
	// Began is a process that none of the command's own precedes. It is zero for a file tool.
	Began proc.ID `json:",omitzero"`
}

// IsEmpty reports whether there is nothing to settle.
func (t Ticket) IsEmpty() bool { return len(t.Kept) == 0 && t.Moves == nil }

// Settle records what the call left and drops the needless copies, unless the
// call may yet change a file. stillRunning is what the caller knows of that.
func (t Ticket) Settle(stillRunning bool) error {
	isAtWork := func(k workspace.Kept) bool { return LeftOrphans(t.Began, k.Source) }
	if t.IsEmpty() || stillRunning || t.Lingers || slices.ContainsFunc(t.Kept, isAtWork) {
		return nil
	}
	err := workspace.Settle(t.Kept)
	if t.Moves != nil {
		err = errors.Join(err, t.Moves.record())
	}
	return err
}

// detaches reports whether a command line may hand work to a server or to a new
// session. It errs toward yes, which only costs a needless copy.
func detaches(commandLine string) bool {
	line := strings.ToLower(commandLine)
	signs := []string{"setsid", "coproc", "tmux", "screen ", "start-", "start ", "systemd-run", "| at ", "| batch"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
}

// LeftOrphans reports whether a process that is no older than began has
// lost its parent, and works in a folder. That finds a job
// which has dropped its session and its environment.
func LeftOrphans(began proc.ID, folder string) bool {
	if began == (proc.ID{}) {
		return false
	}
	// Pids count up, so the older processes need not be read, unless the count may have wrapped.
	lowest := began.PID
	if os.Getpid() < lowest {
		lowest = 0
	}
	all, err := proc.Above(lowest)
	if err != nil {
		return true
	}
	ancestors, adopters := ancestry()
	return slices.ContainsFunc(all, func(p *proc.Process) bool {
		isNew := p.Start >= began.Start && !p.Zombie && !ancestors[p.PID]
		return isNew && adopters[p.PPID] && p.Cwd() != "" && subpath.Within(p.Cwd(), folder)
	})
}

// ancestry returns the pids of this process's lineage, and those of them that
// may adopt a command's orphans. The agent and what lies below it do not: their
// children are its other hooks and calls.
func ancestry() (ancestors, adopters map[int]bool) {
	ancestors, adopters = map[int]bool{}, map[int]bool{}
	self := proc.Self()
	agent := self.AgentProcess()
	aboveAgent := agent == nil
	for p := range self.Lineage() {
		ancestors[p.PID], adopters[p.PID] = true, aboveAgent && p != self
		aboveAgent = aboveAgent || p == agent
	}
	adopters[1] = true
	return ancestors, adopters
}
