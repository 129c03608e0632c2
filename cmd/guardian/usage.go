package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// explainUsage words a mistake in the command line. Cobra's own
// "accepts 1 arg(s), received 2" does not say what the command takes.
func explainUsage(command *cobra.Command, err error) string {
	if !strings.Contains(err.Error(), " arg(s), ") || !command.HasParent() {
		return strings.TrimSpace(err.Error())
	}
	form := command.Parent().CommandPath() + " " + command.Use
	if given := command.Flags().NArg(); given > 0 {
		return fmt.Sprintf("%d arguments are too many for: %s", given, form)
	}
	return "an argument is missing for: " + form
}
