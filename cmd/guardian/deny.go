package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/display"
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
			answered, err := guard.SendAnswer(command.Context(), guard.Answer{ID: args[0]})
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			if answered.Withdrawn {
				fmt.Fprintln(out, "The confirmation is withdrawn.")
				return nil
			}
			fmt.Fprintf(out, "Denied: %s\n", display.Text(answered.Request.Command))
			if answered.Unrestored != "" {
				return fmt.Errorf("not all that it deleted could be put back (%s); the rest is in the trash: 'guardian trash list'", answered.Unrestored)
			}
			if answered.CutShort {
				fmt.Fprintf(out, "Its mount died while it waited: %s.\n", undoCutShort(answered.Request.ID))
			} else if !answered.Request.Deadline.IsZero() {
				fmt.Fprintln(out, "What it had deleted is back.")
			}
			return nil
		},
	}
}
