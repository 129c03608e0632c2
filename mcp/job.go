package mcp

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/background"
	"github.com/guardian-fs/guardian/guard/fallback"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const (
	// politeTime is how long processes get to end by themselves, and killTime how long to die.
	politeTime = 2 * time.Second
	killTime   = 10 * time.Second
	// strayTime is how long output is awaited from what a finished command left running.
	strayTime = 250 * time.Millisecond
)

// job is a command and all that it starts. A background job's exported fields are its record.
type job struct {
	ID       string
	Command  string // with secrets masked
	Dir      string
	Process  proc.ID
	Started  time.Time
	Exit     *int    // known if the server that started it saw it end
	Recorder proc.ID // of a background job's output
	fallback.Ticket

	line     string
	in       *workspace.Client // the workspace around Dir
	exited   chan struct{}
	exitCode int
	group    processGroup
	warning  string // the screen's
	readOnly bool

	record       sessions.Call
	checkpointed []workspace.Kept
}

func newJob(line, dir string, in *workspace.Client) *job {
	info := workspace.InfoOf(line)
	info.Dir = dir
	return &job{ID: info.Call, Command: shorten(info.Command), Dir: dir, line: line, in: in, record: sessions.NewJob(info)}
}

func (j *job) start(stdout, stderr io.Writer) error {
	command := shellCommand(j.line)
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = j.Dir, stdout, stderr, strayTime
	command.Env = append(command.Environ(), proc.JobVariable+"="+j.ID)
	j.Started, j.exited = time.Now(), make(chan struct{})
	if err := background.StartWithoutInherited(command); err != nil {
		return fmt.Errorf("start the command: %w", err)
	}
	j.Process.PID, j.group = command.Process.Pid, groupOf(command.Process)
	// Until it is waited for, the pid stays its own even if it has ended.
	if p, err := proc.Lookup(command.Process.Pid); err == nil {
		j.Process, j.Began = p.ID, p.ID
	}
	go func() {
		defer close(j.exited)
		_ = command.Wait() // The state says all that matters.
		j.exitCode = exitCode(command.ProcessState)
	}()
	return nil
}

func (j *job) isInMount() bool { return j.in.Mount != nil && j.in.Root() == j.in.Mount.Point }

// made reports whether a mount's operation came from the job.
func (j *job) made(op workspace.Operation) bool { return op.Call == j.ID }

// reused reports whether the job's pid now belongs to another process.
func (j *job) reused() bool {
	p, err := proc.Lookup(j.Process.PID)
	return err == nil && p.ID != j.Process
}

// members returns the running processes of the job: the command, those known
// from before, those with its mark or in its session, and all their descendants.
func (j *job) members(all []*proc.Process, known []proc.ID) (members []proc.ID) {
	children := map[int][]*proc.Process{}
	var queue []*proc.Process
	// A session's id is not given out again while a process is in it, so one of ours in it proves it ours.
	ownSession := false
	for _, p := range all {
		if p.Start < j.Process.Start || p.PID == os.Getpid() {
			continue
		}
		children[p.PPID] = append(children[p.PPID], p)
		if p.ID == j.Process || slices.Contains(known, p.ID) || p.Getenv(proc.JobVariable) == j.ID {
			queue, ownSession = append(queue, p), ownSession || p.SID == j.Process.PID
		}
	}
	for _, p := range all {
		if ownSession && p.SID == j.Process.PID {
			queue = append(queue, p)
		}
	}
	for seen := map[proc.ID]bool{}; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !seen[p.ID] {
			seen[p.ID] = true
			// Windows keeps a dead parent's pid, which a younger process may have by now.
			queue = append(queue, slices.DeleteFunc(children[p.PID], func(child *proc.Process) bool { return child.Start < p.Start })...)
			if !p.Zombie {
				members = append(members, p.ID)
			}
		}
	}
	return members
}

// kill asks the job's processes to end, then makes them, and returns how many there were.
func (j *job) kill() (int, error) {
	var known []proc.ID
	for start := time.Now(); ; time.Sleep(10*time.Millisecond + time.Since(start)/20) {
		all, err := proc.All()
		if err != nil {
			return len(known), fmt.Errorf("list the processes: %w", err)
		}
		members, force := j.members(all, known), time.Since(start) > politeTime
		for _, id := range members {
			fresh := !slices.Contains(known, id)
			if fresh {
				known = append(known, id)
			}
			if fresh || force {
				err = errors.Join(err, signal(id, force))
			}
		}
		j.group.terminate()
		if len(members) == 0 {
			return len(known), nil
		}
		if time.Since(start) > killTime {
			return len(known), errors.Join(fmt.Errorf("process %d could not be ended", members[0].PID), err)
		}
	}
}

// signal takes hold of the process before it compares the start time. On Linux
// and Windows that hold is a handle, so no other process can get the signal.
func signal(id proc.ID, force bool) error {
	process, err := os.FindProcess(id.PID)
	if err != nil {
		return nil // It has gone.
	}
	defer func() { _ = process.Release() }()
	if !id.Alive() {
		return nil
	}
	if force {
		return process.Kill()
	}
	return askToEnd(process)
}
