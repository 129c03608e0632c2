//go:build linux || darwin

package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// bypassSearchTime bounds the search for ways back to the source.
const bypassSearchTime = 15 * time.Millisecond

func runMount(command *cobra.Command, options mountOptions) error {
	switch {
	case options.asDaemon:
		return daemon.Report(options.serveAsDaemon)
	case options.atLogin:
		return mountAtLogin(command, options)
	}
	target, err := daemon.Prepare(options.source, options.point)
	if err != nil {
		return err
	}
	settings, err := options.settings(target)
	if err != nil {
		return err
	}
	if options.asService {
		return options.serve(target, settings, daemon.BoundedLog{File: os.Stderr}, tellServiceManager)
	}
	announce := newAnnouncer(command, target, settings)
	if options.foreground {
		return options.serve(target, settings, os.Stderr, func(store string) { announce(store, "this terminal") })
	}
	role := []string{"--as-daemon"}
	for _, project := range options.projects {
		role = append(role, "--with-project="+project)
	}
	variables := slices.DeleteFunc(os.Environ(), func(entry string) bool { return !config.IsVariable(entry) })
	mount := control.Remembered{Source: target.Source, Point: target.Point, Args: options.arguments(target), Variables: variables}
	var store string
	err = mount.Remember(func() (err error) {
		store, err = daemon.Start(target.Source, options.arguments(target, role...))
		return err
	})
	if err != nil {
		return err
	}
	logPath, err := daemon.LogPath(target.Source)
	announce(store, logPath)
	return err
}

// newAnnouncer returns what to call once the mount is serving, and looks for ways around it meanwhile.
func newAnnouncer(command *cobra.Command, target daemon.Target, settings *config.Settings) func(store, logName string) {
	start := time.Now()
	var warnings strings.Builder
	warnOfPartialRepository(&warnings, target.Source) // before a mount in place covers the source
	var search sync.WaitGroup
	search.Go(func() {
		for _, ignored := range settings.Ignored {
			fmt.Fprintf(&warnings, "warning: %s\n", display.Text(ignored))
		}
		if target.InPlace() {
			warnOfOccupants(&warnings, occupants(target.Source, anyProcess))
		} else {
			warnOfBypasses(&warnings, target)
		}
	})
	return func(store, logName string) {
		describeMount(command.OutOrStdout(), target, settings, store, logName)
		reportRecovered(command.ErrOrStderr(), target.Source, start)
		search.Wait()
		fmt.Fprint(command.ErrOrStderr(), warnings.String())
	}
}

// arguments repeats this command for the process that will serve, which role names.
func (o *mountOptions) arguments(target daemon.Target, role ...string) []string {
	args := slices.Concat([]string{"mount"}, role, o.limits.args())
	if o.allowOther {
		args = append(args, "--allow-other")
	}
	return append(args, "--", target.Source, target.Point)
}

// serveAsDaemon is given a target that its starter has prepared.
func (o *mountOptions) serveAsDaemon(ready func(store string)) error {
	target := daemon.Target{Source: o.source, Point: o.point}
	settings, err := o.settings(target)
	if err != nil {
		return err
	}
	return o.serve(target, settings, daemon.BoundedLog{File: os.Stderr}, ready)
}

func (o *mountOptions) settings(target daemon.Target) (*config.Settings, error) {
	if !o.asDaemon {
		o.projects = paths.ConfiguredProjects(target.Source)
	}
	return o.load(nil, target, o.projects)
}

func (o *mountOptions) load(files config.Files, target daemon.Target, projects []string) (*config.Settings, error) {
	settings, err := files.Load(target.Source)
	if err == nil {
		err = paths.AdoptProjects(files, settings, target.Source, projects)
	}
	if err != nil {
		return nil, err
	}
	o.limits.apply(settings)
	paths.AdoptMountPoint(settings, target.Source, target.Point)
	return settings, nil
}

func (o *mountOptions) serve(target daemon.Target, settings *config.Settings, logTo io.Writer, ready func(store string)) error {
	if err := startFolderHelper(); err != nil {
		return err
	}
	reload := func(files config.Files, projects []string) (*config.Settings, error) {
		return o.load(files, target, projects)
	}
	return daemon.Run(daemon.Options{
		Target: target, Settings: settings, AllowOther: o.allowOther, Version: versionNumber(), LoadSettings: reload, Projects: o.projects,
		LogTo: logTo, Ready: ready,
	})
}

func describeMount(w io.Writer, target daemon.Target, settings *config.Settings, store, logName string) {
	if target.InPlace() {
		fmt.Fprintf(w, "Guarding %s in place.\n", showAbsolute(target.Source))
	} else {
		fmt.Fprintf(w, "Guarding %s at %s. Point your agents there.\n", showAbsolute(target.Source), showAbsolute(target.Point))
	}
	fmt.Fprintf(w, "  Deleted and overwritten files are kept in %s ('guardian trash list').\n", showAbsolute(store))
	fmt.Fprintln(w, "  Protected and secret files, such as .env, refuse changes ('guardian why').")
	fmt.Fprintf(w, "  A delete of over %d files or %s waits %s for 'guardian confirm'.\n",
		settings.MaxFiles, workspace.Size(settings.MaxBytes), config.FormatDuration(settings.HoldTimeout))
	desktop := ""
	if settings.DesktopNotifications {
		desktop = "on the desktop, "
	}
	fmt.Fprintf(w, "  Holds appear %sin 'guardian watch' and 'guardian status', and in %s.\n", desktop, showAbsolute(logName))
}

// reportRecovered tells what the new daemon did about the holds that a dead one left.
func reportRecovered(w io.Writer, source string, since time.Time) {
	for _, n := range notice.Recent(source, "", listedLines) {
		if n.Kind == notice.Abandoned && n.Time.After(since) {
			fmt.Fprintf(w, "guardian: %s\n", n)
		}
	}
}

func warnOfPartialRepository(w io.Writer, source string) {
	if repository := daemon.RepositoryBeyond(source); repository != "" {
		fmt.Fprintf(w, "warning: this folder is only part of the repository at %s. In the mount git may not find it, and what git changes\n", showAbsolute(repository))
		fmt.Fprintln(w, "  outside is neither kept nor undone. Unmount, and mount a folder that holds the whole repository.")
	}
}

func warnOfBypasses(w io.Writer, target daemon.Target) {
	const mostShown = 5
	bypasses := daemon.FindBypasses(target.Source, bypassSearchTime)
	for _, bypass := range bypasses[:min(len(bypasses), mostShown)] {
		fmt.Fprintf(w, "warning: the %s %s leads around the mount, to unguarded files.\n", bypass.Kind, display.Text(bypass.Path))
	}
	if len(bypasses) > mostShown {
		fmt.Fprintf(w, "warning: so do %d more.\n", len(bypasses)-mostShown)
	}
	if len(bypasses) > 0 {
		fmt.Fprintf(w, "  Make them again from inside the mount, or mount in place: guardian mount %s\n", showAbsolute(target.Source))
	}
}
