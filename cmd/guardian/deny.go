package main

import (
	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard"
)

func newDenyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "deny OP",
		Short: "Stop a held command and put back what it deleted",
		Long: `Deny refuses a command that guardian holds; 'guardian status' lists them.

If the command is waiting, what it has deleted is put back and its remaining
deletes fail. Given the id of an earlier confirmation, deny withdraws it, also one
made with --always; 'guardian why' lists those. Anyone can deny.`,
		Example:           "  guardian deny k3f9x2ab",
		Args:              oneHeldID,
		ValidArgsFunction: completeHeld,
		RunE: func(command *cobra.Command, args []string) error {
			return runAnswer(command, guard.Answer{ID: args[0]})
		},
	}
}
