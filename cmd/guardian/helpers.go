package main

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/notify/deliver"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/mcp"
)

// helper is a hidden command, which guardian starts itself. Its use has a word for each argument.
type helper struct {
	use string
	run func(command *cobra.Command, args []string) error
}

// helpers are those of every system. A file with a build tag may add more.
var helpers = []helper{
	{workspace.BaselineCommand + " SOURCE", inWorkspace(checkpoint.MakeBaseline)},
	{workspace.WatchCommand + " SOURCE", inWorkspace(checkpoint.Watch)},
	{workspace.UpkeepCommand, withSelection(func(in invocation) error { return in.Upkeep(in.ctx) })},
	{known.SearchCommand + " FOLDER", func(_ *cobra.Command, args []string) error { known.Search(args[0]); return nil }},
	{mcp.RecordCommand + " JOB FOLDER", func(_ *cobra.Command, args []string) error { mcp.RecordOutput(os.Stdin, args[0], args[1]); return nil }},
	{notify.Command, func(*cobra.Command, []string) error { return deliver.Main() }},
}

func (h helper) command() *cobra.Command {
	return &cobra.Command{Use: h.use, Hidden: true, Args: cobra.ExactArgs(strings.Count(h.use, " ")), RunE: h.run}
}

func inWorkspace(run func(ctx context.Context, source string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error { return run(command.Context(), args[0]) }
}
