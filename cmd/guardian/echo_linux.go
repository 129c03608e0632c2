//go:build !likemac

package main

import (
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs"
)

func init() {
	helpers = append(helpers, helper{fusefs.EchoCommand + " MOUNTPOINT", func(_ *cobra.Command, args []string) error {
		return fusefs.RunEcho(args[0], os.Stdin, os.Stdout)
	}})
	if len(os.Args) > 1 && os.Args[1] == fusefs.EchoCommand {
		runtime.LockOSThread() // only during init does this keep main on the main thread
	}
}

// startFolderHelper has nothing to do on Linux, which tells a process's folder without touching it.
func startFolderHelper() error { return nil }
