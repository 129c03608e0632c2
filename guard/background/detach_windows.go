package background

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach gives the child a console that never shows, and keeps it from locking the current folder.
func detach(child *exec.Cmd) {
	child.Dir = os.TempDir()
	child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// StartWithoutInherited has nothing to withhold here, where a child gets only the handles that it is given.
func StartWithoutInherited(child *exec.Cmd) error { return child.Start() }
