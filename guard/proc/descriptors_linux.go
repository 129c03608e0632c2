//go:build !likemac

package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// SeesDescriptors says whether the system tells what another process has open.
const SeesDescriptors = true

// Descriptor names what one of p's descriptors is open on, without touching it.
func (p *Process) Descriptor(fd int) string { return readLink(p.PID, "fd/"+strconv.Itoa(fd)) }

// Children returns the processes that p's main thread has started.
func (p *Process) Children() (children []*Process) {
	threads, _ := os.ReadDir("/proc/" + strconv.Itoa(p.PID) + "/task") // The kernel lists a child under the thread that started it.
	for _, thread := range threads {
		for field := range strings.FieldsSeq(readProc(p.PID, "task/"+thread.Name()+"/children")) {
			pid, _ := strconv.Atoi(field)
			if child, err := Lookup(pid); err == nil {
				children = append(children, child)
			}
		}
	}
	return children
}

// Captured reports whether p's output goes into a command substitution of a shell or of make.
func (p *Process) Captured() bool {
	pipe := p.Descriptor(1)
	reads := func(each *Process) bool { return each.reads(pipe) }
	for each := range p.Parent().Lineage() {
		if !strings.HasPrefix(pipe, "pipe:") || !each.Program().Is(Shell|Builder|Wrapper) {
			break
		}
		if reads(each) {
			// A shell also has the end of a pipeline's pipe, until it has handed that to the next stage.
			each.awaitSleep()
			return !slices.ContainsFunc(each.Children(), reads) && each.Descriptor(0) != pipe && reads(each)
		}
	}
	return false
}

func (p *Process) reads(pipe string) bool {
	entries, _ := os.ReadDir(procPath(p.PID, "fd"))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err == nil && info.Mode()&0o400 != 0 && readLink(p.PID, "fd/"+entry.Name()) == pipe
	})
}

func (p *Process) awaitSleep() {
	const limit = 200 * time.Millisecond
	for start := time.Now(); time.Since(start) < limit; time.Sleep(time.Millisecond) {
		if state := statusField(readProc(p.PID, "status"), "State"); state == "" || state[0] == 'S' {
			return
		}
	}
}

// OpenFiles returns the paths that the process has open, where the system tells.
func (p *Process) OpenFiles() []string { return p.openFiles(func(os.DirEntry) bool { return true }) }

// FilesRead returns those of them that it has open for reading only.
func (p *Process) FilesRead() []string {
	return p.openFiles(func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err == nil && info.Mode()&0o600 == 0o400
	})
}

func (p *Process) openFiles(wanted func(os.DirEntry) bool) (paths []string) {
	entries, _ := os.ReadDir(procPath(p.PID, "fd"))
	for _, entry := range entries {
		if path := readLink(p.PID, "fd/"+entry.Name()); strings.HasPrefix(path, "/") && wanted(entry) {
			paths = append(paths, path)
		}
	}
	return paths
}
