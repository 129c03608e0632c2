package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Fields of /proc/PID/stat, counted from the state, and bits of its flags.
const (
	fieldState, fieldParent, fieldGroup, fieldSession, fieldTerminal = 0, 1, 2, 3, 4
	fieldFlags, fieldThreads, fieldStart, fieldExitSignal            = 6, 17, 19, 35

	flagExiting, flagForkedNoExec = 0x4, 0x40
)

func procPath(id int, name string) string { return "/proc/" + strconv.Itoa(id) + "/" + name }

// readProc avoids os.ReadFile, which would double the system calls.
func readProc(id int, name string) string {
	fd, err := unix.Open(procPath(id, name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	var first [2048]byte
	for data := first[:0]; ; {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		data = data[:len(data)+max(n, 0)]
		if len(data) < cap(data) {
			return string(data)
		}
		data = append(make([]byte, 0, 4*len(data)), data...)
	}
}

func lookup(id int) *Process {
	p, isThread := parseStat(id, readProc(id, "stat"))
	if isThread {
		leader, _ := strconv.Atoi(statusField(readProc(id, "status"), "Tgid"))
		p, _ = parseStat(leader, readProc(leader, "stat"))
	}
	return p
}

func parseStat(pid int, stat string) (p *Process, isThread bool) {
	open, shut := strings.IndexByte(stat, '('), strings.LastIndex(stat, ") ")
	if open < 0 || shut < open {
		return nil, false
	}
	var fields [fieldExitSignal + 1]string
	rest := stat[shut+2:]
	for i := range fields {
		fields[i], rest, _ = strings.Cut(rest, " ")
	}
	number := func(field int) int64 {
		n, _ := strconv.ParseInt(fields[field], 10, 64)
		return n
	}
	ended := fields[fieldState] == "Z" || fields[fieldState] == "X" || number(fieldFlags)&flagExiting != 0
	return &Process{
		ID:   ID{pid, uint64(number(fieldStart))},
		PPID: int(number(fieldParent)), PGID: int(number(fieldGroup)), SID: int(number(fieldSession)),
		Comm:     stat[open+1 : shut],
		Terminal: uint64(uint32(number(fieldTerminal))),
		Zombie:   ended && number(fieldThreads) <= 1,
		Forked:   number(fieldFlags)&flagForkedNoExec != 0,
	}, number(fieldExitSignal) == -1
}

func statusField(status, name string) string {
	_, rest, _ := strings.Cut(status, "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// Dying reports whether a thread has ended, or has a signal waiting that will
// end it or asks it to end. A thread inside a FUSE request can neither die nor
// run a handler until it is answered.
func Dying(tid int) bool {
	status := readProc(tid, "status")
	if state := statusField(status, "State"); state == "" || state[0] == 'Z' || state[0] == 'X' {
		return true
	}
	mask := func(name string) uint64 {
		bits, _ := strconv.ParseUint(statusField(status, name), 16, 64)
		return bits
	}
	const askingToEnd = 1<<(unix.SIGHUP-1) | 1<<(unix.SIGINT-1) | 1<<(unix.SIGQUIT-1) | 1<<(unix.SIGTERM-1)
	survivable := mask("SigCgt")&^askingToEnd | mask("SigIgn") | mask("SigBlk")
	for _, signal := range [...]unix.Signal{unix.SIGCHLD, unix.SIGCONT, unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGURG, unix.SIGWINCH} {
		survivable |= 1 << (signal - 1)
	}
	return (mask("SigPnd")|mask("ShdPnd"))&^survivable != 0
}
func readList(p *Process, name string) []string {
	text := readProc(p.PID, name)
	if text == "" {
		return nil
	}
	// A program that renames itself pads the rest with zero bytes.
	return strings.Split(strings.TrimRight(text, "\x00"), "\x00")
}

func readLink(pid int, name string) string {
	var target [unix.PathMax]byte
	n, _ := unix.Readlink(procPath(pid, name), target[:])
	return string(bytes.TrimSuffix(target[:max(n, 0)], []byte(" (deleted)")))
}

func readArgs(p *Process) []string { return readList(p, "cmdline") }
func readExe(p *Process) string    { return readLink(p.PID, "exe") }

func listPIDs() (pids []int, err error) {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}

func (p *Process) hasTerminal() bool {
	return p.Terminal != 0 || strings.HasPrefix(readLink(p.PID, "fd/0"), "/dev/pts/")
}

// inNestedNamespace reports whether p's user namespace lies below the caller's.
// The kernel names a namespace's parent only to a process in or above that parent.
func (p *Process) inNestedNamespace() bool {
	fd, err := unix.Open(procPath(p.PID, "ns/user"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	parent, err := unix.IoctlRetInt(fd, unix.NS_GET_PARENT)
	if err == nil {
		unix.Close(parent)
	}
	return err == nil
}
