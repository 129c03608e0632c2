//go:build unix

package paths

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// forNamesOnly takes over an open folder. One from an os.Root stats each entry that it lists, and a
// duplicate does not. The duplicate's entries must not be asked for their Info, which would go by path.
func forNamesOnly(folder fs.File) fs.File {
	file, ok := folder.(*os.File)
	if !ok {
		return folder
	}
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return folder
	}
	defer file.Close()
	return os.NewFile(uintptr(fd), file.Name())
}
