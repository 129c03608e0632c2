//go:build !linux

package fsys

// IsOpenElsewhere cannot tell on this system.
func (d Dir) IsOpenElsewhere() bool { return false }
