//go:build !darwin

package subpath

import (
	"os"
	"path/filepath"
	"strconv"
)

// Real resolves a path's links. On Windows that also spells it as the volume does.
func Real(path string) (string, error) { return filepath.EvalSymlinks(path) }

// OfDescriptor returns where an open file is now, or "".
func OfDescriptor(fd uintptr) string {
	path, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(fd)))
	return path
}
