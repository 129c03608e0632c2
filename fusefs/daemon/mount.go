//go:build linux || darwin

package daemon

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/fusefs"
	"github.com/guardian-fs/guardian/guard/proc"
)

// mountLimit is how long the system may take to mount. It usually needs a few milliseconds.
const mountLimit = 15 * time.Second

// meanwhile follows each reason why a folder cannot be mounted.
const meanwhile = "Meanwhile the agents' hooks guard the folder with checkpoints ('guardian setup')"

// mount registers the filesystem only once it serves, since the hook keeps nothing below a registered mount.
func (d *daemon) mount(filesystem *fusefs.FS) (*fusefs.Server, error) {
	server, err := d.mountInTime(filesystem)
	if err != nil {
		return nil, fmt.Errorf("cannot mount at %s: %w. %s", shown(d.Point), err, meanwhile)
	}
	if err := d.control.Register(); err != nil {
		return nil, errors.Join(err, fusefs.Unmount(d.Point, true))
	}
	return server, nil
}

// mountInTime may leave the attempt waiting, as go-fuse cannot cancel one. It ends with the process.
func (d *daemon) mountInTime(filesystem *fusefs.FS) (*fusefs.Server, error) {
	type outcome struct {
		server *fusefs.Server
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		server, err := fusefs.Mount(filesystem)
		done <- outcome{server, err}
	}()
	var cause error
	select {
	case result := <-done:
		return result.server, result.err
	case <-time.After(mountLimit):
		cause = fmt.Errorf("the system did not mount it within %v: %s", mountLimit, fusefs.StallRemedy)
	case received := <-d.signals:
		cause = fmt.Errorf("the daemon was told to end (%v)", received)
	}
	killHelpers()
	return nil, cause
}

// killHelpers ends all that this process started, so that a stalled helper cannot mount when nobody is left to serve.
func killHelpers() {
	all, _ := proc.All() // What cannot be listed cannot be ended.
	var helpers []int
	for _, p := range all {
		for ancestor := range p.Parent().Lineage() {
			if ancestor.PID == os.Getpid() {
				helpers = append(helpers, p.PID)
			}
		}
	}
	for _, pid := range helpers {
		_ = unix.Kill(pid, unix.SIGKILL) // It may have ended by itself.
	}
}
