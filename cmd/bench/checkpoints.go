//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// callsPerRound is how many calls of each sort are timed in one round.
const callsPerRound = 5

// measureCheckpoints times the hook where nothing is mounted, beside the git calls by which OpenCode takes a snapshot.
func (l *lab) measureCheckpoints(sizes []int) error {
	var projects []*project
	for _, files := range sizes {
		p := &project{lab: l, dir: filepath.Join(l.root, fmt.Sprint("project-", files)), files: files}
		if err := p.measure(); err != nil {
			return err
		}
		projects = append(projects, p)
	}
	fmt.Println("Times are in milliseconds. A call is both of its hooks.")
	table := newTable(projects)
	table.row("files", func(p *project) string { return strconv.Itoa(p.files) })
	for _, step := range []string{firstBaseline, firstSnapshot, firstBorrowing, changingCall, twoSnapshots, editCall, readingCall} {
		table.row(step, func(p *project) string { return fmt.Sprintf("%.1f", median(p.times[step])) })
	}
	table.row("call over snapshots", func(p *project) string {
		return fmt.Sprintf("%.2f", median(p.times[changingCall])/median(p.times[twoSnapshots]))
	})
	table.row("peak MB", func(p *project) string { return fmt.Sprint(p.peakKB / 1000) })
	return table.Flush()
}

// What is timed on each project.
const (
	firstBaseline, firstSnapshot, firstBorrowing = "first baseline", "first snapshot", "with borrowed objects"
	changingCall, twoSnapshots                   = "changing call", "two snapshots"
	editCall, readingCall                        = "edit", "read-only call"
)

// project is a committed tree. Its methods gather their failures in err.
type project struct {
	*lab
	dir          string
	shadow       shadowGit
	files, calls int
	times        map[string][]float64
	peakKB       int64 // of guardian's processes
	err          error
}

func (p *project) measure() error {
	p.times = map[string][]float64{}
	note := func(step string, milliseconds float64) { p.times[step] = append(p.times[step], milliseconds) }
	p.make()
	note(firstSnapshot, p.firstSnapshot("plain", ""))
	note(firstBorrowing, p.firstSnapshot("borrowing", filepath.Join(p.dir, ".git", "objects")))
	unix.Sync()
	note(firstBaseline, p.guardianTakes("", "checkpoint"))
	for i := range p.rounds * callsPerRound {
		note(changingCall, p.call("Bash", map[string]string{"command": "make format"}, i))
		note(editCall, p.call("Edit", map[string]string{"file_path": p.file(i), "old_string": "a", "new_string": "b"}, i))
		note(readingCall, p.call("Bash", map[string]string{"command": "ls"}, -1))
		p.timed(p.shadow.snapshot) // It catches up, which does not count.
		before := p.timed(p.shadow.snapshot)
		p.change(i)
		note(twoSnapshots, before+p.timed(p.shadow.snapshot))
	}
	p.checkRecorded()
	return p.err
}

func (p *project) timed(work func() error) (milliseconds float64) {
	start := time.Now()
	p.err = cmp.Or(p.err, work())
	return time.Since(start).Seconds() * 1000
}

func (p *project) file(i int) string { return filepath.Join(p.dir, treeFile(i*7919%p.files, 12)) }

// make writes distinct text files of 200 bytes to 25 kB, twelve to a folder.
func (p *project) make() {
	random := rand.New(rand.NewPCG(uint64(p.files), 0))
	for i := 0; i < p.files && p.err == nil; i++ {
		var text []byte
		for size := 200 << random.IntN(8); len(text) < size; {
			text = fmt.Appendf(text, "\tvalue%d := compute(%d)\n", random.IntN(50), random.IntN(1e6))
		}
		file := filepath.Join(p.dir, treeFile(i, 12))
		p.err = errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, text, 0o644))
	}
	p.script(`git init -q; git -c core.bigFileThreshold=1 add -A; git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm start; git repack -qd`)
}

func (p *project) script(script string, args ...string) (printed string) {
	if p.err == nil {
		printed, p.err = p.sh(p.dir, script, args...)
	}
	return printed
}

// guardianTakes starts no shell, whose own start would be timed too.
func (p *project) guardianTakes(input string, args ...string) float64 {
	return p.timed(func() error {
		command := exec.CommandContext(p.ctx, p.guardian, args...)
		command.Dir, command.Env, command.Stdin = p.dir, p.env, strings.NewReader(input)
		if _, err := command.Output(); err != nil {
			return fmt.Errorf("guardian %s: %w", strings.Join(args, " "), err)
		}
		p.peakKB = max(p.peakKB, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		return nil
	})
}

func (p *project) change(i int) {
	f, err := os.OpenFile(p.file(i), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = fmt.Fprintln(f, "// change", time.Now())
		err = errors.Join(err, f.Close())
	}
	p.err = errors.Join(p.err, err)
}

// call sends the events around a tool call as Claude Code does. It changes the file of that number, if there is one.
func (p *project) call(tool string, input map[string]string, file int) float64 {
	p.calls++
	event := func(name string) float64 {
		payload, _ := json.Marshal(map[string]any{
			"hook_event_name": name, "session_id": "bench", "tool_use_id": fmt.Sprint("call-", p.files, "-", p.calls),
			"cwd": p.dir, "tool_name": tool, "tool_input": input,
		})
		return p.guardianTakes(string(payload), "hook")
	}
	before := event("PreToolUse")
	if file >= 0 {
		p.change(file)
	}
	return before + event("PostToolUse")
}

// checkRecorded keeps a hook that did nothing from passing as quick.
func (p *project) checkRecorded() {
	log := p.script(`"$GUARDIAN" log --json --limit 0`)
	if recorded := strings.Count(log, `"make format"`); p.err == nil && recorded != p.rounds*callsPerRound {
		p.err = fmt.Errorf("the hook recorded %d of %d commands", recorded, p.rounds*callsPerRound)
	}
}

func (p *project) firstSnapshot(name, borrowed string) float64 {
	p.shadow = shadowGit{dir: p.dir, repository: p.dir + "." + name, env: p.env}
	p.err = cmp.Or(p.err, p.shadow.create(borrowed))
	unix.Sync()
	return p.timed(p.shadow.firstSnapshot)
}
