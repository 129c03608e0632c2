package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
	"github.com/guardian-fs/guardian/trash/trashtest"
)

// saveText is the whole content of a numbered save. Neighbouring numbers have different sizes.
func saveText(side string, number int64) string {
	line := fmt.Sprintf("%s %d\n", side, number)
	return strings.Repeat(line, []int{1, 14, 3, 900, 2, 420, 60}[number%7])
}

// parseSave fails for anything but the whole of one save.
func parseSave(text string) (side string, number int64, err error) {
	if _, err := fmt.Sscanf(text, "%s %d\n", &side, &number); err != nil || text != saveText(side, number) {
		return "", 0, fmt.Errorf("read %d bytes that are no whole save: %.30q", len(text), text)
	}
	return side, number, nil
}

// repeatAll runs each step in a loop of its own, for as long as the stress lasts.
func repeatAll(t *testing.T, steps map[string]func(round int64) error) {
	deadline := time.Now().Add(time.Duration(trashtest.Size(t, "GUARDIAN_TEST_SECONDS", 3)) * time.Second)
	var loops sync.WaitGroup
	for name, step := range steps {
		loops.Go(func() {
			round := int64(1)
			for ; round == 1 || time.Now().Before(deadline); round++ {
				if err := step(round); err != nil {
					t.Errorf("%s, round %d: %v", name, round, err)
					return
				}
			}
			t.Logf("%s: %d rounds", name, round-1)
		})
	}
	loops.Wait()
}

func TestAFileThatTheSourceKeepsReplacingIsAlwaysWhole(t *testing.T) {
	rig.NeedLinux(t, "a way to write to a file that has just lost its name")
	t.Parallel()
	_, m := mountWith(t, map[string]string{"f": saveText("source", 0), "g": "g"})
	source := func(name string) string { return filepath.Join(m.Source, name) }
	mustSucceed(t, os.Symlink("f", source("link")))
	f, g := filepath.Join(m.Point, "f"), filepath.Join(m.Point, "g")
	replace := func(name, text string) error {
		return errors.Join(os.WriteFile(source(name+".new"), []byte(text), 0o644), os.Rename(source(name+".new"), source(name)))
	}
	var saved atomic.Int64
	read := func(path string) func(int64) error {
		return func(int64) error {
			latest := saved.Load()
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			_, number, err := parseSave(string(text))
			if err == nil && number < latest {
				return fmt.Errorf("read save %d after %d was complete", number, latest)
			}
			return err
		}
	}
	repeatAll(t, map[string]func(int64) error{
		"save": func(round int64) error {
			defer saved.Store(round)
			return replace("f", saveText("source", round))
		},
		"save the others": func(int64) error {
			return errors.Join(replace("g", "g"), os.Symlink("f", source("link.new")), os.Rename(source("link.new"), source("link")))
		},
		"read":             read(f),
		"read too":         read(f),
		"read by the link": read(filepath.Join(m.Point, "link")),
		"ask": func(int64) error {
			_, statErr := os.Stat(f)
			_, listErr := os.ReadDir(m.Point)
			_, xattrErr := unix.Listxattr(f, nil)
			return errors.Join(statErr, listErr, xattrErr, unix.Access(f, unix.R_OK|unix.W_OK))
		},
		"change": func(int64) error {
			return errors.Join(os.Chmod(g, 0o644), os.Chtimes(g, time.Now(), time.Now()), os.Truncate(g, 1), os.WriteFile(g, []byte("mount"), 0o644))
		},
	})
}

func TestNoSaveInTheSourceIsLostToAChangeInTheMount(t *testing.T) {
	t.Parallel()
	changes := map[string]func(path, text string) error{
		"renamed-over": func(path, text string) error {
			return errors.Join(os.WriteFile(path+".new", []byte(text), 0o644), os.Rename(path+".new", path))
		},
		"removed": func(path, _ string) error {
			if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		},
		"truncated": func(path, text string) error {
			err := os.WriteFile(path, []byte(text), 0o644)
			if rig.LikeMac && errors.Is(err, fs.ErrPermission) {
				return nil // The file has just lost its name, and macOS cannot reopen it for writing.
			}
			return err
		},
	}
	r, m := mountWith(t, nil, "--max-files", "100000000")
	displaced := r.Dir("displaced")
	steps, saves := map[string]func(int64) error{}, map[string]*atomic.Int64{}
	for name, change := range changes {
		saves[name] = new(atomic.Int64)
		// This side keeps what it displaces, so only the mount can lose anything.
		steps["save what is "+name] = func(round int64) error {
			time.Sleep(time.Millisecond)
			saves[name].Store(round)
			return swapInto(filepath.Join(m.Source, name), filepath.Join(displaced, fmt.Sprint(name, round)), saveText(name, round))
		}
		steps[name] = func(round int64) error {
			time.Sleep(time.Millisecond)
			return change(filepath.Join(m.Point, name), saveText("mount", round))
		}
	}
	repeatAll(t, steps)
	m.Unmount()

	found := map[string]bool{}
	mustSucceed(t, filepath.WalkDir(r.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			side, number, _ := parseSave(r.Read(path))
			found[fmt.Sprint(side, number)] = true
		}
		return err
	}))
	for name, last := range saves {
		for number := int64(1); number <= last.Load(); number++ {
			if !found[fmt.Sprint(name, number)] {
				t.Errorf("save %d of the file that is %s is nowhere", number, name)
			}
		}
	}
}

// swapInto saves text at path, and leaves what was there at aside.
func swapInto(path, aside, text string) error {
	if err := os.WriteFile(aside, []byte(text), 0o644); err != nil {
		return err
	}
	for {
		err := unix.Renameat2(unix.AT_FDCWD, aside, unix.AT_FDCWD, path, unix.RENAME_EXCHANGE)
		if errors.Is(err, unix.ENOENT) {
			err = unix.Renameat2(unix.AT_FDCWD, aside, unix.AT_FDCWD, path, unix.RENAME_NOREPLACE)
		}
		if !errors.Is(err, unix.EEXIST) {
			return err
		}
	}
}
