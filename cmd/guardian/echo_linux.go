//go:build !likemac

package main

import (
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs"
)

// echoCommandName is the daemon's helper for file watchers.
const echoCommandName = "mount-echo"

func init() {
	helpers = append(helpers, helper{echoCommandName + " MOUNTPOINT", func(_ *cobra.Command, args []string) error {
		return fusefs.RunEcho(args[0], os.Stdin, os.Stdout)
	}})
	if len(os.Args) > 1 && os.Args[1] == echoCommandName {
		runtime.LockOSThread() // only during init does this keep main on the main thread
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
