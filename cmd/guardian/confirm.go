package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
)

func newConfirmCommand() *cobra.Command {
	var always bool
	command := &cobra.Command{
		Use:        "confirm OP",
		SuggestFor: []string{"approve", "accept"},
		Short:      "Let a held command go on",
		Long: `Confirm releases a command that guardian holds; 'guardian status' lists them.

A command that is still waiting goes on, and what it deletes is kept in the trash.
One that has timed out, or that a hook or the MCP server stopped, goes through the
next time that it is run from the same folder, once, within an hour.

Only a person at a terminal can confirm, unless the mount or server was started
with --confirm-by anyone.`,
		Example: `  guardian confirm k3f9x2ab
  guardian confirm k3f9x2ab --always`,
		Args:              oneHeldID,
		ValidArgsFunction: completeHeld,
		RunE: func(command *cobra.Command, args []string) error {
			return runAnswer(command, guard.Answer{ID: args[0], Confirm: true, Always: always})
		},
	}
	command.Flags().BoolVar(&always, "always", false, "remember this command for this workspace and folder")
	return command
}

func oneHeldID(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one id; 'guardian status' lists what is held", command.Name())
	}
	return nil
}

func completeHeld(_ *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	for _, request := range consent.UserRecords().List() {
		ids = append(ids, cobra.CompletionWithDesc(request.ID, display.Text(request.Command)))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
