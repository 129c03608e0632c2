//go:build linux || darwin

// Package daemon runs one guarded mount: it checks the request, joins the
// filesystem to its workspace and control socket, and takes it all down again.
//
// Prepare checks a Target, Run serves it, and Start does so in the background. StartConfined
// and RunConfined are their like for a mount that only a run's processes see. FindBypasses
// looks for the ways from a mount back to its source.
package daemon

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/fusefs"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// Options describe one mount.
type Options struct {
	Target
	Settings   *config.Settings
	AllowOther bool
	// LogTo receives the daemon's log.
	LogTo io.Writer
	// Version, LoadSettings and Projects are as in a [workspace.Mount].
	Version      string
	LoadSettings workspace.SettingsLoader
	Projects     []string
	// Ready is called with the store's folder once the mount is serving.
	Ready func(store string)
}

// Run serves the mount until it is unmounted or the process is told to end.
// It changes the process's umask and current folder.
func Run(options Options) error {
	d, err := newDaemon(options)
	if err != nil {
		return err
	}
	claim, err := claimSource(options.Source)
	if err != nil {
		return err
	}
	defer claim.Close()
	removePoint, err := options.makePoint()
	if err != nil {
		return err
	}
	registration := workspace.Mount{Version: options.Version, LoadSettings: options.LoadSettings, Projects: options.Projects, Unmount: d.unmount}
	if err := d.start(registration, d.mount); err != nil {
		removePoint()
		return err
	}
	options.Ready(d.workspace.Store().Dir())

	select {
	case <-d.server.Unmounted():
	case <-d.forced:
	case received := <-d.signals:
		d.log.Printf("unmounting on %v", received)
		err = d.unmount(true)
	}
	return errors.Join(err, d.stop())
}

type daemon struct {
	Options
	log       *log.Logger
	echoPoint string // as in [fusefs.Options]
	workspace *workspace.Workspace
	control   *workspace.Server
	server    *fusefs.Server
	// signals has those that ask the daemon to end.
	signals chan os.Signal
	forced  chan struct{}
}

// newDaemon also leaves the starter's folder.
func newDaemon(options Options) (*daemon, error) {
	d := &daemon{Options: options, log: log.New(options.LogTo, "", log.LstdFlags), signals: make(chan os.Signal, 1), forced: make(chan struct{}, 1)}
	signal.Notify(d.signals, unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	signal.Ignore(unix.SIGPIPE)
	return d, os.Chdir("/")
}

// start has mount serve the filesystem, and register it with d.control.
func (d *daemon) start(registration workspace.Mount, mount func(*fusefs.FS) (*fusefs.Server, error)) (err error) {
	d.workspace, err = workspace.Open(d.Source, d.Settings)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.workspace.Close())
		}
	}()
	filesystem, err := fusefs.New(fusefs.Options{
		Source: d.Source, Point: d.Point, Gate: d.workspace.Gate(), Store: d.workspace.Store(), AllowOther: d.AllowOther, Log: d.log,
		EchoPoint: d.echoPoint, Confined: registration.Run != "", SoleWay: registration.Run == "" && d.isSoleWay(),
	})
	if err != nil {
		return err
	}
	mounted := make(chan struct{})
	defer close(mounted)
	registration.Point, registration.Log, registration.Notify = d.Point, d.log, notify.Later
	registration.Refresh = func(paths []string) {
		if <-mounted; d.server != nil {
			filesystem.Refresh(paths)
		}
	}
	d.control, err = d.workspace.Serve(registration)
	if err != nil {
		return err
	}
	unix.Umask(0)
	tuneCollector()
	d.server, err = mount(filesystem)
	if err != nil {
		return errors.Join(err, d.control.Close())
	}
	d.log.Printf("guarding %s at %s", display.Text(d.Source), display.Text(d.Point))
	return nil
}

func (d *daemon) unmount(force bool) error {
	point := d.currentPoint()
	if !force && isBorrowed(d.Source) {
		return fmt.Errorf("%s is in use by 'guardian run': end that command first, or add --force", shown(point))
	}
	// A request that has just been answered can keep the mount busy for a moment.
	err := fusefs.Unmount(point, false)
	for tries := 0; errors.Is(err, unix.EBUSY) && !force && tries < 5; tries++ {
		time.Sleep(40 * time.Millisecond)
		err = fusefs.Unmount(point, false)
	}
	if errors.Is(err, unix.EBUSY) {
		if !force {
			return fmt.Errorf("%s is in use: leave it in your shells and close the programs that use it, or add --force", shown(point))
		}
		err = fusefs.Unmount(point, true)
	}
	if err == nil {
		select {
		case d.forced <- struct{}{}:
		default:
		}
	}
	return err
}

// currentPoint allows for a folder above the mount point having been renamed.
func (d *daemon) currentPoint() string {
	mounts, _ := control.Daemons()
	for _, m := range mounts {
		if m.Live && m.PID == os.Getpid() {
			return m.Point
		}
	}
	return d.Point
}

func (d *daemon) stop() error {
	d.server.Stop()
	err := errors.Join(d.control.Close(), d.workspace.Close())
	d.log.Printf("unmounted %s", display.Text(d.Point))
	return err
}

// Unmount ends the registered mount m. It returns once the daemon has closed
// its store and exited, or has cleared what a dead one left.
func Unmount(m control.Mount, force bool) error {
	if !m.Live {
		return clearStale(m)
	}
	process, lookupErr := proc.Lookup(m.PID)
	if err := m.Unmount(force); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); lookupErr == nil && process.Alive(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%s is unmounted, but its daemon (process %d) is still writing to the trash: wait for it", shown(m.Point), m.PID)
		}
	}
	return nil
}
