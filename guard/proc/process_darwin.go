package proc

import (
	"encoding/binary"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// From <sys/proc.h> and <sys/proc_info.h>.
const (
	stateZombie = 5
	flagExiting = 0x2000
	flagExeced  = 0x4000
	noDevice    = -1

	callPIDInfo       = 2
	flavorVnodePaths  = 9
	vnodePathsSize    = 2352
	currentPathOffset = 152
)

func lookup(pid int) *Process {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid {
		return nil
	}
	session, _ := unix.Getsid(pid)
	p := &Process{
		ID:   ID{pid, uint64(info.Proc.P_starttime.Nano())},
		PPID: int(info.Eproc.Ppid), PGID: int(info.Eproc.Pgid), SID: session,
		Comm:   unix.ByteSliceToString(info.Proc.P_comm[:]),
		Zombie: info.Proc.P_stat == stateZombie || info.Proc.P_flag&flagExiting != 0,
		Forked: info.Proc.P_flag&flagExeced == 0,
	}
	if info.Eproc.Tdev != noDevice {
		p.Terminal = uint64(uint32(info.Eproc.Tdev))
	}
	return p
}

// startup parses the count of arguments, the executable, padding, the arguments and the environment.
func startup(p *Process) (exe string, args, environ []string) {
	data, err := unix.SysctlRaw("kern.procargs2", p.PID)
	if err != nil || len(data) < 4 {
		return "", nil, nil
	}
	exe, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.Trim(rest, "\x00"), "\x00")
	count := min(int(binary.NativeEndian.Uint32(data)), len(words))
	return exe, words[:count], words[count:]
}

func readExe(p *Process) string {
	exe, _, _ := startup(p)
	return exe
}

func readArgs(p *Process) []string {
	_, args, _ := startup(p)
	return args
}

func readEnviron(p *Process) []string {
	_, _, environ := startup(p)
	return environ
}

func readCwd(p *Process) string {
	var info [vnodePathsSize]byte
	// libproc's wrapper would need cgo.
	_, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, callPIDInfo, uintptr(p.PID), flavorVnodePaths, 0, uintptr(unsafe.Pointer(&info[0])), vnodePathsSize)
	if errno != 0 {
		return ""
	}
	return unix.ByteSliceToString(info[currentPathOffset:])
}

func listPIDs() (pids []int, err error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		pids = append(pids, int(all[i].Proc.P_pid))
	}
	return pids, err
}

func (p *Process) hasTerminal() bool { return p.Terminal != 0 }
