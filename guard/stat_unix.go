//go:build unix

package guard

import (
	"io/fs"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash"
)

// IdentityOf returns what the rules look at in a file. The two Stat_t are one structure
// of the system's, but only x/sys gives its times the same names everywhere.
func IdentityOf(info fs.FileInfo) trash.Stat {
	return trash.StatOf((*unix.Stat_t)(unsafe.Pointer(info.Sys().(*syscall.Stat_t))))
}
