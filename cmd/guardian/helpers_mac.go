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

const foldersCommandName = "mount-folders"

func init() { register(newFoldersCommand) }

// newFoldersCommand is the daemon's helper for reading its callers' folders, not a command for people.
func newFoldersCommand() *cobra.Command {
	return &cobra.Command{
		Use:    foldersCommandName,
		Hidden: true,
		Args:   cobra.NoArgs,
		Run:    func(*cobra.Command, []string) { proc.AnswerFolders(os.Stdin, os.Stdout) },
	}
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
