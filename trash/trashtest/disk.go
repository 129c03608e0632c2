//go:build linux

package trashtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// Disk makes a real filesystem in a file. That takes root.
func Disk(t *testing.T, size int64, mkfs ...string) string {
	t.Helper()
	top := t.TempDir()
	image, point := filepath.Join(top, "image"), filepath.Join(top, "mount")
	script := fmt.Sprintf(`PATH=$PATH:/usr/sbin:/sbin; truncate -s %d "$0" && %s "$0" && mkdir "$1" && mount -o loop "$0" "$1"`, size, strings.Join(mkfs, " "))
	if out, err := exec.Command("sh", "-c", script, image, point).CombinedOutput(); err != nil {
		if os.Getenv("CI") != "" && os.Geteuid() == 0 {
			t.Fatalf("%v: %s", err, out)
		}
		t.Skipf("needs root and %s: %s", mkfs[0], out)
	}
	t.Cleanup(func() { _ = syscall.Unmount(point, syscall.MNT_DETACH) })
	return point
}

// Fill takes every block that is left on a Disk.
func Fill(t *testing.T, disk string) {
	t.Helper()
	f, err := os.OpenFile(filepath.Join(disk, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for _, size := range []int{1 << 18, 1024, 1024} {
		for err := error(nil); err == nil; {
			_, err = f.Write(make([]byte, size))
		}
		_ = unix.Syncfs(int(f.Fd()))
	}
}
