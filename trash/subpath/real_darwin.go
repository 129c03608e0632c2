package subpath

import (
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Real resolves a path's links, and spells a folder as the volume does, since paths are compared exactly.
func Real(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	// A firmlink gives a folder a second path, which is no other spelling.
	if spelt := spelling(resolved); strings.EqualFold(spelt, resolved) {
		return spelt, nil
	}
	return resolved, nil
}

// spelling returns "" for what is not a folder that can be opened.
func spelling(folder string) string {
	fd, err := unix.Open(folder, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	return OfDescriptor(uintptr(fd))
}

// OfDescriptor returns where an open file is now, or "".
func OfDescriptor(fd uintptr) string {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	path := new([unix.PathMax]byte)
	pinner.Pin(path)
	_, _ = unix.FcntlInt(fd, unix.F_GETPATH, int(uintptr(unsafe.Pointer(path))))
	return unix.ByteSliceToString(path[:])
}
