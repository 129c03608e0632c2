package proc

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/agents"
)

// RunVariable is set for everything that `guardian run` starts.
const RunVariable = "GUARDIAN_RUN"

// JobVariable marks all that the MCP server's safe_execute starts, so that a process is still known after it has detached itself.
const JobVariable = "GUARDIAN_JOB"

// ErrNotPerson is behind every refusal of CheckPerson.
var ErrNotPerson = errors.New("only a person at a terminal can do this")

// AgentProcess returns the nearest of p and its ancestors that is an agent's own process, or nil.
func (p *Process) AgentProcess() *Process {
	return p.Nearest(func(each *Process) bool { return each.Program().Is(Agent) })
}

// IsAgentsHelper reports whether p is a copy of an agent's program that runs one tool.
func (p *Process) IsAgentsHelper() bool {
	return len(p.Args()) > 0 && agents.IsHelper(filepath.Base(p.Args()[0]))
}

// Agent returns the agent that p is or runs under, by ancestry or else by its variables, or "".
func (p *Process) Agent() string {
	return p.agent.get(p, func(p *Process) string {
		if agent := p.AgentProcess(); agent != nil {
			return agent.Program().Name
		}
		agent, _ := agents.ByVariable(p.Getenv)
		return agent
	})
}

// CheckPerson returns nil if a person started the process with this pid: it has
// a terminal at which a person types, runs under no agent, and is not inside `guardian run`.
func CheckPerson(pid int) error {
	p, err := Lookup(pid)
	if err != nil {
		return fmt.Errorf("%w, and the caller cannot be identified (%w)", ErrNotPerson, err)
	}
	if cause := p.notPerson(0); cause != "" {
		return fmt.Errorf("%w, and this command %s; ask the user to run it in a terminal of their own", ErrNotPerson, cause)
	}
	return nil
}

func (p *Process) notPerson(nesting int) (cause string) {
	sameTerminal := true
	for each := range p.Lineage() {
		program := each.Program()
		// Unsetting a variable hides nothing: the shell that did it still has it.
		// A terminal's own ancestors do not count, since an agent may have opened the window.
		sameTerminal = sameTerminal && (each.SID == p.SID || program.Is(Wrapper|Shell))
		switch {
		case program.Is(Agent):
			return fmt.Sprintf("runs under %s (process %d)", program.Name, each.PID)
		case program.Name == "guardian" && program.Subcommand == "mcp", sameTerminal && each.Getenv(JobVariable) != "":
			return "runs under guardian's MCP server"
		case program.Name == "guardian" && program.Subcommand == "run", sameTerminal && each.Getenv(RunVariable) != "":
			return "runs inside `guardian run`"
		case sameTerminal:
			if agent, variable := agents.ByVariable(each.Getenv); agent != "" {
				return fmt.Sprintf("runs under %s (%s is set)", agent, variable)
			}
		}
	}
	switch {
	case p.inNestedNamespace():
		return "runs inside `guardian run` or another sandbox"
	case !p.hasTerminal():
		return "has no terminal"
	}
	return p.unattended(nesting)
}
