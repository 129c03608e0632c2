//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	playCommand = "play-session"
	// typingTime is how long the person takes over the first prompt. It is not counted.
	typingTime = 3 * time.Second
)

// play is what the stand-in for an agent is to do.
type play struct {
	Prompts [][]toolCall
	// Hook is given every event, and Screen those before a tool.
	Hook, Screen string
	Snapshots    bool // by shadow git, before and after each call that may write
}

// player makes tool calls as Claude Code does: edits in its own process, commands and hooks in shells.
type player struct {
	play
	dir     string
	shadow  shadowGit
	event   map[string]any
	seconds map[string]float64 // by kind of call
}

// playSession reads a play from standard input, and prints the seconds that each kind of call took.
func playSession() error {
	p := player{seconds: map[string]float64{}}
	if err := json.NewDecoder(os.Stdin).Decode(&p.play); err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	p.dir, p.event = dir, map[string]any{"session_id": fmt.Sprint("bench-", time.Now().UnixNano()), "cwd": dir, "permission_mode": "default"}
	if err := p.timed("prompt", func() error { return p.send(p.Hook, "SessionStart") }); err != nil {
		return err
	}
	if p.Snapshots {
		p.shadow = shadowGit{dir: dir, repository: dir + ".shadow"}
		if err := errors.Join(p.shadow.create(""), p.shadow.firstSnapshot()); err != nil {
			return err
		}
	}
	time.Sleep(typingTime)
	for number, calls := range p.Prompts {
		if err := p.answer(number, calls); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(p.seconds)
}

func (p *player) answer(prompt int, calls []toolCall) error {
	p.event["prompt_id"], p.event["prompt"] = fmt.Sprint(prompt), "Go on with the work"
	if err := p.timed("prompt", func() error { return p.send(p.Hook, "UserPromptSubmit") }); err != nil {
		return err
	}
	for number, call := range calls {
		p.event["tool_use_id"] = fmt.Sprint(prompt, "-", number)
		if err := p.timed(call.Kind, func() error { return p.use(call) }); err != nil {
			return fmt.Errorf("%s %s: %w", call.Tool, call.Target, err)
		}
	}
	delete(p.event, "tool_response")
	return p.timed("prompt", func() error { return p.send(p.Hook, "Stop") })
}

func (p *player) timed(kind string, do func() error) error {
	defer func(start time.Time) { p.seconds[kind] += time.Since(start).Seconds() }(time.Now())
	return do()
}

func (p *player) use(call toolCall) error {
	// No two sessions make the same edit, or a build cache would serve the later ones.
	addition := fmt.Sprintln("// A line from", p.event["session_id"])
	file := filepath.Join(p.dir, call.Target)
	input := map[string]string{"file_path": file, "new_string": addition}
	if call.Tool == "Bash" {
		input = map[string]string{"command": call.Target}
	}
	p.event["tool_name"], p.event["tool_input"] = call.Tool, input
	delete(p.event, "tool_response")
	snapshot := p.shadow.snapshot
	if !p.Snapshots || call.Kind == "read" || call.Kind == "search" {
		snapshot = func() error { return nil }
	}
	var output []byte
	for _, step := range []func() error{
		func() error { return p.send(p.Hook+p.Screen, "PreToolUse") },
		snapshot,
		func() (err error) { output, err = act(call, file, addition); return err },
		snapshot,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	const longestOutput = 30_000
	p.event["tool_response"] = map[string]string{"stdout": string(output[:min(len(output), longestOutput)])}
	return p.send(p.Hook, "PostToolUse")
}

func act(call toolCall, file, addition string) ([]byte, error) {
	switch call.Tool {
	case "Read":
		return os.ReadFile(file)
	case "Write":
		return nil, os.WriteFile(file, []byte(strings.Repeat(addition, 100)), 0o644)
	case "Edit":
		content, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(file+".tmp", append(content, addition...), 0o644)
		}
		if err == nil {
			err = os.Rename(file+".tmp", file)
		}
		return nil, err
	}
	command := exec.Command("bash", "-c", call.Target)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	output, err := command.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%w: %.500s", err, output)
	}
	return output, nil
}

// send fails if guardian stops the call. A peer's verdict is its own affair.
func (p *player) send(hook, event string) error {
	if hook == "" {
		return nil
	}
	p.event["hook_event_name"] = event
	payload, err := json.Marshal(p.event)
	if err != nil {
		return err
	}
	command := exec.Command("sh", "-c", hook)
	command.Stdin = bytes.NewReader(payload)
	output, err := command.CombinedOutput()
	if err != nil || hook == p.Hook && bytes.Contains(output, []byte("permissionDecision")) {
		return fmt.Errorf("%s answered %.500s (%w)", hook, output, err)
	}
	return nil
}
