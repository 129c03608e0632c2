package caller

import (
	"path"
	"slices"

	"github.com/guardian-fs/guardian/guard/author"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// Origin is where a process stands among its ancestors.
type Origin struct {
	Group Group
	// Chain leads from the top of the process group, or of the agent's tool call,
	// down to the process. It leaves out an agent that shares its group with its commands.
	Chain []*proc.Process
	// Command is the member of Chain that a person would call the command:
	// make and not its compiler, but rm and not the script that runs it.
	Command *proc.Process
	// JobShell is the shell that started the group as a job, if one did.
	JobShell *proc.Process
	// Owner is the shell or agent whose deletes add up.
	Owner proc.ID
	// Author is what the store records of who writes; see package author.
	Author string

	// hosted means that a script or other program above Command started it.
	hosted bool
	// lineage holds the pids of Chain for the journal, the process's own first.
	lineage []int
}

// Group names the processes whose requests form one operation.
type Group struct{ pgid, belowAgent int }

// Origin is read on first use.
func (p *Process) Origin() *Origin {
	p.describe.Do(func() { p.origin = originOf(p.Process) })
	return &p.origin
}

func originOf(p *proc.Process) Origin {
	o := Origin{Chain: chainOf(p)}
	top := o.Chain[0]
	o.Group.pgid = top.PGID
	parent := top.Parent()
	switch {
	case parent == nil:
	case parent.PGID == top.PGID:
		o.Group.belowAgent = top.PID
	case parent.SID == top.SID && parent.Program().Is(proc.Shell):
		o.JobShell = parent
	}
	o.Command, o.hosted = commandOf(o.Chain)
	o.Owner = ownerOf(top, o.JobShell)
	// Read these now. A request for writeback can come after the processes have
	// gone, or while the kernel holds a lock that reading them needs.
	p.Agent()
	o.Command.Cwd()
	for _, each := range slices.Backward(o.Chain) {
		each.Args()
		o.lineage = append(o.lineage, each.PID)
	}
	o.Author = author.OfProcesses(o.Chain).String()
	return o
}

func chainOf(p *proc.Process) (chain []*proc.Process) {
	group := p.PGID
	for each := range p.Lineage() {
		if each.PGID != group && each.SID == p.SID && runsToolCall(each) {
			group = each.PGID
		}
		if each != p && (each.PGID != group || hostsCommands(each)) {
			break
		}
		chain = append(chain, each)
		if hostsCommands(each) && !each.IsAgentsHelper() {
			break // An agent's own changes are no part of the script that started it.
		}
	}
	slices.Reverse(chain)
	return chain
}

// runsToolCall reports whether p is a shell that an agent gave one command line.
// Its jobs are parts of that command: Claude Code runs it with job control on.
func runsToolCall(p *proc.Process) bool {
	if _, given := shellText(p); !given {
		return false
	}
	starter := p.Nearest(func(each *proc.Process) bool {
		return !each.Program().Is(proc.Shell|proc.Wrapper) || ReadsCommands(each)
	})
	return starter != nil && starter.Program().Is(proc.Agent)
}

// hostsCommands reports whether p is an agent or `guardian run`, either of which may share its commands' process group.
func hostsCommands(p *proc.Process) bool {
	program := p.Program()
	isRun := program.Name == "guardian" && program.Subcommand == "run"
	return isRun || program.Is(proc.Agent) && !p.Forked
}

func commandOf(chain []*proc.Process) (command *proc.Process, hosted bool) {
	first := 0
	for i, each := range chain[:len(chain)-1] {
		program := each.Program()
		if program.Kind&^(proc.Shell|proc.Wrapper|proc.Inline) != 0 {
			break
		}
		if _, given := shellText(each); !given && !program.Is(proc.Wrapper) {
			first = i + 1
		}
	}
	return chain[first], first > 0
}

// ownerOf looks for an agent only through shells and wrappers: a server that
// an agent started long ago is not one of its commands.
func ownerOf(top, jobShell *proc.Process) proc.ID {
	for each := range top.Lineage() {
		if each.Program().Is(proc.Agent) {
			return each.ID
		}
		if each != top && !each.Program().Is(proc.Shell|proc.Wrapper) {
			break
		}
	}
	if jobShell != nil {
		return chainOf(jobShell)[0].ID
	}
	return top.ID
}

func (o *Origin) top() *proc.Process    { return o.Chain[0] }
func (o *Origin) writer() *proc.Process { return o.Chain[len(o.Chain)-1] }

// role says what sort of program begins an operation from here, where no call is open for it.
func (o *Origin) role() trash.Role {
	top, writer := o.top(), o.writer()
	switch {
	case o.isEditorsErrand():
		return trash.RoleBackground
	case top.Program().Is(proc.Editor), writer.Program().Is(proc.Editor):
		return trash.RoleEditor
	case top.Forked: // It is about to become the command that was typed.
		return trash.RoleCommand
	case top.Program().Is(proc.Agent), ReadsCommands(top):
		return trash.RoleInteractive
	}
	return trash.RoleCommand
}

// isEditorsErrand reports whether an editor runs the program unasked, as it does a language server or git fetch.
func (o *Origin) isEditorsErrand() bool {
	top, writer := o.top(), o.writer().Program()
	if top.Terminal != 0 || top.Agent() != "" || writer.Is(proc.Editor) {
		return false
	}
	if top.Program().Is(proc.Editor) {
		git := o.writer().OutermostGit()
		return git != nil && git.Program().Subcommand == "fetch"
	}
	starter := top.Parent().Nearest(func(each *proc.Process) bool { return !each.Program().Is(proc.Wrapper) })
	return starter != nil && starter.Program().Is(proc.Editor) && !top.Program().Is(proc.Shell)
}

// StartedByShells reports whether only shells, and what merely passes their commands
// on, stand above the process in its group. A configure script is a build tool.
func (o *Origin) StartedByShells() bool {
	return !slices.ContainsFunc(o.Chain[:len(o.Chain)-1], func(p *proc.Process) bool {
		return !p.Program().Is(proc.Shell|proc.Wrapper|proc.Deleter) || path.Base(scriptFile(p)) == "configure"
	})
}

// SharesGroup reports whether p belongs to the same process group, or tool call.
func (o *Origin) SharesGroup(p *proc.Process) bool { return chainOf(p)[0].PGID == o.Group.pgid }

// Includes reports whether the process is id, or was started by it within the group.
func (o *Origin) Includes(id proc.ID) bool {
	return slices.ContainsFunc(o.Chain, func(p *proc.Process) bool { return p.ID == id })
}

// CommandBeside returns the member of the chain that a script among the asker's
// ancestors started, or nil if the process itself is one of those ancestors.
func (o *Origin) CommandBeside(asker *proc.Process) *proc.Process {
	above := asker.LineagePIDs()
	for _, each := range o.Chain {
		if !slices.Contains(above, each.PID) {
			return each
		}
	}
	return nil
}

// PreviousCommand returns the number of the command from which an undo takes
// the operation back when the process with this pid asks for it from inside the
// script that made the operation. It returns 0 for any other process.
//
// What one command is depends on who asks: for a script that ran make, all that
// make did; for a recipe of that makefile, only the line before.
func PreviousCommand(pid int, op trash.Operation, commands []trash.Command) (number int) {
	asker, err := proc.Lookup(pid)
	if err != nil || op.PID == pid || op.PID != chainOf(asker)[0].PID {
		return 0
	}
	above := asker.LineagePIDs()
	started := func(c trash.Command) int {
		for _, pid := range slices.Backward(c.Lineage) {
			if !slices.Contains(above, pid) {
				return pid
			}
		}
		return 0 // a redirection by the script itself
	}
	var latest int
	for _, c := range slices.Backward(commands) {
		switch {
		case number == 0 && (c.Undone || !c.Precious):
		case number == 0:
			number, latest = c.Number, started(c)
		case latest != 0 && started(c) == latest:
			number = c.Number
		default:
			return number
		}
	}
	return number
}
