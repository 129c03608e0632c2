// Command guardian is a safety net for AI coding agents.
//
// Each command has a file of its name, which turns flags into a call of package
// workspace, guard or screen, and the result into text or JSON. What they share is
// in invocation.go (the selected workspaces), flags.go, page.go (text for people)
// and json.go. The commands that guardian starts itself are in helpers.go.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/known"
)

// Exit statuses that all commands share.
const (
	exitFailure = 1
	exitUsage   = 2
)

// exitStatus ends a command that has already said all it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() { os.Exit(execute(os.Args[1:])) }

func execute(args []string) int {
	root := newRootCommand()
	root.SetArgs(args)
	if len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd) {
		completeNoFiles(root)
	}
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		err := refuseEmpty(command, args)
		parsed = err == nil
		return err
	}

	command, err := root.ExecuteC()
	switch status, hasStatus := errors.AsType[exitStatus](err); {
	case err == nil:
		return 0
	case hasStatus:
		return int(status)
	case !parsed:
		complain(explainUsage(command, err) + "\nSee '" + command.CommandPath() + " --help'.")
		return exitUsage
	default:
		complain(err.Error())
		return exitFailure
	}
}

func complain(text string) { fmt.Fprintf(os.Stderr, "guardian: %s\n", display.Lines(known.Mask(text))) }

// refuseEmpty keeps an unset variable from meaning the current folder, the latest operation or every workspace.
func refuseEmpty(command *cobra.Command, args []string) (err error) {
	switch command.Name() {
	case "hook", cobra.ShellCompRequestCmd:
		return nil
	case "check", "run", "rm": // Their arguments are another command's words, or as rm takes them.
	default:
		if slices.Contains(args, "") {
			return errors.New("an argument is empty: give it a value, or leave it out")
		}
	}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.String() == "" {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "guardian",
		Short:         "A safety net for AI coding agents",
		Long:          overview,
		Example:       firstSteps,
		Version:       describeVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringP("workspace", "C", "", "use the workspace with this source or mount `DIR`")
	_ = root.MarkPersistentFlagDirname("workspace")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Guard:", newMountCommand(), newUnmountCommand(), newSetupCommand(), newRunCommand(), newCheckpointCommand(), newDoctorCommand())
	group("See what happened:", newWatchCommand(), newStatusCommand(), newLogCommand(), newDiffCommand(), newWhyCommand())
	group("Answer:", newConfirmCommand(), newDenyCommand(), newAllowCommand())
	group("Take back:", newUndoCommand(), newTrashCommand(), newRestoreCommand())
	group("Tools:", newRmCommand(), newCheckCommand(), newKeysCommand(), newSweepCommand(), newLeaksCommand())
	group("For agents:", newHookCommand(), newMCPCommand())
	for _, h := range helpers {
		root.AddCommand(h.command())
	}
	addHelp(root)
	return root
}

// workspaceFlag returns the value of -C, or "" when it was not given.
func workspaceFlag(command *cobra.Command) string {
	return command.Flag("workspace").Value.String()
}
