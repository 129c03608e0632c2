package rig

import (
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// caller is who seems to run a command. The zero value is a script: no terminal and no agent.
type caller struct {
	terminal bool
	agent    string // the parent's name
	ownName  string //nolint:unused,nolintlint // Windows cannot run a program under another name
}

func (r *Rig) with(change func(*Rig)) *Rig {
	changed := *r
	change(&changed)
	return &changed
}

// In runs commands in dir, in place of the home folder.
func (r *Rig) In(dir string) *Rig { return r.with(func(r *Rig) { r.dir = dir }) }

// Env adds NAME=value variables.
func (r *Rig) Env(variables ...string) *Rig {
	return r.with(func(r *Rig) { r.env = slices.Concat(r.env, variables) })
}

// Stdin gives commands this input; on a terminal it is typed.
func (r *Rig) Stdin(text string) *Rig { return r.with(func(r *Rig) { r.stdin = text }) }

// Timeout replaces the minute that a command or a wait may take.
func (r *Rig) Timeout(limit time.Duration) *Rig { return r.with(func(r *Rig) { r.timeout = limit }) }

// AsAgent runs each command as the child of a process named claude. After AsPerson it has a terminal too.
func (r *Rig) AsAgent() *Rig { return r.with(func(r *Rig) { r.caller.agent = "claude" }) }

// Run runs a program in a process group of its own, and waits for it.
func (r *Rig) Run(program string, args ...string) *Result {
	r.T.Helper()
	return r.Start(program, args...).Wait()
}

// Guardian runs the binary under test.
func (r *Rig) Guardian(args ...string) *Result {
	r.T.Helper()
	return r.Run("guardian", args...)
}

// Sh runs a bash script, in which guardian is on the PATH and args are $1 and so on.
func (r *Rig) Sh(script string, args ...string) *Result {
	r.T.Helper()
	return r.StartSh(script, args...).Wait()
}

// StartSh is Sh in the background.
func (r *Rig) StartSh(script string, args ...string) *Process {
	r.T.Helper()
	return r.startShell(script, args)
}

// Process is a command in the background.
type Process struct {
	PID int // also its process group

	rig            *Rig
	line           string
	stdout, stderr output
	terminal       //nolint:unused,nolintlint // there is none on Windows
	exited         chan struct{}
	status         int
}

func (r *Rig) pipe() (read, write *os.File) {
	read, write, err := os.Pipe()
	r.check(err)
	return read, write
}

// connectPipes returns the command's ends of its three streams.
func (p *Process) connectPipes() []*os.File {
	r := p.rig
	stdin, input := r.pipe()
	stdout, stdoutEnd := r.pipe()
	stderr, stderrEnd := r.pipe()
	go func() {
		_, _ = input.WriteString(r.stdin)
		input.Close()
	}()
	p.stdout.collect(stdout)
	p.stderr.collect(stderr)
	return []*os.File{stdin, stdoutEnd, stderrEnd}
}

// Running reports whether the command has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Output returns what the command has printed so far, on both streams.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// Wait returns the command's result. After the time-out it kills the command and fails the test.
func (p *Process) Wait() *Result {
	p.rig.T.Helper()
	if !p.finish() {
		p.rig.T.Fatalf("%s did not end within %s; it printed:\n%s", p.line, p.rig.timeout, p.Output())
	}
	result := &Result{Status: p.status, Stdout: p.stdout.String(), Stderr: p.stderr.String(), t: p.rig.T, line: p.line}
	if p.rig.caller.terminal {
		result.Stdout = strings.ReplaceAll(result.Stdout, "\r\n", "\n")
	}
	return result
}

func (p *Process) finish() (inTime bool) {
	select {
	case <-p.exited:
	case <-time.After(p.rig.timeout):
		p.kill()
		return false
	}
	p.stdout.drain()
	p.stderr.drain()
	return true
}

// output gathers one stream.
type output struct {
	mu     sync.Mutex
	text   strings.Builder
	closed chan struct{}
}

func (o *output) collect(stream *os.File) {
	o.closed = make(chan struct{})
	go func() {
		defer close(o.closed)
		defer stream.Close()
		_, _ = io.Copy(o, stream)
	}()
}

// drain gives up on a stream that a child left in the background still holds.
func (o *output) drain() {
	if o.closed != nil {
		select {
		case <-o.closed:
		case <-time.After(2 * time.Second):
		}
	}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
