//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fs"
	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/config"
)

const (
	plainName       = "plain"
	guardianName    = "guardian"
	loopbackCommand = "serve-loopback"
)

// mountScripts mount $1 at $2. Guardian's limits are raised so that nothing waits, but all is counted.
var mountScripts = map[string]string{
	guardianName:     `"$GUARDIAN" mount --max-files 1000000000 --max-bytes 1000TB "$1" "$2"`,
	"bindfs":         `bindfs --no-allow-other "$1" "$2"`,
	"mergerfs":       `mergerfs -o use_ino,minfreespace=1M,cache.files=auto-full,cache.entry=3600,cache.attr=3600,cache.negative_entry=3600,cache.readdir=true,cache.symlinks=true "$1" "$2"`,
	"fuse-overlayfs": `mkdir "$1.lower" "$1.work"; fuse-overlayfs -o "lowerdir=$1.lower,upperdir=$1,workdir=$1.work" "$2"`,
	"loopback":       `"$BENCH" ` + loopbackCommand + ` "$1" "$2" >/dev/null 2>&1 & until mountpoint -q "$2"; do kill -0 $!; sleep 0.01; done`,
}

// lab is a scratch folder with its own HOME, and the mounts made in it.
type lab struct {
	options
	ctx     context.Context
	root    string
	env     []string
	mounted map[string]string
	used    usage // by guardian's processes
	calls   int   // of tools, which the hook tells apart by number
}

func newLab(ctx context.Context, o options) (*lab, error) {
	guardian, err := exec.LookPath(o.guardian)
	if err != nil {
		return nil, fmt.Errorf("%w: install it, or name it with -guardian", err)
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, path := range []*string{&guardian, &o.dir, &o.tree} {
		if *path != "" {
			*path, err = filepath.Abs(*path)
			if err != nil {
				return nil, err
			}
		}
	}
	o.guardian = guardian
	root, err := os.MkdirTemp(o.dir, "bench-")
	if err != nil {
		return nil, err
	}
	l := &lab{options: o, ctx: ctx, root: root, mounted: map[string]string{}, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + root + "/home", "LAB=" + root, "LANG=C.UTF-8",
		"GUARDIAN=" + guardian, "BENCH=" + self, "TREE=" + o.tree,
	}}
	return l, os.Mkdir(root+"/home", 0o700)
}

// sh runs a script in a process group of its own, as a shell would a command.
func (l *lab) sh(dir, script string, args ...string) (string, error) {
	command := exec.CommandContext(l.ctx, "bash", append([]string{"-eo", "pipefail", "-c", script, "bash"}, args...)...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Env, command.Stdout, command.Stderr = dir, l.env, &stdout, &stderr
	command.SysProcAttr = &unix.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return unix.Kill(-command.Process.Pid, unix.SIGKILL) }
	command.WaitDelay = time.Second
	if err := command.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("%w: %.500s", err, strings.TrimSpace(stderr.String()))
	}
	return stdout.String(), nil
}

// mount returns the folder through which name's filesystem shows source.
func (l *lab) mount(name, source string) (string, error) {
	if err := os.MkdirAll(source, 0o755); err != nil || name == plainName {
		return source, err
	}
	script, known := mountScripts[name]
	if !known {
		return "", fmt.Errorf("there is no peer called %q", name)
	}
	point := source + ".mount"
	if _, err := l.sh(l.root, `mkdir -p "$2"; `+script, source, point); err != nil {
		return "", fmt.Errorf("mount %s: %w", name, err)
	}
	l.mounted[point] = name
	return point, nil
}

func (l *lab) unmount(point string) error {
	script := `fusermount3 -uz "$1"`
	if l.mounted[point] == guardianName {
		script = `"$GUARDIAN" unmount --force "$1"`
	}
	_, err := l.sh(l.root, script, point)
	if err == nil {
		delete(l.mounted, point)
	}
	return err
}

func (l *lab) close() (err error) {
	l.ctx = context.Background()
	for point := range l.mounted {
		err = errors.Join(err, l.unmount(point))
	}
	if err != nil {
		return fmt.Errorf("%s is left behind: %w", l.root, err)
	}
	return errors.Join(os.RemoveAll(config.RuntimePathOf(l.root+"/home")), os.RemoveAll(l.root))
}

// serveLoopback serves go-fuse's own example filesystem with its defaults.
func serveLoopback(source, point string) error {
	root, err := fs.NewLoopbackRoot(source)
	if err != nil {
		return err
	}
	server, err := fs.Mount(point, root, nil)
	if err == nil {
		server.Wait()
	}
	return err
}
