//go:build likemac

package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// readCwd needs the folder's lock, as xnu's stat of it does. On Linux it takes a lookup to wait for that.
func readCwd(p *Process) string {
	if valueIn(readList(p, "environ"), "HOME") == os.Getenv("HOME") { // Other tests' mounts are left alone.
		_ = unix.Lstat(procPath(p.PID, "cwd/no such name"), &unix.Stat_t{})
	}
	return readLink(p.PID, "cwd")
}

// readEnviron gives nothing for the kinds of program that come with macOS.
func readEnviron(p *Process) []string {
	if p.Program().Is(Shell | Wrapper | Deleter | Copier | Printer) {
		return nil
	}
	return readList(p, "environ")
}
