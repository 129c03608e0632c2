//go:build unix

package trashtest

import (
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func inodeOf(info fs.FileInfo) (number uint64, known bool) {
	return info.Sys().(*syscall.Stat_t).Ino, true
}

func xattrs(path string) string {
	buffer := make([]byte, 512)
	n, _ := unix.Llistxattr(path, buffer)
	names := strings.FieldsFunc(string(buffer[:max(n, 0)]), func(r rune) bool { return r == 0 })
	slices.Sort(names)
	for i, name := range names {
		n, _ := unix.Lgetxattr(path, name, buffer)
		names[i] += "=" + string(buffer[:max(n, 0)])
	}
	return strings.Join(names, ",")
}
