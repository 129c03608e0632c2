//go:build unix

package proc

import (
	"errors"

	"golang.org/x/sys/unix"
)

// groupExists sends no signal: 0 only asks whether one could be sent.
func groupExists(pgid int) bool { return pgid > 1 && !errors.Is(unix.Kill(-pgid, 0), unix.ESRCH) }
