// Package background leaves work to another guardian process, so that a hook or a command need not wait for it.
package background

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Command returns this program with these arguments, for any helper.
func Command(args ...string) *exec.Cmd {
	self := "/proc/self/exe" // Still there when an upgrade or a mount has replaced the path.
	var err error
	if runtime.GOOS != "linux" {
		self, err = os.Executable()
	}
	helper := exec.Command(self, args...)
	helper.Args[0], helper.Err = "guardian", cmp.Or(err, helper.Err)
	return helper
}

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
	child := Command(args...)
	child.Stdin, child.Env = input, append(os.Environ(), variables...)
	detach(child)
	if err := StartWithoutInherited(child); err != nil {
		return 0, err
	}
	go func() { _ = child.Wait() }()
	return child.Process.Pid, nil
}
