package main

import (
	"errors"

	"github.com/spf13/cobra"
)

type runOptions struct {
	write           []string
	bestEffort      bool
	quiet           bool
	appArmorProfile bool
	limits          limitFlags
}

func newRunCommand() *cobra.Command {
	var options runOptions
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command with the whole home folder guarded",
		Long: `Run COMMAND in a private view of the system, in which the home folder and the
current project are guarded in place. Paths stay the same. What it deletes or
overwrites there is kept, and a bulk delete waits for 'guardian confirm' from
another terminal.

Credentials are secret; start-up files and hook settings are protected. Package
caches and temporary folders pass through, the rest of the system is read-only,
and signals reach only the command's own processes. The network is untouched.

Where nothing can be mounted, --best-effort takes a checkpoint of the project
before and after the command instead.

The exit status is the command's. It is 125 if the run cannot be set up, 126 if
COMMAND cannot be started and 127 if it is not found.`,
		Example: `  guardian run -- claude
  guardian run --write /srv/data -- codex
  guardian undo      # afterwards, from outside`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 && !options.appArmorProfile {
				return errors.New("give the command to run, as in 'guardian run -- claude'")
			}
			if workspaceFlag(command) != "" {
				return errors.New("run takes no -C: change to the project's folder, or add a folder with --write")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error { return runGuarded(command, options, args) },
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.StringArrayVar(&options.write, "write", nil, "also guard this `PATH`, which would be read-only; may be repeated")
	flags.BoolVar(&options.bestEffort, "best-effort", false, "go on where the system cannot enforce everything, and say what")
	flags.BoolVarP(&options.quiet, "quiet", "q", false, "print no summary")
	flags.BoolVar(&options.appArmorProfile, "apparmor-profile", false, "print the AppArmor profile that Ubuntu needs for this binary, and exit")
	options.limits = addLimitFlags(flags)
	_ = command.MarkFlagDirname("write") // The flag exists.
	return command
}
