package main

import (
	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/fusefs/sandbox"
)

func init() {
	enter := func(_ *cobra.Command, args []string) error { return sandbox.Enter(args[0]) }
	serve := func(*cobra.Command, []string) error { return daemon.RunConfined() }
	helpers = append(helpers, helper{sandbox.EnterCommand + " DESCRIPTOR", enter}, helper{daemon.ConfinedCommand, serve})
}
