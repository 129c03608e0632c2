package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// completionPage is how many ids the shell is offered.
const completionPage = 200

// completeWith completes an argument from the selected workspaces.
func completeWith(limit int, candidates func(context.Context, *workspace.Selection, string) []cobra.Completion) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		selection, err := workspace.Select(workspaceFlag(command))
		if err != nil || limit > 0 && len(args) >= limit {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer func() { _ = selection.Close() }()
		selection.SkipCatchUp()
		ctx, cancel := context.WithTimeout(command.Context(), 2*time.Second)
		defer cancel()
		found := slices.DeleteFunc(candidates(ctx, selection, prefix), func(c cobra.Completion) bool { return !strings.HasPrefix(c, prefix) })
		return found, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// completeNoFiles keeps the shell from offering files for a time, a size or a number.
func completeNoFiles(command *cobra.Command) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, _ := pflag.UnquoteUsage(flag); value != "" && value != "PATH" && value != "DIR" {
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.NoFileCompletions) // A flag that has its own keeps it.
		}
	})
	for _, sub := range command.Commands() {
		completeNoFiles(sub)
	}
}

func operationIDs(ctx context.Context, selection *workspace.Selection, _ string) (ids []cobra.Completion) {
	operations, _, _ := selection.Operations(ctx, workspace.Choice{}, false, workspace.Page{Limit: completionPage})
	offered := map[string]bool{"": true}
	for _, op := range operations {
		if !offered[op.Prompt] {
			offered[op.Prompt] = true
			ids = append(ids, cobra.CompletionWithDesc(op.Prompt, "prompt "+promptTitle(op.Operation)))
		}
		ids = append(ids, cobra.CompletionWithDesc(op.ID, ago(op.End)+": "+display.Text(op.Command)))
	}
	return ids
}

func recentItems(ctx context.Context, selection *workspace.Selection) []workspace.Item {
	items, _, _ := selection.Items(ctx, workspace.Query{Page: workspace.Page{Limit: completionPage}})
	return items
}

func itemIDs(ctx context.Context, selection *workspace.Selection, _ string) (ids []cobra.Completion) {
	for _, item := range recentItems(ctx, selection) {
		ids = append(ids, cobra.CompletionWithDesc(display.Text(item.ID), string(item.Kind)+" "+showPath(item.In, item.Path, false)))
	}
	return ids
}

// itemIDsAndPaths adds the kept paths, which the shell cannot find on disk, once one has been begun.
func itemIDsAndPaths(ctx context.Context, selection *workspace.Selection, prefix string) []cobra.Completion {
	found, seen := itemIDs(ctx, selection, prefix), map[string]bool{}
	if prefix == "" {
		return found
	}
	for _, item := range recentItems(ctx, selection) {
		if path := item.In.Show(item.Path); !seen[path] && path == display.Text(path) && item.In.Masked(item.Path) == item.Path {
			seen[path] = true
			found = append(found, cobra.CompletionWithDesc(path, string(item.Kind)+" "+ago(item.Time)))
		}
	}
	return found
}
