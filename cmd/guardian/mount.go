package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/config"
)

type mountOptions struct {
	source, point string
	foreground    bool
	allowOther    bool
	atLogin       bool
	// These are how a background mount and a login service call guardian.
	asDaemon, asService bool
	// projects are the source's folders with settings. A daemon is told them, to spare a second search.
	projects []string

	limits limitFlags
}

func newMountCommand() *cobra.Command {
	var options mountOptions
	command := &cobra.Command{
		Use:   "mount SOURCE [MOUNTPOINT]",
		Short: "Guard a folder by mounting it",
		Long: `Mount SOURCE at MOUNTPOINT, which is created if need be, and return once it is
serving. Without MOUNTPOINT the mount covers SOURCE itself, so no path changes
and every program that enters it afterwards is guarded.

In the mount, deleted and overwritten files go to the trash, protected and
secret paths refuse changes, and a bulk delete waits for 'guardian confirm'.

--at-login mounts now and at each login, with the same flags, through a systemd
user unit or a launchd agent. 'guardian unmount --at-login' removes that.`,
		Example: `  guardian mount ~/work ~/work-guarded
  guardian mount ~/work --max-files 500
  guardian mount ~/work --at-login`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) < 1 || len(args) > 2:
				return errors.New("mount takes the folder to guard, and may take a mount point after it")
			case options.atLogin && options.foreground:
				return errors.New("give --at-login or --foreground, not both")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			options.source, options.point = args[0], args[len(args)-1]
			return runMount(command, options)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&options.foreground, "foreground", false, "stay attached and log to the terminal; Ctrl-C unmounts")
	flags.BoolVar(&options.atLogin, "at-login", false, "also mount at each login")
	flags.BoolVar(&options.allowOther, "allow-other", false, "let other users in, as Docker's bind mounts need")
	options.limits = addLimitFlags(flags)
	flags.BoolVar(&options.asDaemon, "as-daemon", false, "")
	flags.BoolVar(&options.asService, "as-service", false, "")
	flags.StringArrayVar(&options.projects, "with-project", nil, "")
	for _, internal := range []string{"as-daemon", "as-service", "with-project"} {
		flags.Lookup(internal).Hidden = true
	}
	_ = command.RegisterFlagCompletionFunc("confirm-by",
		cobra.FixedCompletions([]string{string(config.Person), string(config.Anyone)}, cobra.ShellCompDirectiveNoFileComp))
	return command
}
