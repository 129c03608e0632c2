package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/tui"
)

func newWatchCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:   "watch",
		Short: "Watch what happens, and answer holds with one key",
		Long: `Show the live timeline on the whole terminal, with held commands on top and the
selected operation's diff below. Keep it open beside your agent.

  c  confirm the hold     u  undo the operation     /    search
  d  deny the hold        r  restore a file         Tab  timeline or trash
  A  allow a refused path U  undo the whole prompt  ?    all keys
  q  quit`,
		Example:           "  guardian watch\n  guardian watch -C ~/work --all",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) || os.Getenv("TERM") == "dumb" {
				return errors.New("watch needs a full terminal; 'guardian status' and 'guardian log' print the same as text or JSON")
			}
			source := watched{dir: workspaceFlag(command), colour: os.Getenv("NO_COLOR") == ""}
			// A mistyped -C is reported before the screen is taken over.
			if _, err := source.render(command.Context(), 0, func(invocation) error { return nil }); err != nil {
				return err
			}
			return tui.Run(command.Context(), tui.Options{In: os.Stdin, Out: os.Stdout, Source: source, All: all, Colour: source.colour})
		},
	}
	command.Flags().BoolVarP(&all, "all", "a", false, "add disposable files")
	return command
}
