// Package background leaves work to another guardian process, so that a hook or a command need not wait for it.
package background

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Start runs guardian with these arguments and further variables, and returns once it has started.
// It fails with errors.ErrUnsupported in a test binary, which would run its tests again.
func Start(args []string, variables ...string) error {
	_, err := StartReading(nil, args, variables...)
	return err
}

// StartReading is Start with a standard input, which is a file or nil.
func StartReading(input io.Reader, args []string, variables ...string) (pid int, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	if strings.HasSuffix(strings.TrimSuffix(self, ".exe"), ".test") {
		return 0, errors.ErrUnsupported
	}
	if runtime.GOOS == "linux" {
		self = "/proc/self/exe" // Still there when an upgrade or a mount has replaced the path.
	}
	child := exec.Command(self, args...)
	child.Args[0], child.Stdin, child.Env = "guardian", input, append(os.Environ(), variables...)
	detach(child)
	if err := child.Start(); err != nil {
		return 0, err
	}
	go func() { _ = child.Wait() }()
	return child.Process.Pid, nil
}
