package control

import "golang.org/x/sys/unix"

func peerCredentials(fd int) (pid, uid int, err error) {
	credentials, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	return int(credentials.Pid), int(credentials.Uid), nil
}

const holdFlags = unix.O_PATH
