package proc

import (
	"bufio"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// tick is the unit of a process's start time.
const tick = 10 * time.Millisecond

// serving remembers what Serves found, and when.
type serving struct {
	mu      sync.Mutex
	found   bool
	nextAge time.Duration
}

// Serves reports whether p waits for work without end: it watches files, or listens on a port. Looking is costly,
// so it is done ever more rarely, and never for a process that has only just begun.
func (p *Process) Serves() bool {
	const firstLook, longestGap = 250 * time.Millisecond, 5 * time.Second
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // Linux has had this clock since 2.6.
	age := time.Duration(now.Nano()) - time.Duration(p.Start)*tick
	p.serving.mu.Lock()
	defer p.serving.mu.Unlock()
	if !p.serving.found && age >= max(p.serving.nextAge, firstLook) {
		p.serving.found, p.serving.nextAge = p.watchesOrListens(), age+min(age, longestGap)
	}
	return p.serving.found
}

func (p *Process) watchesOrListens() bool {
	var sockets []string
	entries, _ := os.ReadDir(procPath(p.PID, "fd"))
	for _, entry := range entries {
		target := readLink(p.PID, "fd/"+entry.Name())
		// Some libraries make an instance that they never use.
		if target == "anon_inode:inotify" && strings.Contains(readProc(p.PID, "fdinfo/"+entry.Name()), "inotify wd:") {
			return true
		}
		if inode, isSocket := strings.CutPrefix(target, "socket:["); isSocket {
			sockets = append(sockets, strings.TrimSuffix(inode, "]"))
		}
	}
	return len(sockets) > 0 && (p.listens("net/tcp", sockets) || p.listens("net/tcp6", sockets))
}

// listens looks for sockets, by their inodes, in one of the kernel's tables. Those that listen come first there.
func (p *Process) listens(table string, sockets []string) bool {
	const fieldState, fieldInode, listening = 3, 9, "0A"
	file, err := os.Open(procPath(p.PID, table))
	if err != nil {
		return false
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Scan() // the heading
	for lines.Scan() {
		fields := strings.Fields(lines.Text())
		if len(fields) <= fieldInode || fields[fieldState] != listening {
			break
		}
		if slices.Contains(sockets, fields[fieldInode]) {
			return true
		}
	}
	return false
}
