package main

import (
	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

func newCheckpointCommand() *cobra.Command {
	return withJSON(&cobra.Command{
		Use:   "checkpoint",
		Short: "Record what has changed, where nothing is mounted",
		Long: `Compare the project with its baseline, and record what differs as an operation
that can be undone. The first time, this makes the baseline.

The agents' hooks do the same around each call. Run it yourself before a command
that you may want to take back.`,
		Example:           "  guardian checkpoint && make clean\n  guardian undo",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              withSelection(runCheckpoint),
	})
}

type checkpointJSON struct {
	projectJSON
	Operations []operationJSON `json:"operations"`
}

func runCheckpoint(in invocation) error {
	var operations []workspace.Operation
	project := in.Project()
	if err := project.CheckMayCheckpoint(); err != nil {
		return err
	}
	if project.Guarding != workspace.ByMount && project.Guarding != workspace.ByRun {
		var err error
		operations, project, err = in.Checkpoint(in.ctx, project.Source, workspace.Self())
		if err != nil {
			return err
		}
	}
	if in.json {
		return printJSON(in.out, checkpointJSON{newProjectJSON(project), mapped(operations, newOperationJSON)})
	}
	for _, op := range operations {
		in.out.linef("Recorded %s, which %s.", in.out.paint(styleCyan, op.ID), display.Text(workspace.Effect(op.Operation)))
	}
	in.out.paragraph("", 0, styleNone, showAbsolute(project.Source)+" is guarded "+project.Describe()+".")
	if leftOut := project.DescribeLeftOut(); leftOut != "" {
		in.out.paragraph("", 0, styleYellow, "Left out: "+leftOut+".")
	}
	return nil
}
