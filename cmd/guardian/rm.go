package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

func newRmCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:   "rm PATH...",
		Short: "Delete files and folders into the trash",
		Long: `Move files and whole folders to the trash, where nothing is mounted too. Links
and junctions are deleted, never followed. Protected paths and the folders that
hold them are refused, and then nothing is deleted.

Past max-files or max-bytes, an agent's delete is held: once a person has
confirmed it, the same command succeeds.`,
		Example: "  guardian rm old-notes.md src/legacy\n  guardian undo",
		Args:    cobra.MinimumNArgs(1),
		RunE:    withSelection(func(in invocation) error { return removePaths(in, force) }),
	}
	command.Flags().BoolVarP(&force, "force", "f", false, "ignore paths that do not exist")
	command.Flags().BoolP("recursive", "r", false, "accepted for habit's sake: folders always go whole")
	command.Flags().BoolP("Recursive", "R", false, "")
	_ = command.Flags().MarkHidden("Recursive")
	return withJSON(command)
}

func removePaths(in invocation, force bool) error {
	info := workspace.Self()
	removal, err := in.PlanRemoval(in.ctx, in.args, force)
	if errors.Is(err, workspace.ErrProtected) {
		return errors.Join(err, consent.Refuse(rmStop(info, in.WorkRoot(), err.Error())))
	} else if err != nil {
		return err
	}
	// A script with no agent above it, where nothing is mounted, could as well have used rm.
	guarded := removal.Mounted || info.Agent != ""
	if removal.Bulk != "" && guarded && proc.CheckPerson(os.Getpid()) != nil {
		if err := requireConfirmation(removal, info); err != nil {
			return err
		}
	}
	items, err := removal.Run(in.ctx, info)
	if in.json && err == nil {
		return printJSON(in.out, mapped(items, newItemJSON))
	}
	printRemoved(in.out, items)
	return err
}

func rmStop(info trash.Info, source, reason string) consent.Stop {
	call := consent.Call{Command: workspace.OwnCommandLine(), Dir: info.Dir, Workspace: source}
	return consent.Stop{Call: call, Origin: consent.RM, Agent: info.Agent, Reason: reason}
}

func requireConfirmation(removal *workspace.Removal, info trash.Info) error {
	stop := rmStop(info, removal.Workspace().Source, removal.Bulk)
	stop.ConfirmBy = removal.ConfirmBy
	heldAs, err := consent.Require(stop, nil)
	if heldAs == "" {
		return err
	}
	next := "Run"
	if info.Agent != "" {
		next = "Ask the user to run"
	}
	return fmt.Errorf("nothing was deleted: %s.\n%s 'guardian confirm %s', then run this command again", display.Text(removal.Bulk), next, heldAs)
}

func printRemoved(out *page, items []workspace.Item) {
	if len(items) == 0 {
		return
	}
	var total trash.Tally
	for _, item := range items {
		total.Add(item.Tally)
	}
	what := showPath(items[0].In, items[0].Path, items[0].Stat.IsDir())
	if len(items) > 1 {
		what = workspace.Count(len(items), "path")
	}
	kept := slices.DeleteFunc(slices.Clone(items), func(item workspace.Item) bool { return item.Dropped })
	if len(kept) == 0 {
		out.linef("Deleted %s for good, since it is disposable and the disk is full: %s.", out.paint(styleBold, what), workspace.DescribeTally(total))
		return
	}
	out.linef("Moved %s to the trash: %s.", out.paint(styleBold, what), workspace.DescribeTally(total))
	if len(kept) < len(items) {
		out.linef("The disk is full, so what was disposable has been deleted for good.")
	}
	for i, item := range items {
		if i == 0 || item.Op != items[i-1].Op {
			out.linef("%s", out.paint(styleFaint, "To put back: guardian undo "+item.Op))
		}
	}
}
