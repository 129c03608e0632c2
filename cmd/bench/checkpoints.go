//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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
	table.row("peak MB", func(p *project) string { return fmt.Sprint(p.peak / 1e6) })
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
	dir    string
	shadow shadowGit
	files  int
	times  map[string][]float64
	peak   int64 // bytes of memory, of guardian's processes
	err    error
}

func (p *project) measure() error {
	p.times, p.used = map[string][]float64{}, usage{}
	note := func(step string, milliseconds float64) { p.times[step] = append(p.times[step], milliseconds) }
	p.make()
	note(firstSnapshot, p.firstSnapshot("plain", ""))
	note(firstBorrowing, p.firstSnapshot("borrowing", filepath.Join(p.dir, ".git", "objects")))
	unix.Sync()
	note(firstBaseline, p.timed(func() error {
		_, err := p.command(p.dir, nil, "checkpoint")
		return err
	}))
	for i := range p.rounds * callsPerRound {
		note(changingCall, p.call("Bash", map[string]string{"command": "make format"}, i))
		note(editCall, p.call("Edit", map[string]string{"file_path": p.file(i), "old_string": "a", "new_string": "b"}, i))
		note(readingCall, p.call("Bash", map[string]string{"command": "ls"}, -1))
		p.timed(p.shadow.snapshot) // It catches up, which does not count.
		before := p.timed(p.shadow.snapshot)
		p.err = cmp.Or(p.err, p.change(i))
		note(twoSnapshots, before+p.timed(p.shadow.snapshot))
	}
	p.peak = p.used.memory
	p.checkRecorded()
	return p.err
}

func (p *project) timed(work func() error) (milliseconds float64) {
	start := time.Now()
	err := work()
	p.err = cmp.Or(p.err, err)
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

func (p *project) change(i int) error {
	f, err := os.OpenFile(p.file(i), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(f, "// change", time.Now())
	return errors.Join(err, f.Close())
}

// call times the hooks around a tool call. It changes the file of that number, if there is one, which is not timed.
func (p *project) call(tool string, input map[string]string, file int) float64 {
	var changing float64
	work := func() error {
		if file >= 0 {
			changing = p.timed(func() error { return p.change(file) })
		}
		return nil
	}
	whole := p.timed(func() error { return p.hooked(p.dir, tool, input, work) })
	return whole - changing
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
