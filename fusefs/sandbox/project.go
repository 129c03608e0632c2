//go:build linux || darwin

package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/fusefs/daemon"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// projectAround returns the root of the project around dir, else dir. It returns "" if neither can be guarded.
func projectAround(dir string) string {
	for _, folder := range []string{config.FindProject(dir).Root, dir} {
		if folder != "" && canGuard(folder) == nil {
			return folder
		}
	}
	return ""
}

// canGuard says why a real path cannot be a guarded folder.
func canGuard(folder string) error {
	runtime, err := config.RuntimePath()
	if err != nil {
		return err
	}
	top, _, _ := strings.Cut(folder[1:], "/")
	switch info, err := os.Stat(folder); {
	case err != nil:
		return errors.Unwrap(err)
	case !info.IsDir():
		return unix.ENOTDIR
	case subpath.Within(paths.Resolve(runtime), folder):
		return errors.New("it holds the temporary folder")
	case top == "proc", top == "sys", top == "dev" && !strings.HasPrefix(folder, "/dev/shm/"):
		return errors.New("it belongs to the kernel")
	}
	return unix.Access(folder, unix.R_OK|unix.W_OK|unix.X_OK)
}

// writableFolders resolves the values of --write.
func (r Request) writableFolders() (folders []string, err error) {
	for _, name := range r.Write {
		folder, err := daemon.Resolve(config.ExpandHome(name))
		if err == nil {
			err = canGuard(folder)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot guard --write %q (%w): give an existing folder that you may change", name, err)
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

func liveMounts() ([]control.Mount, error) {
	mounts, err := control.Mounts()
	return slices.DeleteFunc(mounts, func(m control.Mount) bool { return !m.Live }), err
}

// runWithProjectAlone mounts the project in place for as long as the command runs.
func (r Request) runWithProjectAlone(shortfall *Shortfall) (outcome *Outcome, err error) {
	if err := r.accept(shortfall); err != nil {
		return nil, err
	}
	dir, err := daemon.Resolve(".")
	if err != nil {
		return nil, err
	}
	folders, err := r.writableFolders()
	if err != nil {
		return nil, err
	}
	project := projectAround(dir)
	if project == "" || config.HoldsHome(project) {
		return nil, fmt.Errorf("%s is no project, so nothing would be guarded: change to a project's folder", dir)
	}
	mark := cmp.Or(os.Getenv(proc.RunVariable), newMark())
	outcome = newOutcome(mark)
	for _, folder := range append(folders, project) {
		m, release, err := r.useMount(folder)
		if err != nil {
			return nil, err
		}
		defer func() {
			if err := release(); err != nil && outcome != nil {
				outcome.Problems = append(outcome.Problems, err)
			}
		}()
		if inside, ok := subpath.InRoot(dir, m.Source); ok {
			dir = filepath.Join(m.Point, inside)
		}
		outcome.Sources = append(outcome.Sources, m.Source)
	}
	outcome.Exit, err = r.runIn(dir, mark)
	return outcome, err
}

// useMount returns the mount around folder, which it starts if there is none.
// release then ends it, unless something still uses it.
func (r Request) useMount(folder string) (m control.Mount, release func() error, err error) {
	mounts, err := liveMounts()
	if err != nil {
		return m, nil, err
	}
	if m, mounted := control.Around(mounts, folder); mounted {
		return m, func() error { return nil }, nil
	}
	target, err := daemon.Prepare(folder, "")
	if err != nil {
		return m, nil, &CannotMount{err}
	}
	if _, err := daemon.Start(folder, append(slices.Clip(r.MountArgs), target.Source, target.Point)); err != nil {
		return m, nil, &CannotMount{err}
	}
	mounts, err = liveMounts()
	m, _ = control.Around(mounts, folder)
	return m, func() error {
		if err := errors.Join(os.Chdir("/"), daemon.Unmount(m, false)); err != nil {
			return fmt.Errorf("%s stays mounted until 'guardian unmount' ends it: %w", m.Point, err)
		}
		return nil
	}, err
}

// RunUnconfined runs a command as a run does, for a caller that guards it by other means and has set proc.RunVariable.
func RunUnconfined(command []string) (Exit, error) { return Request{Command: command}.runIn(".", "") }

// runIn runs the command with no confinement of its own.
func (r Request) runIn(dir, mark string) (Exit, error) {
	// Entering the folder anew is what leads into a mount that now covers it.
	if err := os.Chdir(dir); err != nil {
		return Exit{}, err
	}
	program, err := findProgram(r.Command[0])
	if err != nil {
		return Exit{}, err
	}
	command := &exec.Cmd{Path: program, Args: r.Command, Env: os.Environ()}
	if os.Getenv(proc.RunVariable) == "" {
		command.Env = append(command.Env, proc.RunVariable+"="+mark)
	}
	job, err := startJob(command)
	if err != nil {
		return Exit{}, cannotStart(r.Command[0], err)
	}
	return job.wait()
}
