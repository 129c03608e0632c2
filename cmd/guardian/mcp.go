package main

import (
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/mcp"
)

func newMCPCommand() *cobra.Command {
	var options mcp.Options
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve guardian's tools to an agent, over standard input and output",
		Long: `Serve the Model Context Protocol on standard input and output. An agent's
application starts this itself; 'guardian setup' registers it.

The tools check and run commands, delete and write recoverably, and restore and
undo. Whatever needs confirmation needs a person, unless confirm-by is "anyone".`,
		Example:           "  claude mcp add guardian -- guardian mcp\n  guardian mcp --read-only",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return serveMCP(command, options) },
	}
	command.Flags().Var(config.ConfirmByFlag(&options.ConfirmBy), "confirm-by", `with "anyone", confirm: true is enough (default from the settings: person)`)
	command.Flags().BoolVar(&options.ReadOnly, "read-only", false, "offer only the tools that change nothing")
	return command
}

func serveMCP(command *cobra.Command, options mcp.Options) error {
	if err := config.CheckVariables(); err != nil {
		return err
	}
	settings, _ := config.Load("") // A file can be corrected while the server runs, so each call reports its errors.
	if options.ConfirmBy == "" {
		options.ConfirmBy = settings.ConfirmBy
	}
	options.Version = versionNumber()
	options.Workspace, options.Log = workspaceFlag(command), log.New(command.ErrOrStderr(), "guardian: ", 0)
	selection, err := workspace.Select(options.Workspace)
	if err != nil {
		return err
	}
	server := mcp.New(options)
	// Some applications start their servers in a folder of their own.
	if isProject := config.FindProject(selection.Base()).Root != ""; !options.ReadOnly && (isProject || options.Workspace != "") {
		checkpoint.Prepare(selection.Base())
	}
	if isTerminal(os.Stdin) {
		options.Log.Print("waiting for an MCP client on standard input; 'guardian setup' registers this with your agents")
	}
	// SIGPIPE too, so that a client's death ends the commands that run for it.
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	return server.Serve(ctx, os.Stdin, os.Stdout)
}
