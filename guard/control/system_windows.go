package control

import (
	"errors"
	"net"
	"os"
)

// Windows has no mounts, so its registry is always empty.

func lock(*os.File) error           { return errors.ErrUnsupported }
func locked(*os.File) bool          { return false }
func ownPeer(net.Conn) (int, error) { return 0, errors.ErrUnsupported }

const holdFlags = os.O_RDONLY
