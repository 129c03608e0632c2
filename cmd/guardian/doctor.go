package main

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/doctor"
	"github.com/guardian-fs/guardian/guard/display"
)

func newDoctorCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "doctor",
		Short: "Prove that protection works, and say how to fix what does not",
		Long: `Mount a scratch folder, delete a file in it and restore it; do the same with
nothing mounted; call each installed agent's hook as that agent would, and see
that it is switched on and trusted; check the mounts and the trash; and list
the settings in force, each with its origin.

Run it in a project, since a project's own files can switch hooks off. It
changes none of your files or settings. The exit status is 1 if a check fails.`,
		Example: `  guardian doctor
  guardian -C ~/work/app doctor --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			report, err := doctor.Examine(program, workspaceFlag(command))
			if err != nil {
				return err
			}
			if wantsJSON(command) {
				err = printJSON(command.OutOrStdout(), report)
			} else {
				err = printDoctor(command.OutOrStdout(), report)
			}
			if err == nil && !report.OK {
				return exitStatus(exitFailure)
			}
			return err
		},
	})
}

func printDoctor(w io.Writer, report doctor.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SETTING\tVALUE\tFROM")
	for _, setting := range report.Settings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", setting.Key, display.Text(setting.Value), display.Text(setting.Origin))
	}
	fmt.Fprintln(table)
	for _, check := range report.Checks {
		fmt.Fprintf(table, "%s\t%s\t%s\n", check.Status, check.Topic, display.Text(check.Detail))
		if check.Fix != "" {
			fmt.Fprintf(table, "\t\tFix: %s\n", display.Text(check.Fix))
		}
	}
	fmt.Fprintf(table, "\n%d passed, %d warned, %d failed.\n",
		report.Count(doctor.OK), report.Count(doctor.Warning), report.Count(doctor.Failure))
	return table.Flush()
}
