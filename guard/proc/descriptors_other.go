//go:build !linux || likemac

package proc

import "slices"

// SeesDescriptors is false, as only Linux gives access to another process's descriptors.
const SeesDescriptors = false

// Descriptor names what one of p's descriptors is open on, where the system tells.
func (p *Process) Descriptor(int) string { return "" }

// Children returns the processes that p has started.
func (p *Process) Children() []*Process {
	all, _ := All() // Without the list, none is known.
	return slices.DeleteFunc(all, func(other *Process) bool { return other.PPID != p.PID || !other.After(p.ID) })
}

// Captured takes p's output to go into a command substitution, so that none is disturbed.
func (p *Process) Captured() bool { return true }

// OpenFiles returns the paths that the process has open, where the system tells.
func (p *Process) OpenFiles() []string { return nil }

// FilesRead is known only on Linux.
func (p *Process) FilesRead() []string { return nil }
