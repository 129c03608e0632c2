//go:build manual

package main

import (
	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/manual"
)

// The command is in the release build's own copy of guardian only.
func init() {
	helpers = append(helpers, helper{"manual DIR DATE", func(command *cobra.Command, args []string) error {
		return manual.Write(command.Root(), args[0], args[1])
	}})
}
