//go:build linux || darwin

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs/sandbox"
	"github.com/guardian-fs/guardian/guard/workspace"
)

func runGuarded(command *cobra.Command, options runOptions, args []string) error {
	if options.appArmorProfile {
		self, err := os.Executable()
		fmt.Fprint(command.OutOrStdout(), sandbox.AppArmorProfile(self))
		return err
	}
	outcome, err := sandbox.Run(sandbox.Request{
		Command: args, Write: options.write, BestEffort: options.bestEffort, Override: options.limits.apply, Warn: complain,
		MountArgs: slices.Concat([]string{"mount", "--as-daemon"}, options.limits.args(), []string{"--"}),
	})
	if cannotMount, ok := errors.AsType[*sandbox.CannotMount](err); ok {
		outcome = &sandbox.Outcome{}
		var held bool
		held, err = runWithCheckpoints(command, options, args, cannotMount.Error(), func() (err error) {
			outcome.Exit, err = sandbox.RunUnconfined(args)
			return err
		})
		if held {
			return exitStatus(cmp.Or(outcome.Exit.Repeat(), exitFailure))
		}
	}
	if err != nil {
		complain(err.Error())
		if failure, ok := errors.AsType[*sandbox.StartError](err); ok {
			return exitStatus(failure.Status)
		}
		return exitStatus(sandbox.StatusFailed)
	}
	for _, problem := range outcome.Problems {
		complain(problem.Error())
	}
	if !options.quiet && len(outcome.Sources) > 0 {
		printRunSummary(command.Context(), command.ErrOrStderr(), finishedRun{outcome.ID, outcome.Started, outcome.Sources})
		printAftermath(command.ErrOrStderr(), outcome)
	}
	return exitStatus(outcome.Exit.Repeat())
}

func printAftermath(w io.Writer, outcome *sandbox.Outcome) {
	if len(outcome.PutBack) > 0 {
		fmt.Fprintf(w, "  Put back %s of the agents' state, such as %s.\n", workspace.Count(len(outcome.PutBack), "lost file"), showAbsolute(outcome.PutBack[0]))
	}
	if outcome.Lingering {
		fmt.Fprintln(w, "  It left processes running, which stay guarded until they end.")
	}
}
