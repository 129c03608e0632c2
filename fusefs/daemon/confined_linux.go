package daemon

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/fusefs"
	"github.com/guardian-fs/guardian/guard"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// A run's daemon serves a mount that only the run's processes see. It inherits
// a socket to the run's supervisor, and one on which the device arrives.
const (
	supervisorDescriptor = reportDescriptor + 1 + iota
	deviceDescriptor
)

// lastProcessWait is how long a command's children get to follow it out.
const lastProcessWait = 250 * time.Millisecond

// Job is what a run's daemon is to do.
type Job struct {
	Source, Run string
	Settings    *config.Settings
	// Command is the pid of a process that sees the mount.
	Command int
	// Borrowed are the sources of the ordinary mounts that the run uses.
	Borrowed []string
}

// Confined is the supervisor's hold on a run's daemon.
type Confined struct {
	source string
	link   *os.File
}

// ConfinedCommand is the hidden command that calls RunConfined.
const ConfinedCommand = "run-daemon"

// StartConfined starts a run's daemon, and returns once it waits for MountConfined at the other end of devices.
func StartConfined(job Job, devices *os.File) (*Confined, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "daemon"), os.NewFile(uintptr(pair[1]), "supervisor")
	defer theirs.Close()
	go func() { _ = gob.NewEncoder(ours).Encode(job) }() // A daemon that gets no job says so.
	if _, err := Start(job.Source, []string{ConfinedCommand}, theirs, devices); err != nil {
		ours.Close()
		return nil, err
	}
	return &Confined{job.Source, ours}, nil
}

// Finish tells the daemon that the command has ended. inUse means that processes remain in the run,
// and the daemon ends after the last. Otherwise it returns when the daemon has closed its store.
func (c *Confined) Finish() (inUse bool, err error) {
	defer c.link.Close()
	_ = unix.Shutdown(int(c.link.Fd()), unix.SHUT_WR) // It may have reported and gone already.
	if gob.NewDecoder(c.link).Decode(&inUse) != nil {
		logPath, _ := LogPath(c.source)
		return false, fmt.Errorf("the daemon of %s ended before the command, which then could not use that folder: see %s", shown(c.source), shown(logPath))
	}
	return inUse, nil
}

// MountConfined mounts the open FUSE device at point, and sends it to the daemon
// at the other end of socket. It closes both descriptors.
func MountConfined(point string, device, socket int) error {
	defer unix.Close(socket)
	options := append(new(fusefs.FS).MountOptions(),
		fmt.Sprintf("fd=%d,rootmode=%o,user_id=%d,group_id=%d", device, unix.S_IFDIR, os.Getuid(), os.Getgid()))
	err := unix.Mount(point, point, "fuse.guardian", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOATIME, strings.Join(options, ","))
	if err == nil {
		err = unix.Sendmsg(socket, []byte{0}, unix.UnixRights(device), nil, unix.MSG_NOSIGNAL)
	}
	// With the device open here, a dead daemon would leave the next call waiting.
	unix.Close(device)
	if err != nil {
		return err
	}
	// Until it has asked, the kernel takes the root for an unknown user's, and refuses changes in it.
	return unix.Stat(point, &unix.Stat_t{})
}

// RunConfined is the daemon that StartConfined starts.
func RunConfined() error {
	unix.CloseOnExec(supervisorDescriptor)
	unix.CloseOnExec(deviceDescriptor)
	return Report(runJob)
}

func runJob(ready func(store string)) error {
	d, err := newDaemon(Options{LogTo: BoundedLog{os.Stderr}, Ready: ready})
	if err != nil {
		return err
	}
	supervisor := os.NewFile(supervisorDescriptor, "supervisor")
	var job Job
	if err := gob.NewDecoder(supervisor).Decode(&job); err != nil {
		return fmt.Errorf("read the run's settings: %w", err)
	}
	for _, source := range job.Borrowed {
		loan, err := borrow(source)
		if err != nil {
			return err
		}
		defer loan.Close()
	}
	d.Target, d.Settings = Target{job.Source, job.Source}, job.Settings
	d.echoPoint = "/proc/" + strconv.Itoa(job.Command) + "/root" + job.Source
	if err := d.start(workspace.Mount{Mount: guard.Mount{InRun: sessions.IDOfRun(job.Run)}, Run: job.Run, Unmount: refuseUnmount}, d.receive); err != nil {
		reportUse(supervisor, false)
		return err
	}
	return d.serveRun(supervisor)
}

// borrow marks the mount of source as in use until the file is closed. The
// kernel does not count a use from another mount namespace.
func borrow(source string) (*os.File, error) {
	file, err := openLock(source, "borrowed")
	if err != nil {
		return nil, err
	}
	return file, unix.Flock(int(file.Fd()), unix.LOCK_SH)
}

func refuseUnmount(bool) error {
	return errors.New("this mount belongs to 'guardian run', and ends with its command")
}

func (d *daemon) receive(filesystem *fusefs.FS) (*fusefs.Server, error) {
	defer unix.Close(deviceDescriptor)
	// Only the run's command relies on this entry, and it starts as soon as the mount answers.
	if err := d.control.Register(); err != nil {
		return nil, err
	}
	d.Ready(d.workspace.Store().Dir())
	device, err := fusefs.ReceiveDevice(deviceDescriptor)
	if err != nil {
		return nil, fmt.Errorf("the run did not start: %w", err)
	}
	return fusefs.Serve(filesystem, device)
}

// serveRun returns when the run's last process has gone, which unmounts.
func (d *daemon) serveRun(supervisor *os.File) error {
	outlasted := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, supervisor)
		time.Sleep(lastProcessWait)
		close(outlasted)
	}()
	for reported := false; ; {
		select {
		case <-outlasted:
			outlasted, reported = nil, true
			reportUse(supervisor, true)
		case <-d.server.Unmounted():
			err := d.stop()
			if !reported {
				reportUse(supervisor, false)
			}
			return err
		case received := <-d.signals:
			d.log.Printf("leaving the run on %v", received)
			return d.stop()
		}
	}
}

// reportUse answers Finish. The supervisor may have been killed.
func reportUse(supervisor *os.File, inUse bool) { _ = gob.NewEncoder(supervisor).Encode(inUse) }
