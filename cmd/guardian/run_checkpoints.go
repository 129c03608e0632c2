package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const withoutMount = "Only checkpoints can guard the project: what the command changes there can be undone afterwards, " +
	"but nothing is refused while it runs, and nothing else is guarded."

// runWithCheckpoints is `guardian run` where nothing can be mounted. start runs the command to its end,
// and fails only if it could not begin. held means that the command's deletes were put back.
func runWithCheckpoints(command *cobra.Command, options runOptions, args []string, cause string, start func() error) (held bool, err error) {
	if !options.bestEffort {
		return false, fmt.Errorf("%s. %s\nAdd --best-effort to go on with that", cause, withoutMount)
	}
	complain(cause + ". " + withoutMount)
	mark := cmp.Or(os.Getenv(proc.RunVariable), rand.Text())
	settings, err := exportRunSettings(options, mark)
	if err != nil {
		return false, err
	}
	line := caller.CommandLine(args...)
	info := workspace.InfoOf(line)
	info.Run = sessions.IDOfRun(mark)
	call := sessions.NewRun(info)
	sources, err := beginRun(command.Context(), &call, line, options.write)
	defer call.End()
	if err == nil {
		err = start()
	}
	if err != nil {
		return false, err
	}
	outcome, err := checkpoint.End(context.WithoutCancel(command.Context()), call, func() consent.Stop {
		return consent.Stop{Call: consent.Call{Command: line, Dir: call.Dir, Workspace: sources[0]}, Origin: consent.Run, ConfirmBy: settings.ConfirmBy}
	})
	if err != nil {
		complain("what the command changed is not recorded yet; 'guardian checkpoint' tries again: " + err.Error())
	}
	for _, n := range outcome.News {
		held = held || n.Kind == notice.Held
		complain(n.String())
	}
	if !options.quiet {
		printRunSummary(command.Context(), command.ErrOrStderr(), finishedRun{call.Run, call.Time.Add(-time.Second), sources})
	}
	return held, nil
}

// exportRunSettings puts the run's mark and limits in the environment, where the hooks inside it find them too.
func exportRunSettings(options runOptions, mark string) (*config.Settings, error) {
	settings, err := config.Load("")
	options.limits.apply(settings)
	return settings, errors.Join(err, os.Setenv(proc.RunVariable, mark),
		os.Setenv("GUARDIAN_MAX_FILES", strconv.Itoa(settings.MaxFiles)), os.Setenv("GUARDIAN_MAX_BYTES", strconv.FormatInt(settings.MaxBytes, 10)))
}

// beginRun takes the checkpoints before a run, of the project and of each further folder, and returns their workspaces.
func beginRun(ctx context.Context, call *sessions.Call, line string, folders []string) (sources []string, err error) {
	judge, _ := screen.New(call.Dir) // The command is not judged, only read for the deletes that it asks for.
	changes := judge.WithCheckpoints(func(string) bool { return true }).Check(screen.Request{Command: line}).Changes
	changes.Folders = nil
	for _, folder := range append([]string{call.Dir}, folders...) {
		folder, err := filepath.Abs(config.ExpandHome(folder))
		if err != nil {
			return nil, err
		}
		source, err := checkpoint.Require(ctx, folder)
		if err != nil {
			return nil, err
		}
		sources, changes.Folders = append(sources, source), append(changes.Folders, source)
	}
	return sources, checkpoint.NewPlan(call.Dir).Begin(ctx, call, changes)
}
