// Package proc identifies processes, and tells agents from people.
//
// A [Process] is read from the system as it is asked. Its [Program] says what kind of
// program it runs, by its arguments. [CheckPerson] decides who may confirm.
package proc

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard/programs"
)

// Program is what a process runs.
type Program = programs.Program

// The traits of a Program.
const (
	Agent   = programs.Agent
	Editor  = programs.Editor
	Printer = programs.Printer
	Copier  = programs.Copier
	Inline  = programs.Inline
	Deleter = programs.Deleter
	Git     = programs.Git
	Shell   = programs.Shell
	Builder = programs.Builder
	Wrapper = programs.Wrapper
	Echo    = programs.Echo
)

// ErrGone means that there is no such process.
var ErrGone = errors.New("no such process")

// ID names one process for good, though its pid will be used again.
type ID struct {
	PID   int
	Start uint64 // in the system's own unit
}

// Process is a process as it was when it was looked up. Its methods read on
// first use and remember, and are safe for concurrent use.
type Process struct {
	ID
	PPID, PGID, SID int
	Comm            string // the kernel's short name, which changes at exec
	Terminal        uint64 // the controlling terminal's device, or 0
	Zombie          bool
	Forked          bool // it has not called exec since its fork, as with a subshell

	args    lazy[[]string]
	environ lazy[[]string]
	exe     lazy[string]
	cwd     lazy[*folderReading]
	parent  lazy[*Process]
	program lazy[Program]
	agent   lazy[string]
	serving serving //nolint:unused,nolintlint // only Linux looks
}

type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(p *Process, read func(*Process) T) T {
	l.once.Do(func() { l.value = read(p) })
	return l.value
}

// Lookup returns the process with this id or, on Linux, with this thread.
func Lookup(id int) (*Process, error) {
	if id > 0 {
		if p := lookup(id); p != nil {
			return p, nil
		}
	}
	return nil, fmt.Errorf("process %d: %w", id, ErrGone)
}

// Self returns the calling process.
func Self() *Process {
	if p := lookup(os.Getpid()); p != nil {
		return p
	}
	return &Process{ID: ID{PID: os.Getpid()}, PPID: os.Getppid()}
}

// All returns every process that can be seen.
func All() ([]*Process, error) { return Above(0) }

// Above returns those of them that have a higher pid, and spares reading the rest.
func Above(lowest int) ([]*Process, error) {
	pids, err := listPIDs()
	if err != nil {
		return nil, fmt.Errorf("cannot list processes: %w", err)
	}
	var all []*Process
	for _, pid := range pids {
		if pid <= lowest {
			continue
		}
		if p, err := Lookup(pid); err == nil {
			all = append(all, p)
		}
	}
	return all, nil
}

// After reports whether the process was started after another. Within one tick of the clock, pids tell.
func (id ID) After(other ID) bool {
	return id.Start > other.Start || id.Start == other.Start && id.PID > other.PID
}

// Alive reports whether that very process still runs.
func (id ID) Alive() bool {
	p, err := Lookup(id.PID)
	return err == nil && p.ID == id && !p.Zombie
}

// GroupLives reports whether any process still runs in a process group.
func GroupLives(pgid int) bool {
	if !groupExists(pgid) {
		return false
	}
	all, _ := All() // A group of zombies exists too.
	return slices.ContainsFunc(all, func(p *Process) bool { return p.PGID == pgid && !p.Zombie })
}

// Args returns the command line, or nil if it cannot be read.
func (p *Process) Args() []string { return p.args.get(p, readArgs) }

// Exe returns the executable's path, or "".
func (p *Process) Exe() string { return p.exe.get(p, readExe) }

// Cwd returns the current folder as it was first read, or "". On macOS that touches the folder: see [ReadFoldersWith].
func (p *Process) Cwd() string { return p.cwd.get(p, readFolder).await() }

// LatestCwd is Cwd, but read again for a shell, which moves from folder to folder.
func (p *Process) LatestCwd() string {
	if p.Program().Is(Shell) {
		if now := readFolder(p).await(); now != "" {
			return now
		}
	}
	return p.Cwd()
}

// Getenv returns a variable as it was when the process started. macOS hides the environment
// of its own programs, such as rm and zsh, so they are taken to have inherited their parent's.
func (p *Process) Getenv(name string) string {
	for each := range p.Lineage() {
		if each.PID == os.Getpid() {
			return os.Getenv(name)
		}
		if environ := each.environ.get(each, readEnviron); len(environ) > 0 {
			return valueIn(environ, name)
		}
	}
	return ""
}

func valueIn(environ []string, name string) string {
	for _, variable := range environ {
		if len(variable) > len(name) && variable[len(name)] == '=' && strings.HasPrefix(variable, name) {
			return variable[len(name)+1:]
		}
	}
	return ""
}

// Parent returns the parent process, or nil.
func (p *Process) Parent() *Process {
	return p.parent.get(p, func(p *Process) *Process {
		// A parent that is younger than its child has only inherited the pid.
		if parent, err := Lookup(p.PPID); err == nil && parent.Start <= p.Start && parent.PID != p.PID {
			return parent
		}
		return nil
	})
}

// ShareParent makes p use a parent that the caller already knows, with all that
// has been read about it. It has no effect on another parent, or after Parent.
func (p *Process) ShareParent(parent *Process) {
	if parent != nil && parent.PID == p.PPID {
		p.parent.get(p, func(*Process) *Process { return parent })
	}
}

// Lineage yields p, its parent, and so on upward.
func (p *Process) Lineage() iter.Seq[*Process] {
	const maxDepth = 1024
	return func(yield func(*Process) bool) {
		for each, depth := p, 0; each != nil && depth < maxDepth && yield(each); depth++ {
			each = each.Parent()
		}
	}
}

// Nearest returns the first of p and its ancestors that passes the test, or nil.
func (p *Process) Nearest(test func(*Process) bool) *Process {
	for each := range p.Lineage() {
		if test(each) {
			return each
		}
	}
	return nil
}

// LineagePIDs returns the pids of p and its ancestors.
func (p *Process) LineagePIDs() (pids []int) {
	for each := range p.Lineage() {
		pids = append(pids, each.PID)
	}
	return pids
}

// Program says what kind of program the process runs.
func (p *Process) Program() Program {
	return p.program.get(p, func(p *Process) Program {
		args := p.Args()
		if len(args) == 0 {
			args = []string{p.Comm}
		}
		return programs.IdentifyLazily(args, p.Exe)
	})
}

// OutermostGit returns the git process that a person or script started and that
// led to p, through git's own children and helpers, or nil if p is no part of git.
func (p *Process) OutermostGit() (outermost *Process) {
	for each := range p.Lineage() {
		switch program := each.Program(); {
		case program.Is(Git):
			outermost = each
		case outermost == nil || !program.Is(Shell):
			return outermost
		}
	}
	return outermost
}
