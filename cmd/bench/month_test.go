//go:build linux

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestASmallMonthKeepsTheTrashSmall(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	needNothingMissing(t)
	guardian := os.Getenv("GUARDIAN_TEST_BINARY")
	if guardian == "" {
		guardian = filepath.Join(t.TempDir(), "guardian")
		if output, err := exec.Command("go", "build", "-o", guardian, "../guardian").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	if err := run(options{guardian: guardian, dir: t.TempDir(), rounds: 1, month: 0.02}); err != nil {
		t.Fatal(err)
	}
}

func needNothingMissing(t *testing.T) {
	device, missing := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if missing == nil {
		device.Close()
	}
	for _, program := range []string{"fusermount3", "git", "python3"} {
		_, err := exec.LookPath(program)
		missing = errors.Join(missing, err)
	}
	if missing != nil && os.Getenv("CI") != "" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}
