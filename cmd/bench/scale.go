//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// measureScale walks trees of growing size, spread over folders and in a
// single one, through a daemon that may have 1,024 descriptors.
func (l *lab) measureScale(sizes []int) error {
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 1024, Max: 1024}); err != nil {
		return err
	}
	fmt.Println("    files  per folder  mount ms  walk µs/file  daemon MB  idle CPU ms  MB once forgotten")
	for _, files := range sizes {
		for _, perFolder := range []int{50, files} {
			if err := l.measureTree(files, perFolder); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *lab) measureTree(files, perFolder int) error {
	source := filepath.Join(l.root, fmt.Sprintf("tree-%d-%d", files, perFolder))
	if err := makeTree(source, files, perFolder); err != nil {
		return err
	}
	start := time.Now()
	point, err := l.mount(guardianName, source)
	if err != nil {
		return err
	}
	mounted := time.Now()
	found, err := l.sh(point, `find . -type f -size -1 | wc -l`)
	walk := time.Since(mounted)
	if err != nil || strings.TrimSpace(found) != strconv.Itoa(files) {
		return errors.Join(fmt.Errorf("the walk found %s of %d files", strings.TrimSpace(found), files), err)
	}
	daemon, err := l.daemonPID()
	if err != nil {
		return err
	}
	// Remounting makes the kernel forget, but only root may; a rename in the source does it for anyone.
	usage, err := l.sh(l.root, `
		pid=$3
		megabytes() { awk -v key="$1:" '$1 == key { print int($2 / 1000) }' /proc/$pid/status; }
		cpu() { cat /proc/$pid/task/*/schedstat | awk '{ sum += $1 } END { print int(sum / 1e6) }'; }
		sleep 3; before=$(cpu); sleep 5; idle=$(($(cpu) - before)); peak=$(megabytes VmHWM)
		mv "$1/top" "$1.moved"; sleep 0.1; test ! -e "$2/top"; sleep 8
		printf '%9d  %11d  %17d' "$peak" "$idle" "$(megabytes VmRSS)"`, source, point, strconv.Itoa(daemon))
	if err != nil {
		return err
	}
	fmt.Printf("%9d  %10d  %8d  %12.1f  %s\n", files, perFolder, mounted.Sub(start).Milliseconds(), walk.Seconds()*1e6/float64(files), usage)
	return l.unmount(point)
}

func treeFile(i, perFolder int) string {
	folder := i / perFolder
	return fmt.Sprintf("top/group-%d/folder-%d/file-%07d.txt", folder/100, folder, i)
}

func makeTree(source string, files, perFolder int) error {
	for i := range files {
		file := filepath.Join(source, treeFile(i, perFolder))
		if i%perFolder == 0 {
			if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
				return err
			}
		}
		if err := unix.Mknod(file, unix.S_IFREG|0o644, 0); err != nil {
			return err
		}
	}
	unix.Sync()
	return nil
}
