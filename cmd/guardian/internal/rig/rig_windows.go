package rig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A command is started by a copy of the test binary, under the name of a harness or an agent.
// The test binary is also the shell, since neither Windows nor Wine is sure to have one.
const (
	stageVariable = "GUARDIAN_TEST_STAGE"
	stageRun      = "run"
	stageShell    = "shell"

	programSuffix = ".exe"
)

// terminal is empty, as no test has a console here.
type terminal struct{} //nolint:unused // the shared code names it

func (r *Rig) systemVariables() []string {
	variables := []string{
		"USERPROFILE=" + r.Home, "APPDATA=" + r.Path(".config"), "LOCALAPPDATA=" + r.Path(".local/share"),
		"TEMP=" + r.Path("../tmp"), "TMP=" + r.Path("../tmp"),
	}
	for _, name := range []string{"SystemRoot", "SystemDrive", "ComSpec", "PATHEXT", "ProgramFiles", "PSModulePath"} {
		variables = append(variables, name+"="+os.Getenv(name))
	}
	return variables
}

func (r *Rig) release() bool { return true }

// LinkFolder makes a link to a folder: a symbolic one, or on Windows a junction.
func (r *Rig) LinkFolder(target, link string) {
	r.T.Helper()
	output, _ := exec.Command("cmd", "/c", "mklink", "/J", link, target).CombinedOutput()
	if _, err := os.Readlink(link); err != nil {
		Missing(r.T, fmt.Sprintf("cannot make a junction, as under Wine: %v: %s", err, output))
	}
}

var copyingSelf sync.Mutex

// selfAs returns a copy of the test binary that has this name.
func (r *Rig) selfAs(name string) string {
	copyingSelf.Lock()
	defer copyingSelf.Unlock()
	path := filepath.Join(binDir, "parents", name+programSuffix)
	if _, err := os.Stat(path); err != nil {
		self, err := os.Executable()
		r.check(errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), CopyProgram(self, path)))
	}
	return path
}

func (r *Rig) startShell(script string, args []string) *Process {
	r.T.Helper()
	return r.start(stageShell, append([]string{script}, args...))
}

// Start is Run in the background.
func (r *Rig) Start(program string, args ...string) *Process {
	r.T.Helper()
	return r.start(stageRun, append([]string{program}, args...))
}

func (r *Rig) start(stage string, words []string) *Process {
	r.T.Helper()
	p := &Process{rig: r, line: strings.Join(words, " "), exited: make(chan struct{}), status: -1}
	parent := exec.Command(r.selfAs(cmp.Or(r.caller.agent, "harness")), words...)
	parent.Dir, parent.Env = r.dir, append(slices.Clip(r.env), stageVariable+"="+stage)
	ends := p.connectPipes()
	parent.Stdin, parent.Stdout, parent.Stderr = ends[0], ends[1], ends[2]
	err := parent.Start()
	for _, end := range ends {
		end.Close()
	}
	r.check(err)
	p.PID = parent.Process.Pid
	go func() {
		defer close(p.exited)
		_ = parent.Wait() // The status tells.
		p.status = parent.ProcessState.ExitCode()
	}()
	return p
}

func (p *Process) kill() { kill(p.PID) }

func launch(stage string) int {
	_ = os.Unsetenv(stageVariable) // It is set.
	if stage == stageShell {
		return runScript(os.Args[1], os.Args[2:])
	}
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := command.Run(); command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return 127
	}
	return command.ProcessState.ExitCode()
}
