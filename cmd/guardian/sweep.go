package main

import (
	"errors"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/sweep"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

func newSweepCommand() *cobra.Command {
	options := sweep.Options{OlderThan: 7 * 24 * time.Hour, Limit: 20}
	command := &cobra.Command{
		Use:   "sweep DIR",
		Short: "Move abandoned git worktrees to the trash",
		Long: `Move the git worktrees directly under DIR to the trash, oldest first, together
with git's records of them. Their branches stay. One undo brings all back.

A worktree goes only if it is registered, is not reached through a link, and has
no uncommitted work, no recent commit, no process in it and no scheduled job that
mentions it. A lock keeps it, unless the lock names a process that has ended. So
does a protected file, or a secret of which no copy stays. The reason for leaving
each one is printed. If the scheduled jobs cannot be read, nothing goes.`,
		Example:           "  guardian sweep .claude/worktrees --dry-run\n  guardian sweep ~/worktrees --older-than 30d --limit 5",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: withSelection(func(in invocation) error {
			options.Dir, options.Info = in.args[0], workspace.Self()
			report, err := sweep.Run(in.ctx, in.Selection, options)
			switch {
			case report != nil && in.json:
				return errors.Join(err, printJSON(in.out, report))
			case report != nil && report.Error == "":
				printSweep(in.out, report)
			}
			return err
		}),
	}
	command.Flags().Var(config.AgeFlag(&options.OlderThan), "older-than", "take only worktrees in which nothing has changed for `DURATION`")
	command.Flags().Var(config.CountFlag(&options.Limit), "limit", "take at most `N` worktrees")
	command.Flags().BoolVarP(&options.DryRun, "dry-run", "n", false, "say what would go, and change nothing")
	return withJSON(command)
}

func printSweep(out *page, report *sweep.Report) {
	verb, summary := "removed", "Moved %s to the trash and left %d."
	if report.DryRun {
		verb, summary = "would remove", "Would move %s to the trash and leave %d."
	}
	name := func(entry sweep.Entry) string { return out.paint(styleBold, display.Text(filepath.Base(entry.Path))) }
	for _, entry := range report.Removed {
		branch := "no branch"
		if entry.Branch != "" {
			branch = "branch " + display.Text(entry.Branch)
		}
		out.linef("%s  %s: %s, last changed %s", out.paint(styleRed, verb), name(entry), branch, ago(entry.Modified))
	}
	for _, entry := range report.Left {
		out.linef("%s  %s: %s", padRight("left", len(verb)), name(entry), display.Text(entry.Reason))
	}
	out.linef(summary, workspace.Count(len(report.Removed), "worktree"), len(report.Left))
	if report.Op != "" {
		out.linef("%s", out.paint(styleFaint, "To put back: guardian undo "+report.Op))
	}
}
