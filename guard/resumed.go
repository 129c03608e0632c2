package guard

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// Resumes reports whether later is the command of earlier going on after a pause. That is never
// so for an agent, an editor or a terminal's shell, whose changes are each asked for apart.
func Resumes(later, earlier trash.Operation) bool {
	headline, program := headlineOf(later), programOf(later)
	if program.Is(proc.Agent|proc.Editor) || program.Is(proc.Shell) && headline == program.Name {
		return false
	}
	return later.Kind == trash.KindCommand && earlier.Kind == trash.KindCommand && later.PID != 0 &&
		later.PID == earlier.PID && later.Session == earlier.Session && headline == headlineOf(earlier) && earlier.Start.Before(later.Start)
}

// headlineOf returns an operation's command without those that its title lists after it.
func headlineOf(op trash.Operation) string {
	headline, _, _ := strings.Cut(op.Command, ": ")
	return headline
}

func programOf(op trash.Operation) proc.Program {
	return proc.Identify(strings.Fields(headlineOf(op)), "")
}
