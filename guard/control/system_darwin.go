package control

import "golang.org/x/sys/unix"

func peerCredentials(fd int) (pid, uid int, err error) {
	credentials, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(credentials.Uid), err
}

const holdFlags = unix.O_EVTONLY
