package proc

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func isTerminalName(target string) bool {
	return strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/tty") && target != "/dev/tty"
}

// WriteStderr writes text to p's standard error if that is a terminal
// or, unless only a terminal will do, a pipe or socket. It never waits.
func (p *Process) WriteStderr(text string, onlyTerminal bool) bool {
	// Pinning it first keeps the process from swapping in a file after the check.
	pinned, err := unix.Open(procPath(p.PID, "fd/2"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(pinned)
	switch target := readLink(os.Getpid(), "fd/"+strconv.Itoa(pinned)); {
	case isTerminalName(target), !onlyTerminal && strings.HasPrefix(target, "pipe:"):
		fd, err := unix.Open("/proc/self/fd/"+strconv.Itoa(pinned), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err != nil {
			return false
		}
		defer unix.Close(fd)
		_, err = unix.Write(fd, []byte(text))
		return err == nil
	case !onlyTerminal && strings.HasPrefix(target, "socket:"):
		return sendToStderr(p.PID, text)
	}
	return false
}

// sendToStderr serves the children of Node, whose pipes are socket pairs. A
// socket cannot be reopened, and borrowing it needs the right to trace.
func sendToStderr(pid int, text string) bool {
	handle, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return false
	}
	defer unix.Close(handle)
	fd, err := unix.PidfdGetfd(handle, 2, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	domain, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	return err == nil && domain == unix.AF_UNIX && unix.Send(fd, []byte(text), unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL) == nil
}
