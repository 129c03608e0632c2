//go:build linux || darwin

package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// occupants names the programs whose current folder is in folder and that counts accepts,
// or returns "". It does not touch the folder.
func occupants(folder string, counts func(*proc.Process) bool) string {
	const mostShown = 5
	var names []string
	self := proc.Self()
	processes, _ := proc.All()
	for _, p := range processes {
		if !subpath.Within(p.Cwd(), folder) || p.Exe() == self.Exe() || !counts(p) {
			continue
		}
		name := display.Text(p.Program().Name)
		if parent := self.Parent(); parent != nil && parent.PID == p.PID {
			names = slices.Insert(names, 0, "the "+name+" that ran this command")
		} else {
			names = append(names, fmt.Sprintf("%s (process %d)", name, p.PID))
		}
	}
	return strings.Join(display.FirstOf(names, mostShown), ", ")
}

func anyProcess(*proc.Process) bool { return true }

// warnOfOccupants tells of the programs that a mount in place leaves in the folder beneath it.
func warnOfOccupants(w io.Writer, names string) {
	if names != "" {
		fmt.Fprintf(w, "warning: in the folder since before the mount, and so NOT guarded: %s.\n", names)
		fmt.Fprintln(w, `  Run cd "$PWD" in each shell, and restart the other programs.`)
	}
}

// warnOfUnguarded tells of those who work in a mount's source itself. Beside a mount that
// is the owner's choice, so there it speaks only of the caller.
func warnOfUnguarded(in invocation, status workspace.Status) {
	_ = in.out.Flush() // The error stays, and withSelection reports it.
	w, self := in.command.ErrOrStderr(), proc.Self()
	dir, _ := control.Absolute(".")
	for _, state := range status.Workspaces {
		m := state.In.Mount
		if m == nil || m.Run != "" {
			continue
		}
		here := subpath.Within(dir, m.Source) && self.BeneathMount()
		switch {
		case here && m.Point == m.Source:
			fmt.Fprintln(w, `warning: this shell has been in the folder since before the mount, and is NOT guarded. Run: cd "$PWD"`)
		case here:
			fmt.Fprintf(w, "warning: this shell is in the source, which is NOT guarded. Work in %s.\n", showAbsolute(m.Point))
		}
		if m.Point == m.Source {
			warnOfOccupants(w, occupants(m.Source, func(p *proc.Process) bool { return (!here || p.PID != self.PPID) && p.BeneathMount() }))
		}
	}
}
