package main

import (
	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/workspace"
)

func init() { register(newUpkeepCommand) }

// newUpkeepCommand is what the hook starts where nothing is mounted, not a command for people.
func newUpkeepCommand() *cobra.Command {
	return &cobra.Command{
		Use:    workspace.UpkeepCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   withSelection(func(in invocation) error { return in.Upkeep(in.ctx) }),
	}
}
