//go:build !linux

package proc

type serving struct{}

// Serves is known only on Linux.
func (p *Process) Serves() bool { return false }
