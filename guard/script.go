package guard

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// maxTitleParts is how many of a script's commands its operation's title lists.
const maxTitleParts = 4

// script follows an operation from one command to the next.
type script struct {
	mu       sync.Mutex
	seen     map[*process]struct{}
	headline string
	parts    []string
	folder   string // where the operation began, in the workspace; "" outside it
	// redirect is the file that a shell opened last, perhaps for its next child.
	redirect string
}

// follow notes in the journal that the operation has moved on to p's command.
func (op *operation) follow(p *process, opens string) {
	s := &op.script
	s.mu.Lock()
	defer s.mu.Unlock()
	previous, isShell := op.current.Load(), p.Program().Is(proc.Shell)
	// Processes that run side by side take turns without a cut, but a parent resumes after its child.
	if _, seen := s.seen[p]; seen && !isShell && (previous == p || !previous.origin.includes(p.ID)) {
		return
	}
	if s.seen == nil || len(s.seen) >= maxThreads {
		s.seen = map[*process]struct{}{}
	}
	s.seen[p] = struct{}{}
	op.current.Store(p)

	line, redirect := commandLine(p.origin.command), s.redirect
	if s.redirect = ""; isShell && opens != "" {
		s.redirect = opens
		if p.origin.command == p.Process {
			line = s.redirection(opens)
		}
	}
	if redirect != "" && !isShell && inherits(p, previous, redirect) {
		op.addRedirected(p, line, redirect)
		return
	}
	op.cut.Store(int64(p.PID))
	op.Cut(trash.Command{Line: shown(line), Lineage: p.origin.lineage})
	if p.origin.hosted || s.redirect != "" && readsCommands(p.Process) {
		op.addToTitle(line)
	}
}

// redirection names the file from the operation's folder, as it was most likely typed.
func (s *script) redirection(file string) string {
	if typed, err := filepath.Rel(s.folder, file); err == nil {
		file = filepath.ToSlash(typed)
	}
	return "> " + quote(file)
}

// inherits reports whether shell opened the file for p. Bash does so in the
// child before exec, and dash in itself before the fork.
func inherits(p, shell *process, file string) bool {
	return p.ID == shell.ID || p.PPID == shell.PID && strings.HasSuffix(p.Descriptor(1), "/"+file) && shell.Program().Name != "bash"
}

// addRedirected gives the title the command that a redirection was for.
func (op *operation) addRedirected(p *process, line, file string) {
	s, opening := &op.script, op.script.redirection(file)
	s.parts = slices.DeleteFunc(s.parts, func(part string) bool { return part == opening })
	switch {
	case p.ID == op.first.ID && len(p.origin.chain) == 1 && readsCommands(op.first.Process):
		s.headline = shown(p.origin.headline() + " " + opening)
		op.Retitle(s.title())
	case p.origin.hosted:
		op.addToTitle(line + " " + opening)
	}
}

func (op *operation) addToTitle(line string) {
	s := &op.script
	if len(s.parts) > maxTitleParts {
		return
	}
	if line = shown(line); strings.Contains(s.headline, line) || slices.Contains(s.parts, line) {
		return
	}
	if len(s.parts) == maxTitleParts {
		line = "..."
	}
	s.parts = append(s.parts, line)
	op.Retitle(s.title())
}

func (s *script) title() string {
	if len(s.parts) == 0 {
		return s.headline
	}
	return s.headline + ": " + strings.Join(s.parts, "; ")
}

func (op *operation) title() string {
	op.script.mu.Lock()
	defer op.script.mu.Unlock()
	return op.script.title()
}
