package guard

import (
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// imageProbe tells, for one system call, whether a process has exited or called
// exec. An open pagemap file refers to the address space that the process had.
// The kernel checks that it is alive before it rejects a one-byte read as
// misaligned, and it takes no lock and formats nothing for either answer.
type imageProbe struct {
	fd   int
	open bool // false for another user's process, which is then looked up each time
}

func openImageProbe(tid int) imageProbe {
	fd, err := unix.Open(procFile(tid, "pagemap"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return imageProbe{fd, err == nil}
}

func (p *imageProbe) unchanged() bool {
	if !p.open {
		return false
	}
	var one [1]byte
	_, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(p.fd), uintptr(unsafe.Pointer(&one)), uintptr(len(one)))
	return errno == unix.EINVAL
}

func (p *imageProbe) replaced() bool { return p.open && !p.unchanged() }

func (p *imageProbe) close() {
	if p.open {
		unix.Close(p.fd)
		p.open = false
	}
}

// descriptorTarget names what a descriptor is open on, without touching it.
func descriptorTarget(pid, fd int) string {
	target, _ := os.Readlink(procFile(pid, "fd/"+strconv.Itoa(fd)))
	return target
}

func childrenOf(pid int) (children []int) {
	list, _ := os.ReadFile(procFile(pid, "task/"+strconv.Itoa(pid)+"/children"))
	for field := range strings.FieldsSeq(string(list)) {
		if child, err := strconv.Atoi(field); err == nil {
			children = append(children, child)
		}
	}
	return children
}

func isTerminalName(target string) bool {
	return strings.HasPrefix(target, "/dev/pts/") || strings.HasPrefix(target, "/dev/tty") && target != "/dev/tty"
}

// writeToStderr writes text to a process's standard error if that is a terminal
// or, unless only a terminal will do, a pipe or socket. It never waits.
func writeToStderr(pid int, text string, onlyTerminal bool) bool {
	// Pinning it first keeps the process from swapping in a file after the check.
	pinned, err := unix.Open(procFile(pid, "fd/2"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(pinned)
	switch target := descriptorTarget(os.Getpid(), pinned); {
	case isTerminalName(target), !onlyTerminal && strings.HasPrefix(target, "pipe:"):
		fd, err := unix.Open("/proc/self/fd/"+strconv.Itoa(pinned), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err != nil {
			return false
		}
		defer unix.Close(fd)
		_, err = unix.Write(fd, []byte(text))
		return err == nil
	case !onlyTerminal && strings.HasPrefix(target, "socket:"):
		return sendToStderr(pid, text)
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
