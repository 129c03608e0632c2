package control

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/subpath"
)

func peerCredentials(fd int) (pid, uid int, err error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(credentials.Uid), err
}

const holdFlags = unix.O_EVTONLY

// pathOf returns where an open folder is now.
func pathOf(folder *os.File) string { return subpath.OfDescriptor(folder.Fd()) }
