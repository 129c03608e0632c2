package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

type purgeOptions struct {
	olderThan                    time.Duration
	paths                        []string
	disposable, all, dryRun, yes bool
}

func newTrashPurgeCommand() *cobra.Command {
	var options purgeOptions
	command := &cobra.Command{
		Use:   "purge [ID...]",
		Short: "Remove kept files for good",
		Long: `Remove kept files for good. An ID is an item's or an operation's. All criteria
that you give must hold, and with none nothing is removed.

Only a person at a terminal can purge, unless confirm-by is "anyone".`,
		Example: `  guardian trash purge --disposable
  guardian trash purge --path dist/ --path '*.log'
  guardian trash purge --older-than 30d --dry-run
  guardian trash purge k3j9x2ab --yes`,
		ValidArgsFunction: completeWith(0, itemIDs),
		RunE:              withSelection(func(in invocation) error { return purgeItems(in, &options) }),
	}
	command.Flags().Var(config.AgeFlag(&options.olderThan), "older-than", "only what has been kept for longer than `DURATION`, such as 30d")
	command.Flags().BoolVar(&options.disposable, "disposable", false, "only disposable files")
	command.Flags().StringArrayVar(&options.paths, "path", nil, "only what matches `PATTERN`, as in a .gitignore; may be repeated")
	command.Flags().BoolVar(&options.all, "all", false, "everything in one workspace's trash, and its whole history if the folder is gone")
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "say what would go, and remove nothing")
	command.Flags().BoolVarP(&options.yes, "yes", "y", false, "do not ask")
	return withJSON(command)
}

func purgeItems(in invocation, options *purgeOptions) error {
	criteria := workspace.PurgeCriteria{IDs: in.args, Disposable: options.disposable, Paths: options.paths}
	if in.command.Flags().Changed("older-than") {
		criteria.Before = time.Now().Add(-options.olderThan)
	}
	switch {
	case !options.all && criteria.None():
		return errors.New("nothing was purged: say what to purge with ids, --path, --older-than or --disposable")
	case options.all && !criteria.None():
		return errors.New("nothing was purged: --all goes with no ids or other criteria")
	case options.all && len(in.Clients) > 1:
		return errors.New("nothing was purged: --all is for one workspace, so name that with -C")
	}
	criteria.All = options.all
	plan, err := in.PlanPurge(in.ctx, criteria)
	if err != nil {
		return err
	}
	if options.dryRun || len(plan.Workspaces()) == 0 {
		return reportPurge(in, plan.Purged, options)
	}
	if plan.Refusal != nil {
		return plan.Refusal
	}
	if !options.yes {
		if err := askToPurge(in, plan); err != nil {
			return err
		}
	}
	progress := startProgress(in.command.ErrOrStderr(), "Purging")
	purged, err := plan.Run(in.ctx, false)
	progress.stop()
	if err != nil {
		return err
	}
	return reportPurge(in, purged, options)
}

func askToPurge(in invocation, plan *workspace.PurgePlan) error {
	what := workspace.DescribePurged(plan.Purged)
	if !isTerminal(in.command.InOrStdin()) {
		return fmt.Errorf("nothing was purged: add --yes to remove %s for good", what)
	}
	folders := mapped(plan.Workspaces(), func(c *workspace.Client) string { return showAbsolute(c.Root()) })
	out := newPage(in.command.ErrOrStderr())
	out.paragraph("", 0, styleNone, fmt.Sprintf("This removes %s from the trash of %s, for good.", what, strings.Join(folders, ", ")))
	printPurgeDetails(out, plan.Purged)
	fmt.Fprint(out, "Purge? [y/N] ")
	_ = out.Flush()
	answer, _ := bufio.NewReader(in.command.InOrStdin()).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errors.New("nothing was purged")
	}
	return nil
}

type purgedJSON struct {
	DryRun bool `json:"dry_run"`
	trash.Tally
	Precious   trash.Tally `json:"precious"`
	Disposable trash.Tally `json:"disposable"`
	Operations int         `json:"operations"`
	Also       []string    `json:"also"`
	Needed     []string    `json:"needed"`
}

func reportPurge(in invocation, purged trash.Purged, options *purgeOptions) error {
	total := workspace.Sum(purged.Precious, purged.Disposable)
	id := func(item trash.Item) string { return item.ID }
	switch {
	case in.json:
		return printJSON(in.out, purgedJSON{options.dryRun, total, purged.Precious, purged.Disposable,
			purged.Operations, mapped(purged.Also, id), mapped(purged.Needed, id)})
	case total.Files+purged.Operations == 0 && options.all && !options.dryRun:
		in.out.linef("The trash is empty.")
	case total.Files+purged.Operations == 0 && options.disposable:
		in.out.linef("Nothing to purge.")
		in.remark("'guardian status' shows what else takes the space. Without --disposable, --path and --older-than remove precious files too.")
	case total.Files+purged.Operations == 0:
		in.out.linef("Nothing to purge.")
	case options.dryRun:
		in.out.paragraph("", 0, styleNone, "Would purge "+workspace.DescribePurged(purged)+".")
	default:
		in.out.paragraph("", 0, styleNone, "Purged "+workspace.DescribePurged(purged)+".")
	}
	printPurgeDetails(in.out, purged)
	return nil
}

func printPurgeDetails(out *page, purged trash.Purged) {
	line := func(item trash.Item) string { return display.Text(item.ID + "  " + item.Path) }
	printSome(out, "These versions are built from it, and go too:", purged.Also, line)
	printSome(out, "These stay, since older versions are built from them:", purged.Needed, line)
}
