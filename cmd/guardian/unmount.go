package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/guard/control"
)

func newUnmountCommand() *cobra.Command {
	var force, atLogin bool
	command := &cobra.Command{
		Use:     "unmount [PATH]",
		Aliases: []string{"umount"},
		Short:   "Stop guarding a folder",
		Long: `Unmount the mount whose source or mount point holds PATH. Without PATH it is
the one around the current folder, or else your only mount. The trash stays,
and 'guardian trash', 'log' and 'undo' keep working.`,
		Example: "  guardian unmount ~/work-guarded\n  guardian unmount ~/work --at-login",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (points []string, _ cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			mounts, _ := control.Mounts()
			for _, m := range mounts {
				points = append(points, m.Point)
			}
			return points, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			path := cmp.Or(append(args, workspaceFlag(command))...)
			if atLogin {
				return unmountAtLogin(command, path, force)
			}
			return runUnmount(command, path, force)
		},
	}
	command.Flags().BoolVar(&force, "force", false, "unmount even if programs use it; their next access fails")
	command.Flags().BoolVar(&atLogin, "at-login", false, "also stop mounting it at each login")
	return command
}
