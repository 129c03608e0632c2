package proc

import (
	"os"
	"strings"
	"time"
)

// Prints reports whether p's output goes anywhere but into a command substitution of a shell or of make.
func (p *Process) Prints() bool {
	pipe := readLink(p.PID, "fd/1")
	if !strings.HasPrefix(pipe, "pipe:") {
		return true
	}
	for each := range p.Parent().Lineage() {
		if !each.Program().Is(Shell | Builder | Wrapper) {
			break
		}
		// A shell also has the end of a pipeline's pipe, but only until it has started the next stage.
		if each.reads(pipe) {
			if each.awaitSleep(); each.reads(pipe) {
				return false
			}
		}
	}
	return true
}

func (p *Process) reads(pipe string) bool {
	entries, _ := os.ReadDir(procPath(p.PID, "fd"))
	for _, entry := range entries {
		if readLink(p.PID, "fd/"+entry.Name()) == pipe {
			if info, err := entry.Info(); err == nil && info.Mode()&0o400 != 0 {
				return true
			}
		}
	}
	return false
}

func (p *Process) awaitSleep() {
	const limit = 200 * time.Millisecond
	for start := time.Now(); time.Since(start) < limit; time.Sleep(time.Millisecond) {
		if state := statusField(readProc(p.PID, "status"), "State"); state == "" || state[0] == 'S' {
			return
		}
	}
}
