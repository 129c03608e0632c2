//go:build darwin || likemac

package main

import (
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/background"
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
	helper := background.Command(foldersCommandName)
	// Ctrl-C is for the daemon, which still serves while it unmounts.
	helper.Dir, helper.SysProcAttr = "/", &syscall.SysProcAttr{Setpgid: true}
	if err := proc.ReadFoldersWith(helper); err != nil {
		return fmt.Errorf("start the daemon's helper: %w", err)
	}
	return nil
}
