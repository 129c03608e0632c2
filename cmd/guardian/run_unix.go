//go:build linux || darwin

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs/sandbox"
	"github.com/guardian-fs/guardian/guard/display"
)

// The helpers of a run, which are not commands for people.
const (
	runEnterName  = "run-enter"
	runDaemonName = "run-daemon"
)

func runGuarded(command *cobra.Command, options runOptions, args []string) error {
	if options.appArmorProfile {
		self, err := os.Executable()
		fmt.Fprint(command.OutOrStdout(), sandbox.AppArmorProfile(self))
		return err
	}
	say := func(text string) { fmt.Fprintf(command.ErrOrStderr(), "guardian: %s\n", display.Lines(text)) }
	outcome, err := sandbox.Run(sandbox.Request{
		Command: args, Write: options.write, BestEffort: options.bestEffort, Override: options.limits.apply, Warn: say,
		Helper:     runEnterHelper,
		DaemonArgs: []string{runDaemonName},
		MountArgs:  slices.Concat([]string{"mount", "--as-daemon"}, options.limits.args(), []string{"--"}),
	})
	if err != nil {
		say(err.Error())
		if failure, ok := errors.AsType[*sandbox.StartError](err); ok {
			return exitStatus(failure.Status)
		}
		return exitStatus(sandbox.StatusFailed)
	}
	for _, problem := range outcome.Problems {
		say(problem.Error())
	}
	if !options.quiet && len(outcome.Sources) > 0 {
		printRunSummary(command.Context(), command.ErrOrStderr(), outcome)
	}
	return exitStatus(outcome.Exit.Repeat())
}

func runEnterHelper(args ...string) *exec.Cmd {
	helper := exec.Command("/proc/self/exe", append([]string{runEnterName}, args...)...)
	helper.Args[0] = "guardian"
	return helper
}
