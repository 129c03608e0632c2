//go:build linux || darwin

package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/login"
	"github.com/guardian-fs/guardian/cmd/guardian/internal/setup"
	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/proc"
)

const serviceStartLimit = 20 * time.Second

func mountAtLogin(command *cobra.Command, options mountOptions) error {
	target, running := mountedAlready(options)
	var err error
	if !running {
		target, err = daemon.Prepare(options.source, options.point)
		if err != nil {
			return err
		}
	}
	settings, err := options.settings(target)
	if err != nil {
		return err
	}
	service, err := newLoginService(target, options.arguments(target, "--as-service"))
	if err != nil {
		return err
	}
	manager, out := login.Open(), command.OutOrStdout()
	if running {
		if err := manager.Install(service, nil); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s is mounted already, and keeps its present settings until you log out.\n", showAbsolute(target.Source))
	} else {
		announce := newAnnouncer(command, target, settings)
		var store string
		if err := manager.Install(service, func() (err error) { store, err = awaitMount(target); return err }); err != nil {
			return err
		}
		announce(store, manager.Log(service))
	}
	file, err := manager.File(service.Mount)
	fmt.Fprintf(out, "It is mounted at each login, by %s. 'guardian unmount --at-login' ends that.\n", showAbsolute(file))
	return err
}

func mountedAlready(options mountOptions) (target daemon.Target, running bool) {
	// Prepare reports a path that cannot be resolved.
	target.Source, _ = daemon.Resolve(options.source)
	target.Point, _ = daemon.Resolve(options.point)
	_, running = liveMount(target)
	return target, running
}

func liveMount(target daemon.Target) (control.Mount, bool) {
	mounts, _ := control.Mounts()
	for _, m := range mounts {
		if m.Live && m.Source == target.Source && m.Point == target.Point {
			return m, true
		}
	}
	return control.Mount{}, false
}

// awaitMount looks at the device too, since a daemon registers before it mounts.
func awaitMount(target daemon.Target) (store string, err error) {
	for start := time.Now(); time.Since(start) < serviceStartLimit; time.Sleep(20 * time.Millisecond) {
		var point, parent syscall.Stat_t
		if m, live := liveMount(target); live && syscall.Stat(target.Point, &point) == nil &&
			syscall.Stat(filepath.Dir(target.Point), &parent) == nil && point.Dev != parent.Dev {
			return m.Store, nil
		}
	}
	return "", fmt.Errorf("nothing was mounted within %v", serviceStartLimit)
}

func newLoginService(target daemon.Target, arguments []string) (login.Service, error) {
	program, err := setup.Program()
	if err != nil {
		return login.Service{}, err
	}
	logFile, err := daemon.LogPath(target.Source)
	if err != nil {
		return login.Service{}, err
	}
	// A service does not get the shell's environment, and these choose the settings and the store.
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == proc.RunVariable ||
			!strings.HasPrefix(name, "GUARDIAN_") && !slices.Contains([]string{"HOME", "PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME"}, name)
	})
	return login.Service{Mount: login.Mount(target), Command: append([]string{program}, arguments...), Env: environment, LogFile: logFile},
		os.MkdirAll(filepath.Dir(logFile), 0o700)
}

// tellServiceManager is how a mount that systemd or launchd has started says that it serves.
func tellServiceManager(string) {
	if err := login.Ready(); err != nil {
		log.Printf("tell systemd that the mount is serving: %v", err)
	}
}

// unmountAtLogin removes the service first, so that a busy mount does not keep it.
func unmountAtLogin(command *cobra.Command, path string, force bool) error {
	manager := login.Open()
	var services []control.Mount
	for _, m := range manager.List() {
		services = append(services, control.Mount{Source: m.Source, Point: m.Point})
	}
	if len(services) == 0 {
		return errors.New("nothing is mounted at login: 'guardian unmount' without --at-login ends a running mount")
	}
	chosen, err := chooseAmong(services, path, "mounted at login")
	if err != nil {
		return err
	}
	target := daemon.Target{Source: chosen.Source, Point: chosen.Point}
	if err := manager.Remove(login.Mount(target)); err != nil {
		return err
	}
	fmt.Fprintf(command.OutOrStdout(), "%s is no longer mounted at login.\n", showAbsolute(target.Source))
	if m, live := liveMount(target); live {
		return unmount(command, m, force)
	}
	return nil
}
