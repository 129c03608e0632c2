package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// newRestoreCommand answers a form that people try.
func newRestoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore", Hidden: true, DisableFlagParsing: true,
		Args: func(_ *cobra.Command, args []string) error {
			return fmt.Errorf("there is no command 'restore'. A file comes back with: guardian trash restore %s\nA whole command is taken back with: guardian undo",
				cmp.Or(caller.CommandLine(args...), "PATH"))
		},
		Run: func(*cobra.Command, []string) {},
	}
}

func newTrashRestoreCommand() *cobra.Command {
	var to string
	var at timeFlag
	command := &cobra.Command{
		Use:   "restore ID|PATH",
		Short: "Put a kept file or a deleted folder back",
		Long: `Put an item back, with its mode and times. PATH means that file as it was before
the latest operation on it, even under another name; each repeat goes further
back. For a folder it means all that is missing from it.

An earlier version replaces the file that it is a version of, and the current
content is kept in turn. Nothing else is ever overwritten.`,
		Example: `  guardian trash restore notes.md
  guardian trash restore src                 # all that is missing there
  guardian trash restore main.go --at 14:30
  guardian trash restore k3j9x2ab.4 --to main.go.old`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeWith(1, itemIDsAndPaths),
		RunE:              withSelection(func(in invocation) error { return restoreItem(in, to, at.moment) }),
	}
	command.Flags().StringVar(&to, "to", "", "restore to this `PATH`, or into this folder, instead")
	command.Flags().Var(&at, "at", "restore it as it was at `TIME`: "+timeExamples)
	return withJSON(command)
}

type restoredJSON struct {
	ID string `json:"id"`
	pathJSON
	Workspace string `json:"workspace"`
	trash.Tally
	Operation string         `json:"operation,omitempty"`
	Replaced  string         `json:"replaced,omitempty"`
	Left      []conflictJSON `json:"left,omitempty"`
}

func restoreItem(in invocation, to string, at time.Time) error {
	item, err := in.ItemToRestore(in.ctx, in.args[0], at)
	if err != nil {
		return err
	}
	progress := startProgress(in.command.ErrOrStderr(), "Restoring")
	restored, err := in.Restore(in.ctx, item, to, workspace.Self())
	progress.stop()
	if errors.Is(err, workspace.ErrOccupied) && to == "" {
		return fmt.Errorf("%w; move that away, or restore elsewhere with --to PATH", err)
	} else if err != nil {
		return err
	}
	path, shown := restored.Path, showPath(item.In, restored.Path, restored.IsFolder())
	if restored.Outside != "" {
		path, shown = restored.Outside, showAbsolute(restored.Outside)
	}
	if in.json {
		return printJSON(in.out, restoredJSON{item.ID, newPathJSON(item.In.Masked(path)), item.In.Source, restored.Tally, restored.Op, restored.Replaced,
			newConflictsJSON(item.In, restored.Left)})
	}
	size := workspace.Size(restored.Bytes)
	if restored.IsFolder() {
		size = workspace.Count(restored.Files, "file") + ", " + size
	}
	in.out.linef("Restored %s (%s), %s %s.", in.out.paint(styleBold, shown), size, item.Kind, ago(item.Time))
	printConflicts(in.out, item.In, "Left as they are ('guardian trash list PATH' has their other versions):", restored.Left)
	if restored.Replaced != "" {
		in.out.linef("The version that it replaced is kept as %s.", in.out.paint(styleCyan, display.Text(restored.Replaced)))
	}
	return nil
}
