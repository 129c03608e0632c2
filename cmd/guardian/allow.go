package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const defaultAllowance = 10 * time.Minute

func newAllowCommand() *cobra.Command {
	duration, revoke := defaultAllowance, false
	command := &cobra.Command{
		Use:   "allow PATH",
		Short: "Lift a path's protection for a while",
		Long: `Allow lets every program read and change a protected or secret path for a while.
For a folder it covers all that is in it. What is overwritten or deleted meanwhile
is kept in the trash as usual.

Only a person at a terminal can allow, unless the mount was started with
--confirm-by anyone.`,
		Example: `  guardian allow .env
  guardian allow certs --for 1h
  guardian allow .env --revoke`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if revoke {
				duration = 0
			}
			outcome, err := allow(command.Context(), workspaceFlag(command), args[0], duration)
			if err == nil {
				fmt.Fprintln(command.OutOrStdout(), outcome)
			}
			return err
		},
	}
	command.Flags().Var(config.DurationFlag(&duration), "for", "how long")
	command.Flags().BoolVar(&revoke, "revoke", false, "end the allowance now")
	command.MarkFlagsMutuallyExclusive("for", "revoke")
	return command
}

// allow lifts a path's protection, or with a duration of 0 brings it back, and says so. dir is as for -C.
func allow(ctx context.Context, dir, userPath string, duration time.Duration) (string, error) {
	allowance, name, err := askAboutPath(ctx, dir, userPath, guard.AllowRequest, func(t guard.Target) guard.AllowArgs {
		return guard.AllowArgs{Target: t, For: duration}
	})
	switch {
	case err != nil:
		return "", err
	case duration == 0:
		return name + " is protected again.", nil
	}
	return fmt.Sprintf("%s is unprotected for %s, until %s.", name, config.FormatDuration(duration), clockTime(allowance.Until)), nil
}

// askAboutPath makes a request of the gate of the workspace that holds the
// user's path. It also returns the path's name for display.
func askAboutPath[In, Out any](ctx context.Context, dir, userPath string, request control.Request[In, Out], in func(guard.Target) In) (out Out, name string, err error) {
	client, path, err := workspace.ForPath(dir, userPath)
	if err != nil {
		return out, "", err
	}
	defer client.Close() //nolint:errcheck // nothing in the workspace has changed
	endpoint, err := client.Endpoint()
	if err != nil {
		return out, "", err
	}
	target := guard.Target{Path: path}
	if project, err := workspace.Find(dir); err == nil {
		target.Project = project.Source
	}
	out, err = request.Call(ctx, endpoint, in(target))
	return out, display.Text(client.Show(path)), err
}

func printAllowances(out io.Writer, allowed []consent.Allowance) {
	if len(allowed) > 0 {
		fmt.Fprintln(out, "\nUnprotected for now:")
	}
	for _, a := range allowed {
		fmt.Fprintf(out, "  %s, until %s\n", showAbsolute(a.Path), clockTime(a.Until))
	}
}
