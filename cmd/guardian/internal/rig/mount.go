//go:build unix

package rig

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"

	"github.com/guardian-fs/guardian/guard/proc"
)

// NeedFUSE skips the test unless this user can mount; on Linux with CI set it fails instead.
func NeedFUSE(t testing.TB) {
	t.Helper()
	device := "/Library/Filesystems/macfuse.fs"
	mode := os.O_RDONLY
	if runtime.GOOS == "linux" {
		Need(t, "fusermount3")
		device, mode = "/dev/fuse", os.O_RDWR
	}
	file, err := os.OpenFile(device, mode, 0)
	switch {
	case err == nil:
		file.Close()
	case runtime.GOOS == "linux":
		Missing(t, err)
	default: // A hosted Mac cannot load macFUSE.
		t.Skip("needs a mount:", err)
	}
}

// LikeMac says that guardian takes the Mac's path: on a Mac, or on Linux with the build tag likemac.
var LikeMac = runtime.GOOS == "darwin" || builtWith("-tags", "likemac")

// NeedLinux skips a test of something that a mount has only on Linux.
func NeedLinux(t testing.TB, feature string) {
	t.Helper()
	if LikeMac {
		t.Skip("needs a mount with", feature)
	}
}

// Mount is a running mount.
type Mount struct {
	Source, Point string
	Daemon        proc.ID
	Started       *Result // of `guardian mount`

	rig *Rig
}

// Mount runs `guardian mount`, in place if point is "". The mount ends with the test.
func (r *Rig) Mount(source, point string, flags ...string) *Mount {
	r.T.Helper()
	NeedFUSE(r.T)
	m := &Mount{Source: source, Point: cmp.Or(point, source), rig: r.In("/")}
	if m.Point == source {
		NeedLinux(r.T, "the source as its point")
	}
	args := []string{"mount", source}
	if point != "" {
		args = append(args, point)
	}
	before := r.daemons()
	r.T.Cleanup(m.close)
	m.Started = r.Guardian(append(args, flags...)...).OK()
	for _, daemon := range r.daemons() {
		if !slices.Contains(before, daemon) {
			m.Daemon = daemon
		}
	}
	return m
}

func (r *Rig) daemons() (daemons []proc.ID) {
	for _, p := range r.processes() {
		if program := p.Program(); program.Name == "guardian" && program.Subcommand == "mount" {
			daemons = append(daemons, p.ID)
		}
	}
	return daemons
}

// Unmount runs `guardian unmount`, which must succeed.
func (m *Mount) Unmount() {
	m.rig.T.Helper()
	m.rig.Guardian("unmount", m.Point).OK()
}

// Kill ends the daemon as a crash would, and leaves the mount stale.
func (m *Mount) Kill() {
	m.rig.T.Helper()
	if m.Daemon.Alive() {
		_ = syscall.Kill(m.Daemon.PID, syscall.SIGKILL)
	}
	m.rig.Eventually("the daemon to die", func() bool { return !m.Daemon.Alive() })
}

// close tries the polite way. Whatever remains goes when the rig closes.
func (m *Mount) close() {
	if m.Daemon.Alive() {
		m.rig.Timeout(15*time.Second).Start("guardian", "unmount", m.Point).finish()
		m.Kill()
	}
	detachBelow(m.Point)
}

func detachBelow(dir string) {
	for _, point := range slices.Backward(mountsBelow(dir)) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
		if runtime.GOOS != "linux" {
			_ = exec.CommandContext(ctx, "umount", "-f", point).Run()
		} else if exec.CommandContext(ctx, "fusermount3", "-uz", point).Run() != nil {
			_ = exec.CommandContext(ctx, "umount", "-l", point).Run()
		}
		cancel()
	}
}

// Mounted reports whether something is mounted at point, without touching it.
func Mounted(point string) bool { return slices.Contains(mountsBelow(point), point) }

// mountsBelow lists the mount points at or below dir.
func mountsBelow(dir string) (points []string) {
	table, _ := mountinfo.GetMounts(mountinfo.PrefixFilter(dir))
	for _, entry := range table {
		points = append(points, entry.Mountpoint)
	}
	return points
}
