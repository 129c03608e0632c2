package caller

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/sessions"
)

// Several calls may be open at once, and a person and servers work beside them. This file weighs what
// is known of a process, and of the file that it changes, to say which call that is for, if any.

// evidence is a reason to take a change for a call's. The stronger wins, and then the later call.
type evidence int

const (
	none           evidence = iota
	during                  // the agent started the process, or had a shell or server do the work, while the call was open
	besideFile              // the agent's own process changes a file in the folder of one that the call names
	namedFile               // the call names the file, or one that it is a draft or a folder of
	spelledCommand          // the call's command line names the program and one of its arguments
	withinLine              // a shell was given a text that holds the call's command line
	sameLine                // a shell was given that very line
	marked                  // the process has the call's mark in its environment
)

// kinship is how a process stands to one open call.
type kinship struct {
	call   *sessions.Call
	writer *proc.Process
	// young are the writer and its ancestors that began after the call did, from the writer up. elder is the next above them, or nil.
	young []*proc.Process
	elder *proc.Process
	// host is the call's, if it is the writer or above it.
	host *proc.Process
	// isAgents says that the writer is surely the work of the call's agent, though perhaps of another call.
	isAgents bool
}

// kinships leaves out the calls that p cannot work for. Those of the nearest host above it shut out all others.
func kinships(p *proc.Process, open []*sessions.Call) (all []kinship) {
	if len(open) == 0 {
		return nil
	}
	host := p.Nearest(func(each *proc.Process) bool {
		return slices.ContainsFunc(open, func(c *sessions.Call) bool { return c.Host.ID == each.ID })
	})
	named := sessions.NamedBy(p)
	isNamed := func(c *sessions.Call) bool { return slices.Contains(named, c.Session) }
	anyNamed := slices.ContainsFunc(open, func(c *sessions.Call) bool { return isNamed(c) && (host == nil || c.Host.ID == host.ID) })
	for _, c := range open {
		switch {
		case c.IsJob:
		case host != nil && c.Host.ID != host.ID, anyNamed && !isNamed(c), host == nil && !anyNamed && !c.MayHaveStarted(p):
			continue
		}
		k := kinship{call: c, writer: p, host: host, isAgents: isNamed(c) || host != nil && c.Host.IsAgent}
		for each := range p.Lineage() {
			if !each.After(c.Began) {
				k.elder = each
				break
			}
			k.young = append(k.young, each)
		}
		all = append(all, k)
	}
	return all
}

// starter returns the call that started the process, or nil.
func starter(all []kinship) *sessions.Call {
	// Most often one call is open, and there is no need to read the command line of each process that it starts.
	if len(all) == 1 && !all[0].call.IsJob && all[0].wasLaunched() {
		return all[0].call
	}
	return strongest(all, kinship.ofProcess)
}

// ofProcess returns the evidence that the call started the writer, which then holds for all that it changes.
func (k kinship) ofProcess() evidence {
	c := k.call
	switch {
	case c.IsJob && k.writer.Getenv(proc.JobVariable) == c.Call:
		return marked
	case c.IsJob && k.hidesMark():
		return k.ofCommandLine()
	case c.IsJob || len(k.young) == 0:
		return none
	}
	if found := k.ofCommandLine(); found != none {
		return found
	}
	if k.wasLaunched() {
		return during
	}
	return none
}

// hidesMark reports whether the call's server started the writer for a job, but its mark cannot be read, as with macOS's own programs.
func (k kinship) hidesMark() bool {
	return k.host != nil && k.host.ID == k.call.Host.ID && k.writer.Getenv(proc.JobVariable) == ""
}

func (k kinship) ofCommandLine() (best evidence) {
	if !k.call.RunsCommand {
		return none
	}
	line, hasOtherLine := k.call.Command, false
	for _, p := range slices.Backward(k.young) {
		text, given := shellText(p)
		if given {
			text = Shown(unwrap(text))
		}
		switch {
		case given && text == line:
			return sameLine
		case given && strings.Contains(text, line):
			best = withinLine
		case given:
			hasOtherLine = true
		case !hasOtherLine && spells(line, p.Args()):
			// A shell becomes its last command, and the line is then gone. A long-lived one never had it among its arguments.
			best = max(best, spelledCommand)
		}
	}
	return best
}

// wasLaunched reports whether the agent started the writer during the call. The new children of a server that was there before are that server's.
func (k kinship) wasLaunched() bool {
	if !k.isAgents || len(k.young) == 0 {
		return false
	}
	if k.host == nil { // The writer has detached itself.
		return k.elder == nil || k.elder.SID != k.young[len(k.young)-1].SID
	}
	return k.elder.ID == k.host.ID || k.elder.Program().Is(proc.Agent) || ReadsCommands(k.elder)
}

// ofChange returns the evidence that one change is for the call, by a process that the call need not have started.
func (k kinship) ofChange(file string, files paths.Access) evidence {
	c, program := k.call, k.writer.Program()
	isHost := k.writer.ID == c.Host.ID
	isUnknownHosts := k.host != nil && !c.Host.IsAgent && !c.Host.IsEditor
	isHands := isHost || program.Is(proc.Agent) || c.Host.IsEditor && program.Is(proc.Editor) || isUnknownHosts && len(k.young) > 0
	mayRunCommand := isHost || ReadsCommands(k.writer) || program.Is(proc.Shell) && isHands
	switch {
	case c.IsJob:
		return none
	case c.RunsCommand && k.isAgents && ReadsCommands(k.writer):
		return during
	case c.RunsCommand && mayRunCommand && writes(c.Command, file):
		return namedFile
	case c.RunsCommand:
		return none
	case len(c.Files) == 0 && (isHost && k.isAgents || k.isAgentsServer()):
		return during
	case !isHands && !k.isAgentsServer():
		return none
	}
	found := nearness(file, c.Files, files)
	if found == besideFile && !k.isAgents {
		return none
	}
	return found
}

// isAgentsServer reports whether the writer may be one of the agent's MCP servers. Those stay in its Unix session, and its commands do not.
func (k kinship) isAgentsServer() bool {
	return k.host != nil && k.isAgents && k.writer.ID != k.host.ID && k.writer.SID == k.host.SID && k.call.IsServers
}

// nearness compares a file of the workspace with the absolute paths that a call names.
func nearness(file string, named []string, files paths.Access) (best evidence) {
	for _, absolute := range named {
		name, inside := files.Relative(absolute)
		sameFolder := path.Dir(file) == path.Dir(name)
		switch {
		case !inside:
		case sameFolder && strings.Contains(path.Base(file), path.Base(name)), strings.HasPrefix(name, file+"/"):
			return namedFile
		case sameFolder:
			best = besideFile
		}
	}
	return best
}

// spells reports whether a command line has a program's name, and the last element of one of its arguments.
func spells(line string, args []string) bool {
	isWritten := func(arg string) bool { return writes(line, arg) }
	return len(args) > 0 && isWritten(args[0]) && (len(args) == 1 || slices.ContainsFunc(args[1:], isWritten))
}

// writes reports whether the last element of a path, up to any space, is a word of a command line.
func writes(line, file string) bool {
	name, _, _ := strings.Cut(path.Base(file), " ")
	return slices.Contains(strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n/;&|<>()'\"", r) }), name)
}

// strongest returns the call with the best evidence, or nil.
func strongest(kinships []kinship, weigh func(kinship) evidence) (call *sessions.Call) {
	best := none
	for _, k := range kinships {
		found := weigh(k)
		if found > best || found == best && call != nil && k.call.Time.After(call.Time) {
			best, call = found, k.call
		}
	}
	return call
}
