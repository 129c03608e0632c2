package guard

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// InBackground returns the program of an operation if it still runs apart from the process
// with this pid. Agents, editors and terminals are not such programs: they act when asked.
func InBackground(pid int, op trash.Operation) *proc.Process {
	if op.Kind != trash.KindCommand {
		return nil
	}
	writer, err := proc.Lookup(op.PID)
	if err != nil || writer.Zombie || writer.SID != op.Session || readsCommands(writer) || writer.Program().Is(proc.Agent|proc.Editor) {
		return nil
	}
	if asker, err := proc.Lookup(pid); err != nil || slices.Contains(ancestorPIDs(asker), op.PID) {
		return nil
	}
	return writer
}

// OnlyLogged reports whether writer's operation has destroyed nothing, and made nothing but its log.
func OnlyLogged(writer *proc.Process, op trash.Operation) bool {
	return op.Precious.Files+op.Deleted.Files+op.Renamed.Files == 0 && (op.Created.Files == 0 || onlyOutputOf(writer, op))
}

// onlyOutputOf reports whether all that op changed is where p's standard output or error goes.
func onlyOutputOf(p *proc.Process, op trash.Operation) bool {
	return op.Created.Files+op.Changed.Files == len(op.Paths) && !slices.ContainsFunc(op.Paths, func(file string) bool {
		return !strings.HasSuffix(p.Descriptor(1), "/"+file) && !strings.HasSuffix(p.Descriptor(2), "/"+file)
	})
}
