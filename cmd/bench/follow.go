//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// followed is a tree whose changes in the source are timed until the mount shows them.
type followed struct {
	source, point string
	files         int
	daemon        int
}

const followedPerFolder = 50

// measureFollowing times changes in a tree of this many cached files: alone,
// amid a flood of others, and behind an overflow of inotify's queue.
func (l *lab) measureFollowing(files int) (err error) {
	tree := followed{source: filepath.Join(l.root, "followed"), files: files}
	if err := makeTree(tree.source, files, followedPerFolder); err != nil {
		return err
	}
	tree.point, err = l.mount(guardianName, tree.source)
	if err != nil {
		return err
	}
	tree.daemon, err = l.daemonPID()
	if err != nil {
		return err
	}
	fmt.Println("            median ms  longest ms")
	for _, condition := range []struct {
		name    string
		measure func(context.Context) ([]float64, error)
	}{{"calm", tree.calm}, {"flood", tree.flooded}, {"overflow", tree.overflowing}} {
		if _, err := l.sh(tree.point, `find . -size +1`); err != nil {
			return err
		}
		delays, err := condition.measure(l.ctx)
		if err != nil {
			return err
		}
		fmt.Printf("%-10s  %9.0f  %10.0f\n", condition.name, median(delays), slices.Max(delays))
	}
	return nil
}

func (t *followed) calm(context.Context) ([]float64, error) {
	return t.timeChanges(100, func(change func() error) error { return change() })
}

func (t *followed) flooded(ctx context.Context) ([]float64, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for i := 0; ctx.Err() == nil; i++ {
			t.touch(i)
		}
	}()
	return t.calm(ctx)
}

// overflowing fills the queue while the daemon is stopped, so that the change's own report is lost.
func (t *followed) overflowing(context.Context) ([]float64, error) {
	text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	queueSize, parseErr := strconv.Atoi(strings.TrimSpace(string(text)))
	if err := errors.Join(err, parseErr); err != nil {
		return nil, err
	}
	return t.timeChanges(10, func(change func() error) error {
		stopErr := unix.Kill(t.daemon, unix.SIGSTOP)
		for i := range queueSize + 1000 {
			t.touch(i)
		}
		return errors.Join(stopErr, change(), unix.Kill(t.daemon, unix.SIGCONT))
	})
}

func (t *followed) touch(i int) {
	_ = unix.Utimes(filepath.Join(t.source, treeFile(i%t.files, followedPerFolder)), nil) // makeTree has made it
}

// timeChanges creates, grows and removes a file, each through apply, and returns the milliseconds until each showed.
func (t *followed) timeChanges(rounds int, apply func(change func() error) error) (delays []float64, err error) {
	const missing = -1
	file := filepath.Join(t.source, "probe")
	changes := []struct {
		make func() error
		size int64
	}{
		{func() error { return os.WriteFile(file, nil, 0o644) }, 0},
		{func() error { return os.Truncate(file, 7) }, 7},
		{func() error { return os.Remove(file) }, missing},
	}
	shows := func(size int64) bool {
		info, err := os.Lstat(filepath.Join(t.point, "probe"))
		listed, _ := filepath.Glob(filepath.Join(t.point, "prob?"))
		if size == missing {
			return err != nil && len(listed) == 0
		}
		return err == nil && info.Size() == size && len(listed) == 1
	}
	for range rounds {
		for _, change := range changes {
			if err := apply(change.make); err != nil {
				return nil, err
			}
			start := time.Now()
			for ; !shows(change.size); time.Sleep(500 * time.Microsecond) {
				if time.Since(start) > 10*time.Second {
					return nil, errors.New("a change in the source did not show in the mount")
				}
			}
			delays = append(delays, time.Since(start).Seconds()*1000)
		}
	}
	return delays, nil
}
