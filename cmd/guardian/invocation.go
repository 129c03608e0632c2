package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// invocation is what the commands about a workspace's history run with.
type invocation struct {
	*workspace.Selection
	ctx     context.Context
	command *cobra.Command
	args    []string
	out     *page
	json    bool
}

// withSelection makes a command's RunE, which opens and closes the workspaces that -C and the current folder select.
func withSelection(run func(invocation) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		selection, err := workspace.Select(workspaceFlag(command))
		if err != nil {
			return err
		}
		in := invocation{selection, command.Context(), command, args, newPage(command.OutOrStdout()), wantsJSON(command)}
		err = run(in)
		if errors.Is(err, workspace.ErrNotFound) {
			in.remarkOnEarlier()
		}
		err = errors.Join(err, in.out.Flush(), selection.Close())
		if err == nil && len(selection.Problems) > 0 {
			err = fmt.Errorf("some workspaces could not be read: %w", errors.Join(selection.Problems...))
		}
		return err
	}
}

// optional returns the only argument, or "".
func (in invocation) optional() string {
	if len(in.args) == 0 {
		return ""
	}
	return in.args[0]
}

// remark says something beside the output, where it does not disturb a pipe.
func (in invocation) remark(format string, args ...any) {
	_ = in.out.Flush() // The error stays, and withSelection reports it.
	remarks := newPage(in.command.ErrOrStderr())
	remarks.paragraph("", 0, styleFaint, fmt.Sprintf(format, args...))
	_ = remarks.Flush()
}

// excuseProblems mentions the workspaces that could not be read, and lets the command succeed.
func (in invocation) excuseProblems() {
	for _, problem := range in.Problems {
		in.remark("Note: %s.", display.Text(problem.Error()))
	}
	in.Problems = nil
}

// remarkOnEarlier says how to reach the history of a folder that was deleted, and made or cloned again.
func (in invocation) remarkOnEarlier() {
	for _, store := range in.Earlier() {
		in.remark("An earlier folder at %s has a history of its own. 'guardian trash restore ID' copies back what this lists:", showAbsolute(store.Source))
		fmt.Fprintf(in.command.ErrOrStderr(), "  guardian -C %s trash list\n", display.Text(caller.CommandLine(store.Store)))
		in.remark("This removes it for good:")
		fmt.Fprintf(in.command.ErrOrStderr(), "  %s\n", display.Text(removeStoreCommand(store.Store)))
	}
}

// showPath names a path of a workspace for the user.
func showPath(c *workspace.Client, path string, isDir bool) string {
	text := display.Text(c.Show(path))
	if isDir {
		text += "/"
	}
	return text
}

func showAbsolute(absolute string) string { return display.Text(workspace.Abbreviate(absolute)) }
