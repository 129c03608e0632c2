//go:build unix

package background

import (
	"os/exec"
	"syscall"
)

// detach lets the child outlive its parent's process group, and keeps it from
// holding a mount busy, or an agent's pipes and locks open.
func detach(child *exec.Cmd) {
	const highestLikely = 255
	for fd := 3; fd <= highestLikely; fd++ {
		syscall.CloseOnExec(fd)
	}
	child.Dir, child.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
}
