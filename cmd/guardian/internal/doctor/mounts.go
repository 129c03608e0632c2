package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// examineMounts reads the registry and touches no mount but the one at root.
func examineMounts(root string) []Check {
	if runtime.GOOS == "windows" {
		return nil
	}
	mounts, err := control.Mounts()
	if err != nil {
		return []Check{{"mounts", Failure, err.Error(), "correct that, then mount again"}}
	}
	var checks []Check
	for _, m := range mounts {
		checks = append(checks, examineMount(m))
	}
	for _, m := range control.Lapsed() {
		if _, isRegistered := control.Around(mounts, m.Point); !isRegistered {
			checks = append(checks, Check{"mounts", Failure, "the mount at " + m.Point + " has ended, by a restart or a crash",
				"guardian mount " + typed(m.Source) + " " + typed(m.Point) + ", or to forget it, guardian unmount " + typed(m.Point)})
		}
	}
	if m, mounted := control.Around(mounts, root); mounted && m.Live {
		if problem := workspace.RefreshSettings(context.Background(), m, true); problem != "" {
			checks = append(checks, Check{"mounts", Failure, m.Point + " goes by earlier settings: " + problem, "correct that file"})
		}
	}
	return checks
}

func examineMount(m control.Mount) Check {
	again := "guardian unmount " + typed(m.Point) + ", then mount again"
	switch {
	case !m.Live:
		return Check{"mounts", Failure, "the daemon for " + m.Point + " has died", again}
	case m.SourceDeleted():
		return Check{"mounts", Failure, fmt.Sprintf("the folder %s that is mounted at %s has been deleted", m.MountedAs, m.Point), again}
	case m.SourceMoved():
		return Check{"mounts", Warning, fmt.Sprintf("%s has been moved to %s, and that is what %s guards", m.MountedAs, m.Source, m.Point), again}
	}
	return Check{"mounts", OK, fmt.Sprintf("%s is guarded at %s", m.Source, m.Point), ""}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
