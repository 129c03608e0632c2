package proc

import "golang.org/x/sys/unix"

// readsTerminal reports whether p's standard input is a terminal. Of another user's process, only its controlling terminal is known.
func (p *Process) readsTerminal() bool {
	input := p.Descriptor(0)
	return isTerminalName(input) || input == "/dev/tty" || input == "" && p.Terminal != 0
}

// readsKeysRaw reports whether p's input is a terminal that delivers single keys, as a full-screen program sets it to.
func (p *Process) readsKeysRaw() bool {
	if !isTerminalName(p.Descriptor(0)) {
		return false
	}
	fd, err := unix.Open(procPath(p.PID, "fd/0"), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	modes, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	return err == nil && modes.Lflag&unix.ICANON == 0
}
