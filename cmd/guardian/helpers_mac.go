//go:build darwin || likemac

package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/proc"
)

// foldersCommandName is the daemon's helper for reading its callers' folders.
const foldersCommandName = "mount-folders"

func init() {
	helpers = append(helpers, helper{foldersCommandName, func(*cobra.Command, []string) error {
		proc.AnswerFolders(os.Stdin, os.Stdout)
		return nil
	}})
}

func startFolderHelper() error {
	self, err := os.Executable()
	if err == nil {
		helper := exec.Command(self, foldersCommandName)
		// Ctrl-C is for the daemon, which still serves while it unmounts.
		helper.Dir, helper.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true}
		err = proc.ReadFoldersWith(helper)
	}
	if err != nil {
		return fmt.Errorf("start the daemon's helper: %w", err)
	}
	return nil
}

// echoHelper is nil on macOS, where nothing reports changes in the source.
func echoHelper(string) func() *exec.Cmd { return nil }
