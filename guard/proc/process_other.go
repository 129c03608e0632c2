//go:build !linux

package proc

type serving struct{} //nolint:unused // only Linux looks

// Serves is known only on Linux.
func (p *Process) Serves() bool { return false }

// Dying reports whether a process has ended or is ending.
func Dying(pid int) bool {
	p := lookup(pid)
	return p == nil || p.Zombie
}

// WriteStderr reports that it could not write to p's standard error.
func (p *Process) WriteStderr(string, bool) bool { return false }

// readsTerminal goes by the controlling terminal, since this system does not name another process's descriptors.
func (p *Process) readsTerminal() bool { return p.Terminal != 0 }

func (p *Process) readsKeysRaw() bool { return false }

func (p *Process) inNestedNamespace() bool { return false }
