//go:build !linux

package proc

type serving struct{} //nolint:unused // only Linux looks

// Serves is known only on Linux.
func (p *Process) Serves() bool { return false }
