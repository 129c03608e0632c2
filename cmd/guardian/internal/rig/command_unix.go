//go:build unix

package rig

import (
	"bufio"
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
)

// terminal is the test's end of a command's terminal, if it has one.
type terminal struct{ input *os.File }

// AsPerson runs commands on a terminal of their own. All their output is in Stdout.
func (r *Rig) AsPerson() *Rig { return r.with(func(r *Rig) { r.caller.terminal = true }) }

// Named calls commands by another name. Under Named("claude"), Sh is the
// agent's own process, and its built-in commands and redirections are the agent's.
func (r *Rig) Named(name string) *Rig { return r.with(func(r *Rig) { r.caller.ownName = name }) }

func (r *Rig) startShell(script string, args []string) *Process {
	r.T.Helper()
	return r.Start("bash", append([]string{"-c", script, "bash"}, args...)...)
}

// Start is Run in the background.
func (r *Rig) Start(program string, args ...string) *Process {
	r.T.Helper()
	p := &Process{rig: r, line: strings.Join(append([]string{program}, args...), " "), exited: make(chan struct{}), status: -1}
	self, err := os.Executable()
	r.check(err)
	launcher := exec.Command(self, append([]string{
		cmp.Or(r.caller.agent, "harness"), strconv.FormatBool(r.caller.terminal), r.dir, program, cmp.Or(r.caller.ownName, program),
	}, args...)...)
	launcher.Env = append(slices.Clip(r.env), stageVariable+"="+stageDetach)
	report, reportEnd := r.pipe()
	goAheadEnd, goAhead := r.pipe()
	ends := append(p.connect(), reportEnd, goAheadEnd)
	launcher.Stdin, launcher.Stdout, launcher.Stderr, launcher.ExtraFiles = ends[0], ends[1], ends[2], ends[3:]
	err = launcher.Run()
	for _, end := range append(ends, goAhead) {
		end.Close()
	}
	r.check(err)
	p.follow(report)
	return p
}

// connect returns the command's ends of its three streams.
func (p *Process) connect() []*os.File {
	r := p.rig
	if !r.caller.terminal {
		return p.connectPipes()
	}
	keyboard, terminal, err := pty.Open()
	r.check(err)
	r.check(pty.Setsize(keyboard, &pty.Winsize{Rows: 40, Cols: 120}))
	p.input = keyboard
	p.stdout.collect(keyboard)
	p.Type(r.stdin)
	return []*os.File{terminal, terminal, terminal}
}

func (p *Process) follow(report *os.File) {
	p.rig.T.Helper()
	_ = report.SetReadDeadline(time.Now().Add(p.rig.timeout))
	lines := bufio.NewScanner(report)
	lines.Scan()
	p.PID, _ = strconv.Atoi(lines.Text())
	if p.PID <= 1 {
		p.rig.T.Fatalf("cannot start %s: %s %v", p.line, lines.Text(), lines.Err())
	}
	_ = report.SetReadDeadline(time.Time{})
	go func() {
		defer close(p.exited)
		defer report.Close()
		if lines.Scan() {
			p.status, _ = strconv.Atoi(lines.Text())
		}
	}()
}

// Type sends keys to a command that has a terminal.
func (p *Process) Type(keys string) { _, _ = p.input.WriteString(keys) }

// Signal sends a signal to the command's process group.
func (p *Process) Signal(signal syscall.Signal) {
	if p.Running() {
		_ = syscall.Kill(-p.PID, signal)
	}
}

func (p *Process) kill() { p.Signal(syscall.SIGKILL) }
