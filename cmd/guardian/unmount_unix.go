//go:build linux || darwin

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/login"
	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/guard/control"
)

func runUnmount(command *cobra.Command, path string, force bool) error {
	m, err := chooseMount(path)
	if err != nil {
		return err
	}
	if err := unmount(command, m, force); err != nil {
		return err
	}
	if login.Open().Starts(m.Source) {
		fmt.Fprintln(command.OutOrStdout(), "It is mounted again at your next login, unless you run 'guardian unmount --at-login'.")
	}
	return nil
}

func unmount(command *cobra.Command, m control.Mount, force bool) error {
	// This process must not be what keeps the mount busy.
	if err := os.Chdir("/"); err != nil {
		return err
	}
	if err := daemon.Unmount(m, force); err != nil {
		if names := occupants(m.Point, anyProcess); names != "" {
			return fmt.Errorf("%w\nIn it now: %s", err, names)
		}
		return err
	}
	control.Forget(cmp.Or(m.MountedAs, m.Point))
	fmt.Fprintf(command.OutOrStdout(), "Unmounted %s. Its trash is kept.\n", showAbsolute(m.Point))
	return nil
}

func chooseMount(path string) (control.Mount, error) {
	mounts, err := control.Mounts()
	if err != nil {
		return control.Mount{}, err
	}
	// One that a restart has ended is only forgotten. It is not what a bare unmount means while another runs.
	for _, lapsed := range control.Lapsed() {
		isRegistered := slices.ContainsFunc(mounts, func(m control.Mount) bool { return m.MountedAs == lapsed.Source })
		isMeant := path != "" || !slices.ContainsFunc(mounts, func(m control.Mount) bool { return m.Live })
		if !isRegistered && isMeant {
			mounts = append(mounts, control.Mount{Source: lapsed.Source, MountedAs: lapsed.Source, Point: lapsed.Point})
		}
	}
	m, err := chooseAmong(mounts, path, "mounted")
	if err == nil {
		return m, nil
	}
	if resolved, unresolved := daemon.Resolve(path); unresolved == nil && daemon.Disconnected(resolved) {
		return control.Mount{Point: resolved}, nil
	}
	if len(mounts) == 0 {
		err = errors.New("nothing is mounted: 'guardian mount SOURCE' starts a mount")
	}
	return control.Mount{}, err
}

// chooseAmong returns the mount around path; without a path, around the current folder, or else the only one.
func chooseAmong(mounts []control.Mount, path, state string) (control.Mount, error) {
	resolved, err := daemon.Resolve(cmp.Or(path, "."))
	if err != nil {
		return control.Mount{}, err
	}
	if m, found := control.Around(mounts, resolved); found {
		return m, nil
	}
	points := strings.Join(mapped(mounts, func(m control.Mount) string { return showAbsolute(m.Point) }), ", ")
	switch {
	case path != "":
		return control.Mount{}, fmt.Errorf("%s is not %s: name one of %s", showAbsolute(resolved), state, points)
	case len(mounts) != 1:
		return control.Mount{}, fmt.Errorf("there are several mounts: name one of %s", points)
	}
	return mounts[0], nil
}
