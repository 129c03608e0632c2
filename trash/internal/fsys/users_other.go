//go:build !linux

package fsys

// IsOpenElsewhere cannot tell on this system.
func (d Dir) IsOpenElsewhere() bool { return false }

// IsOnlyUser cannot tell on this system.
func (h Handle) IsOnlyUser() bool { return true }
