//go:build !likemac

package main

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs"
)

const echoCommandName = "mount-echo"

func init() {
	register(newEchoCommand)
	if len(os.Args) > 1 && os.Args[1] == echoCommandName {
		runtime.LockOSThread() // only during init does this keep main on the main thread
	}
}

// newEchoCommand is the daemon's helper for file watchers, not a command for people.
func newEchoCommand() *cobra.Command {
	return &cobra.Command{
		Use:    echoCommandName + " MOUNTPOINT",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return fusefs.RunEcho(args[0], os.Stdin, os.Stdout)
		},
	}
}

func echoHelper(point string) func() *exec.Cmd {
	return func() *exec.Cmd {
		// This path still works after an upgrade has replaced the binary.
		helper := exec.Command("/proc/self/exe", echoCommandName, point)
		helper.Args[0], helper.Stderr = "guardian", os.Stderr
		return helper
	}
}

// startFolderHelper has nothing to do on Linux, which tells a process's folder without touching it.
func startFolderHelper() error { return nil }
