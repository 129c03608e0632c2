//go:build likemac

package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// readCwd needs the folder's lock, as xnu's stat of it does. On Linux it takes a lookup to wait for that.
func readCwd(p *Process) string {
	if p.Getenv("HOME") == os.Getenv("HOME") { // Other tests' mounts are left alone.
		_ = unix.Lstat(procPath(p.PID, "cwd/no such name"), &unix.Stat_t{})
	}
	return readLink(p.PID, "cwd")
}
