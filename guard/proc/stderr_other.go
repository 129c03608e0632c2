//go:build !linux

package proc

// WriteStderr reports that it could not write to p's standard error.
func (p *Process) WriteStderr(string, bool) bool { return false }
