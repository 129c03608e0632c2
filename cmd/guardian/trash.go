package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func newTrashCommand() *cobra.Command {
	command := &cobra.Command{
		Use:        "trash",
		SuggestFor: []string{"restore", "recover", "list", "ls", "purge"},
		Short:      "List, show, restore and purge what was deleted or overwritten",
		Long: `The trash holds every deleted file and every earlier version of an overwritten
one. It works whether or not the workspace is mounted.`,
		Example: "  guardian trash list\n  guardian trash restore notes.md",
		// Without these cobra answers a mistyped subcommand with help and success.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unknown command %q: trash has list, show, restore and purge", args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(newTrashListCommand(), newTrashShowCommand(), newTrashRestoreCommand(), newTrashPurgeCommand())
	return command
}
