package main

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/proc"
)

// beneathMount reports whether the process's current folder is known to be on no FUSE mount,
// whatever its path. That can be found out only for this process.
func beneathMount(p *proc.Process) bool {
	var volume unix.Statfs_t
	return p.PID == os.Getpid() && unix.Statfs(".", &volume) == nil && !strings.Contains(unix.ByteSliceToString(volume.Fstypename[:]), "fuse")
}
