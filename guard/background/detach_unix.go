//go:build unix

package background

import (
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// detach lets the child outlive its parent's process group, and keeps it from holding a mount busy.
func detach(child *exec.Cmd) { child.Dir, child.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true} }

var inheriting sync.Mutex

// StartWithoutInherited keeps a child that may stay from holding the pipes and locks that this process
// inherited, such as an agent's. They stay open for its other children, such as the command of a run.
func StartWithoutInherited(child *exec.Cmd) error {
	const highestLikely = 255
	inheriting.Lock()
	defer inheriting.Unlock()
	for fd := uintptr(3); fd <= highestLikely; fd++ {
		if flags, err := unix.FcntlInt(fd, unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.CloseOnExec(int(fd))
			defer unix.FcntlInt(fd, unix.F_SETFD, flags) //nolint:errcheck // it has just worked
		}
	}
	return child.Start()
}
