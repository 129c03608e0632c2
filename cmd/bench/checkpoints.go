//go:build linux

package main

import (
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
	"text/tabwriter"
	"time"

	"golang.org/x/sys/unix"
)

// callsPerRound is how many calls of each sort are timed in one round.
const callsPerRound = 5

// shadowSetup makes the repository $1 in which OpenCode keeps its snapshots.
const shadowSetup = `git init -q --bare "$1"
	for setting in core.bare=false core.autocrlf=false core.fsmonitor=false feature.manyFiles=true index.version=4 core.untrackedCache=true; do
		git --git-dir "$1" config "${setting%=*}" "${setting#*=}"
	done`

// measureCheckpoints times the hook where nothing is mounted, beside the git calls by which OpenCode takes a snapshot.
func (l *lab) measureCheckpoints(sizes []string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "files\tfirst baseline\tfirst snapshot\twith borrowed objects\tpeak MB\tchanging call\ttwo snapshots\tratio\tedit\tread-only\t")
	for _, size := range sizes {
		files, err := strconv.Atoi(size)
		if err != nil || files < 1 {
			return fmt.Errorf("%q is not a number of files", size)
		}
		p := &project{lab: l, dir: filepath.Join(l.root, "project-"+size), files: files}
		row, err := p.measure()
		if err != nil {
			return err
		}
		fmt.Fprintln(table, row)
	}
	fmt.Println("Times are in milliseconds. A call is both of its hooks.")
	return table.Flush()
}

// project is a committed tree. Its methods do nothing once one has failed.
type project struct {
	*lab
	dir, shadow  string
	files, calls int
	peakKB       int64 // of guardian's processes
	err          error
}

func (p *project) measure() (string, error) {
	p.make()
	firstSnapshot := p.firstSnapshot("plain", "")
	borrowing := p.firstSnapshot("borrowing", filepath.Join(p.dir, ".git", "objects"))
	unix.Sync()
	firstBaseline := p.guardianTakes("", "checkpoint")
	var changing, snapshots, edits, reads []float64
	for i := range p.rounds * callsPerRound {
		changing = append(changing, p.call("Bash", map[string]string{"command": "make format"}, i))
		edits = append(edits, p.call("Edit", map[string]string{"file_path": p.file(i), "old_string": "a", "new_string": "b"}, i))
		reads = append(reads, p.call("Bash", map[string]string{"command": "ls"}, -1))
		p.snapshot() // It catches up, which is not timed.
		before := timed(p.snapshot)
		p.change(i)
		snapshots = append(snapshots, before+timed(p.snapshot))
	}
	p.checkRecorded()
	return fmt.Sprintf("%d\t%.0f\t%.0f\t%.0f\t%d\t%.1f\t%.1f\t%.2f\t%.1f\t%.1f\t", p.files, firstBaseline, firstSnapshot, borrowing, p.peakKB/1000,
		median(changing), median(snapshots), median(changing)/median(snapshots), median(edits), median(reads)), p.err
}

func timed(work func()) (milliseconds float64) {
	start := time.Now()
	work()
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

// start runs a program without a shell, whose own start would be timed too.
func (p *project) start(input, program string, args ...string) (output string, peakKB int64, err error) {
	command := exec.CommandContext(p.ctx, program, args...)
	command.Dir, command.Env, command.Stdin = p.dir, p.env, strings.NewReader(input)
	printed, err := command.Output()
	if err != nil {
		return "", 0, fmt.Errorf("%s %s: %w", program, strings.Join(args, " "), err)
	}
	return string(printed), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss, nil
}

func (p *project) guardianTakes(input string, args ...string) float64 {
	return timed(func() {
		_, peakKB, err := p.start(input, p.guardian, args...)
		p.peakKB, p.err = max(p.peakKB, peakKB), errors.Join(p.err, err)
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

func (p *project) git(input string, args ...string) (string, error) {
	printed, _, err := p.start(input, "git", append([]string{"--git-dir", p.shadow, "--work-tree", p.dir}, args...)...)
	return printed, err
}

// firstSnapshot adds the tree without naming each file, which is quicker than what OpenCode does.
func (p *project) firstSnapshot(name, borrowed string) float64 {
	p.shadow = p.dir + "." + name
	p.script(shadowSetup+`; test -z "$2" || echo "$2" > "$1/objects/info/alternates"`, p.shadow, borrowed)
	unix.Sync()
	return timed(func() {
		_, addErr := p.git("", "add", "--all")
		_, err := p.git("", "write-tree")
		p.err = errors.Join(p.err, addErr, err)
	})
}

func (p *project) snapshot() {
	_, _, excludeErr := p.start("", "git", "rev-parse", "--git-path", "info/exclude")
	var untracked string
	listed := make(chan error)
	go func() {
		var err error
		untracked, err = p.git("", "ls-files", "--others", "--exclude-standard", "-z")
		listed <- err
	}()
	changed, err := p.git("", "diff-files", "--name-only", "-z")
	p.err = errors.Join(p.err, excludeErr, err, <-listed)
	if paths := changed + untracked; paths != "" {
		_, _, _ = p.start(paths, "git", "check-ignore", "--no-index", "--stdin", "-z") // It fails where none is ignored.
		_, err = p.git(paths, "add", "--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	_, writeErr := p.git("", "write-tree")
	p.err = errors.Join(p.err, err, writeErr)
}
