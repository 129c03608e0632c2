//go:build !linux

package proc

// Prints cannot see where p's output goes, so it takes it for a command substitution.
func (p *Process) Prints() bool { return false }
