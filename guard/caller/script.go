package caller

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// maxTitleParts is how many of a script's commands its operation's title lists.
const maxTitleParts = 4

// Script follows an operation from one command to the next. It cuts the
// operation's journal at each, and keeps its title up to date.
type Script struct {
	op    *trash.Op
	first *Process
	// latest is the last process to start changing things, and cut the pid of the journal's latest command.
	latest atomic.Pointer[Process]
	cut    atomic.Int64
	paused atomic.Bool
	// titled says that the headline is a call's title, to which nothing is added.
	titled bool

	mu       sync.Mutex
	seen     map[*Process]struct{}
	headline string
	parts    []string
	folder   string // where the operation began, in the workspace; "" outside it
	// redirect is the file that a shell opened last, perhaps for its next child.
	redirect string
}

// NewScript follows op, which began for a piece of work, in a folder of the workspace, under the title headline.
func NewScript(op *trash.Op, work Work, headline, folder string) *Script {
	return &Script{op: op, first: work.By, titled: work.call != nil, headline: headline, folder: folder, seen: map[*Process]struct{}{}}
}

// Pause cuts the journal at the next change, so that the files can be had as they were during the pause.
func (s *Script) Pause() { s.paused.Store(true) }

// Latest returns the last process to start changing things, or nil.
func (s *Script) Latest() *Process { return s.latest.Load() }

// CutPID returns the pid under whose command the journal now records changes.
func (s *Script) CutPID() int { return int(s.cut.Load()) }

// Follow precedes each change by p to a file, which the request may open for writing.
func (s *Script) Follow(p *Process, file string, opens bool) {
	isShell := p.Program().Is(proc.Shell)
	redirects := isShell && opens && file != ""
	if s.Latest() == p && !redirects && !s.paused.Load() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	previous, resumes := s.Latest(), s.paused.Swap(false)
	if !isShell && !resumes && s.runsBeside(p, previous) {
		return
	}
	if len(s.seen) >= maxThreads {
		clear(s.seen)
	}
	s.seen[p] = struct{}{}
	s.latest.Store(p)

	origin, pending := p.Origin(), s.redirect
	line := LineOf(origin.Command)
	s.redirect = ""
	if redirects {
		s.redirect = file
		if origin.Command == p.Process {
			line = s.redirection(file)
		}
	}
	if pending != "" && !isShell && inherits(p, previous, pending) {
		s.addRedirected(p, line, pending)
		return
	}
	s.cut.Store(int64(p.PID))
	s.op.Cut(trash.Command{Line: Shown(line), Lineage: origin.lineage})
	if origin.hosted || redirects && ReadsCommands(p.Process) {
		s.addToTitle(line)
	}
}

// runsBeside reports whether p takes turns with the previous process, which needs
// no cut. A parent that resumes after its child does need one.
func (s *Script) runsBeside(p, previous *Process) bool {
	_, seen := s.seen[p]
	return seen && (previous == p || !previous.Origin().Includes(p.ID))
}

// redirection names the file from the operation's folder, as it was most likely typed.
func (s *Script) redirection(file string) string {
	if typed, err := filepath.Rel(s.folder, file); err == nil {
		file = filepath.ToSlash(typed)
	}
	return "> " + quote(file)
}

// inherits reports whether shell opened the file for p. Bash does so in the
// child before exec, and dash in itself before the fork.
func inherits(p, shell *Process, file string) bool {
	return p.ID == shell.ID || p.PPID == shell.PID && strings.HasSuffix(p.Descriptor(1), "/"+file) && shell.Program().Name != "bash"
}

// addRedirected gives the title the command that a redirection was for.
func (s *Script) addRedirected(p *Process, line, file string) {
	opening := s.redirection(file)
	s.parts = slices.DeleteFunc(s.parts, func(part string) bool { return part == opening })
	switch {
	case s.titled:
	case p.ID == s.first.ID && len(p.Origin().Chain) == 1 && ReadsCommands(s.first.Process):
		s.headline = Shown(p.Origin().Headline() + " " + opening)
		s.op.Retitle(s.title())
	case p.Origin().hosted:
		s.addToTitle(line + " " + opening)
	}
}

func (s *Script) addToTitle(line string) {
	if s.titled || len(s.parts) > maxTitleParts {
		return
	}
	line = Shown(line)
	if strings.Contains(s.headline, line) || slices.Contains(s.parts, line) {
		return
	}
	if len(s.parts) == maxTitleParts {
		line = "..."
	}
	s.parts = append(s.parts, line)
	s.op.Retitle(s.title())
}

func (s *Script) title() string {
	if len(s.parts) == 0 {
		return s.headline
	}
	return s.headline + ": " + strings.Join(s.parts, "; ")
}

// Title returns the operation's command line, with the first commands of its script.
func (s *Script) Title() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.title()
}
