package proc

import (
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

const stillActive = 259

func withHandle[T any](pid int, access uint32, use func(windows.Handle) T) (result T) {
	handle, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return result
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // only queried
	return use(handle)
}

func basicInformation(handle windows.Handle) (info windows.PROCESS_BASIC_INFORMATION, err error) {
	err = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil)
	return info, err
}

// lookup makes each process its own group and session, since Windows has neither.
func lookup(pid int) *Process {
	return withHandle(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION, func(handle windows.Handle) *Process {
		var created, unused windows.Filetime
		info, err := basicInformation(handle)
		if err != nil || windows.GetProcessTimes(handle, &created, &unused, &unused, &unused) != nil {
			return nil
		}
		return &Process{
			ID:   ID{pid, uint64(created.Nanoseconds())},
			PPID: int(info.InheritedFromUniqueProcessId), PGID: pid, SID: pid,
			Comm:   filepath.Base(imageName(handle)),
			Zombie: info.ExitStatus != stillActive,
		}
	})
}

func imageName(handle windows.Handle) string {
	name, size := make([]uint16, 1024), uint32(1024)
	if windows.QueryFullProcessImageName(handle, 0, &name[0], &size) != nil {
		return ""
	}
	return windows.UTF16ToString(name[:size])
}

func readExe(p *Process) string {
	return withHandle(p.PID, windows.PROCESS_QUERY_LIMITED_INFORMATION, imageName)
}

// readParameter reads text out of a process's own block of parameters. locate
// returns where, within the copied block, its address is, and its size in bytes.
func readParameter(p *Process, locate func(*parameters) (address, size uintptr)) string {
	return withHandle(p.PID, windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ, func(handle windows.Handle) string {
		read := func(address uintptr, into unsafe.Pointer, size uintptr) bool {
			return windows.ReadProcessMemory(handle, address, (*byte)(into), size, nil) == nil
		}
		var info [6]uintptr // PROCESS_BASIC_INFORMATION, whose second word is the PEB's address
		var block uintptr
		var params parameters
		if windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&info), uint32(unsafe.Sizeof(info)), nil) != nil ||
			!read(info[1]+unsafe.Offsetof(windows.PEB{}.ProcessParameters), unsafe.Pointer(&block), wordSize) ||
			!read(block, unsafe.Pointer(&params), unsafe.Sizeof(params)) {
			return ""
		}
		address, size := locate(&params)
		text := make([]uint16, min(size, 1<<20)/2)
		if len(text) == 0 || !read(address, unsafe.Pointer(&text[0]), uintptr(2*len(text))) {
			return ""
		}
		return string(utf16.Decode(text))
	})
}

const wordSize = unsafe.Sizeof(uintptr(0))

// parameters holds another process's RTL_USER_PROCESS_PARAMETERS as plain
// words, so that the garbage collector does not follow its addresses.
type parameters [unsafe.Sizeof(windows.RTL_USER_PROCESS_PARAMETERS{}) / wordSize]uintptr

// text returns the address and size of the UNICODE_STRING at offset.
func (p *parameters) text(offset uintptr) (address, size uintptr) {
	return p[offset/wordSize+1], p[offset/wordSize] & 0xffff
}

func readArgs(p *Process) []string {
	args, _ := windows.DecomposeCommandLine(readParameter(p, func(params *parameters) (uintptr, uintptr) {
		return params.text(unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CommandLine))
	}))
	return args
}

func readCwd(p *Process) string {
	cwd := readParameter(p, func(params *parameters) (uintptr, uintptr) {
		return params.text(unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CurrentDirectory))
	})
	if cwd == "" {
		return ""
	}
	return filepath.Clean(cwd)
}

func readEnviron(p *Process) []string {
	return strings.Split(readParameter(p, func(params *parameters) (uintptr, uintptr) {
		var layout windows.RTL_USER_PROCESS_PARAMETERS
		return params[unsafe.Offsetof(layout.Environment)/wordSize], params[unsafe.Offsetof(layout.EnvironmentSize)/wordSize]
	}), "\x00")
}

func listPIDs() (pids []int, err error) {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(snapshot) //nolint:errcheck // only queried
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err := windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		pids = append(pids, int(entry.ProcessID))
	}
	return pids, nil
}

// hasTerminal can vouch only for the calling process, which is enough where no daemon runs.
func (p *Process) hasTerminal() bool {
	var mode uint32
	return p.PID == os.Getpid() && windows.GetConsoleMode(windows.Handle(os.Stdin.Fd()), &mode) == nil
}
