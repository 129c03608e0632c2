package workspace

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// inBackground returns the program of an operation if it still runs apart from the process with this pid.
func inBackground(pid int, op trash.Operation) *proc.Process {
	if !isOneCommand(op) {
		return nil
	}
	writer, err := proc.Lookup(op.PID)
	if err != nil || writer.Zombie || writer.SID != op.SID {
		return nil
	}
	asker, err := proc.Lookup(pid)
	if err != nil {
		return nil
	}
	for ancestor := range asker.Lineage() {
		if ancestor.PID == op.PID {
			return nil
		}
	}
	return writer
}

// isOneCommand reports whether all that an operation's program does was asked for at its start.
// That is not so for an agent, an editor or a terminal's shell, whose changes are each asked for apart.
func isOneCommand(op trash.Operation) bool {
	return op.Kind == trash.KindCommand && (op.Role == trash.RoleCommand || op.Role == trash.RoleBackground)
}

// resumes reports whether later is the command of earlier going on after a pause.
func resumes(later, earlier trash.Operation) bool {
	sameProcess := later.PID != 0 && later.PID == earlier.PID && later.SID == earlier.SID
	return sameProcess && isOneCommand(later) && isOneCommand(earlier) && earlier.Start.Before(later.Start)
}

// onlyLogged reports whether writer's operation has destroyed nothing, and made nothing but its log.
func onlyLogged(writer *proc.Process, op trash.Operation) bool {
	return op.Precious.Files+op.Deleted.Files+op.Renamed.Files == 0 && (op.Created.Files == 0 || onlyOutputOf(writer, op))
}

// onlyOutputOf reports whether all that op changed is where p's standard output or error goes.
// Where the system does not tell, it may be.
func onlyOutputOf(p *proc.Process, op trash.Operation) bool {
	if !proc.SeesDescriptors {
		return true
	}
	return op.Created.Files+op.Changed.Files == len(op.Paths) && !slices.ContainsFunc(op.Paths, func(file string) bool {
		return !strings.HasSuffix(p.Descriptor(1), "/"+file) && !strings.HasSuffix(p.Descriptor(2), "/"+file)
	})
}
