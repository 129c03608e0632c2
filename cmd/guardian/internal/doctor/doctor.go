// Package doctor proves that protection works, by using guardian as people and
// agents do, and gives each failure its fix.
package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/hook"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// Status is a check's result.
type Status string

// The statuses. Only a failure means that something is not guarded as it should be.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failure Status = "failure"
)

// Check is one thing that was tried or examined.
type Check struct {
	Topic  string `json:"topic"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// Report is all that Examine found.
type Report struct {
	OK       bool      `json:"ok"`
	Checks   []Check   `json:"checks"`
	Settings []Setting `json:"settings"`
}

// Examine checks the user's installation as it applies in the workspace around
// dir, or around the current folder if dir is "". program is guardian's own path.
func Examine(program, dir string) (Report, error) {
	around, err := workspace.Find(dir)
	if err != nil {
		return Report{}, err
	}
	root := around.Source // where an agent works
	if around.Mount != nil {
		root = around.Mount.Point
	}
	settings, report := examineSettings(around.Source)
	makeRoom := "make sure that " + os.TempDir() + " is writable and has room; if it is, report this as a bug"
	checkpoints := prove("checkpoints", program, tryCheckpoint, "with nothing mounted, a delete that no command line showed was undone", makeRoom)
	fallback := prove("fallback", program, tryFallback, "with nothing mounted, an overwrite was undone and 'guardian rm' was restored", makeRoom)
	if runtime.GOOS != "windows" {
		mount := prove("mount", program, tryMount, "in a scratch mount, a deleted file came back and .env could not be overwritten",
			"do as that says; if it names no remedy, report it as a bug")
		// A mount that should run, and does not, is a failure of its own.
		if mount.Status == Failure && checkpoints.Status == OK && settings.Checkpoints {
			mount.Status, mount.Detail = Warning, "only checkpoints can guard your projects: "+mount.Detail
		}
		report.add(mount)
	}
	report.add(checkpoints, fallback)
	report.add(examineProject(dir)...)
	report.add(examineAgents(root)...)
	report.add(examineHookLog(hook.LogPath(), time.Now())...)
	report.add(examineMounts(root)...)
	report.add(examineStores(settings)...)
	report.OK = report.Count(Failure) == 0
	return report, nil
}

func (r *Report) add(checks ...Check) {
	for _, check := range checks {
		check.Detail, check.Fix = shortenHome(check.Detail), shortenHome(check.Fix)
		r.Checks = append(r.Checks, check)
	}
}

// Count returns how many checks have this status.
func (r Report) Count(status Status) (n int) {
	for _, check := range r.Checks {
		if check.Status == status {
			n++
		}
	}
	return n
}

const commandLimit = 30 * time.Second

// caller runs programs in a folder, with the given environment or else doctor's own.
type caller struct {
	dir string
	env []string
}

// call fails only if the program did not run to its end.
func (c caller) call(input string, words ...string) (hook.Reply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandLimit)
	defer cancel()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	keepLineIntact(command)
	command.Dir, command.Env, command.WaitDelay = c.dir, c.env, time.Second
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	err := command.Run()
	if ctx.Err() != nil {
		return hook.Reply{}, fmt.Errorf("%s did not end within %v", strings.Join(words, " "), commandLimit)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return hook.Reply{}, err
	}
	return hook.Reply{Stdout: stdout.String(), Stderr: stderr.String(), Status: command.ProcessState.ExitCode()}, nil
}

// run fails unless the program succeeds.
func (c caller) run(words ...string) error {
	reply, err := c.call("", words...)
	if err == nil && reply.Status != 0 {
		message := strings.TrimPrefix(strings.TrimSpace(reply.Stderr), "guardian: ")
		err = fmt.Errorf("%s failed with status %d: %s", words[1], reply.Status, message)
	}
	return err
}
