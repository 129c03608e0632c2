//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"syscall"
	"time"
)

// usage is what some processes have cost.
type usage struct {
	cpu    time.Duration
	memory int64 // bytes, of the largest
}

func (u *usage) add(used *syscall.Rusage) {
	u.cpu += time.Duration(used.Utime.Nano() + used.Stime.Nano())
	u.memory = max(u.memory, int64(used.Maxrss)*1024) //nolint:unconvert // It is narrower on some processors.
}

// command runs one of guardian's. It starts no shell, whose own start would be timed too.
func (l *lab) command(dir string, input []byte, args ...string) ([]byte, error) {
	command := exec.CommandContext(l.ctx, l.guardian, args...)
	var complaint bytes.Buffer
	command.Dir, command.Env, command.Stdin, command.Stderr = dir, l.env, bytes.NewReader(input), &complaint
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	printed, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("guardian %s: %w: %.500s", args[0], err, complaint.String())
	}
	l.used.add(command.ProcessState.SysUsage().(*syscall.Rusage))
	return printed, nil
}

// hooked calls the hook around a tool's work as Claude Code does. It fails if the hook has anything to say.
func (l *lab) hooked(dir, tool string, input map[string]string, work func() error) error {
	l.calls++
	send := func(event string) error {
		payload, _ := json.Marshal(map[string]any{
			"session_id": "bench", "cwd": dir, "hook_event_name": event,
			"tool_name": tool, "tool_input": input, "tool_use_id": fmt.Sprint("call", l.calls),
		})
		answer, err := l.command(dir, payload, "hook")
		if len(answer) > 0 {
			return fmt.Errorf("the hook answered %s", answer)
		}
		return err
	}
	return errors.Join(send("PreToolUse"), work(), send("PostToolUse"))
}

// daemonPID returns the process that serves guardian's only mount.
func (l *lab) daemonPID() (int, error) {
	var status struct{ Mounts []struct{ PID int } }
	printed, err := l.command(l.root, nil, "status", "--json")
	if err != nil || json.Unmarshal(printed, &status) != nil || len(status.Mounts) != 1 {
		return 0, errors.Join(errors.New("guardian's status does not list one mount"), err)
	}
	return status.Mounts[0].PID, nil
}
