package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/proc"
)

// plan is what the supervisor tells its child, which is in the new namespaces.
type plan struct {
	Run     string
	Command []string
	Dir     string
	Layers  []layer
	// Marker is the file that names the run to the processes inside.
	Marker string
	// Devices has, for each guarded layer, the inherited socket to its daemon.
	Devices      map[string]int
	ScopeSignals bool
}

// EnterCommand is the hidden command that calls Enter with its argument.
const EnterCommand = "run-enter"

// Enter is the supervisor's child. descriptor is that of a socket on
// which it answers that it may mount, reads its plan and reports a failure.
// It returns only if it could not become the command.
func Enter(descriptor string) error {
	runtime.LockOSThread() // Capabilities and Landlock domains belong to a thread.
	fd, err := strconv.Atoi(descriptor)
	if err != nil {
		return err
	}
	unix.CloseOnExec(fd)
	supervisor := os.NewFile(uintptr(fd), "supervisor")
	reports := gob.NewEncoder(supervisor)
	// As the command would die with `kill -9`, had it been started directly.
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL), 0, 0, 0); err != nil {
		return err
	}
	if err := isolateMounts(); err != nil {
		return reports.Encode(StartError{err.Error(), StatusFailed})
	}
	var p plan
	if reports.Encode(StartError{}) != nil || gob.NewDecoder(supervisor).Decode(&p) != nil {
		return nil // The supervisor has given up, and says why.
	}
	err = p.become()
	failure, explained := errors.AsType[*StartError](err)
	if !explained {
		failure = &StartError{err.Error(), StatusFailed}
	}
	return reports.Encode(failure)
}

func (p *plan) become() error {
	if err := p.mountAll(); err != nil {
		return err
	}
	// The folder that was inherited lies under the new mounts.
	if err := unix.Chdir(p.Dir); err != nil {
		return fmt.Errorf("cannot enter %s in the run (%w): start it from another folder", p.Dir, err)
	}
	if err := p.confine(); err != nil {
		return err
	}
	program, err := findProgram(p.Command[0])
	if err == nil {
		err = errors.Join(os.Setenv(proc.RunVariable, p.Run), keepAgentsInside())
	}
	if err != nil {
		return err
	}
	err = syscall.Exec(program, p.Command, os.Environ())
	if errors.Is(err, unix.ENOEXEC) { // A script without #!, which a shell would run too.
		err = syscall.Exec("/bin/sh", append([]string{"sh", program}, p.Command[1:]...), os.Environ())
	}
	return cannotStart(p.Command[0], err)
}

// confine leaves no way back to a capability, for root either.
func (p *plan) confine() error {
	var none [2]unix.CapUserData
	err := errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	)
	if err != nil {
		return fmt.Errorf("give up the capabilities: %w", err)
	}
	if p.ScopeSignals {
		return scopeSignals()
	}
	return nil
}
