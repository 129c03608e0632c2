//go:build !likemac

package caller

import (
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// imageProbe tells, for one system call, whether a process has exited or called
// exec. An open pagemap file refers to the address space that the process had.
// The kernel checks that it is alive before it rejects a one-byte read as
// misaligned, and it takes no lock and formats nothing for either answer.
type imageProbe struct {
	fd   int
	open bool // false for another user's process, which is then looked up each time
}

func openImageProbe(tid int) imageProbe {
	fd, err := unix.Open("/proc/"+strconv.Itoa(tid)+"/pagemap", unix.O_RDONLY|unix.O_CLOEXEC, 0)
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
