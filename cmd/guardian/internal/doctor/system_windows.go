package doctor

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// removeScratch leaves what it cannot remove to the system's cleaning of temporary files.
func removeScratch(home string) { _ = os.RemoveAll(home) }

// keepLineIntact gives cmd its command line as agents do. It does not understand the backslashes that Go would put before quotes.
func keepLineIntact(command *exec.Cmd) {
	if last := len(command.Args) - 1; command.Args[0] == "cmd" {
		command.SysProcAttr = &syscall.SysProcAttr{CmdLine: strings.Join(command.Args[:last], " ") + ` "` + command.Args[last] + `"`}
	}
}
