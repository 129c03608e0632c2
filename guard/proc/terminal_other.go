//go:build !linux

package proc

// readsTerminal goes by the controlling terminal, since this system does not name another process's descriptors.
func (p *Process) readsTerminal() bool { return p.Terminal != 0 }

func (p *Process) readsKeysRaw() bool { return false }
