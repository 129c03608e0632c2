package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var powerShell = []string{"powershell", "-NoProfile", "-NonInteractive"}

// invocations returns the ways in which an agent would start the hook that is registered in f.
func (h Host) invocations(agent Agent, f file, content []byte) (ways [][]string) {
	if _, isScript := f.part.(script); isScript {
		if words := scriptInvocation(f.path, content); words != nil {
			return [][]string{words}
		}
		return nil
	}
	d, handler := firstHandler(f.part, content)
	if d == nil {
		return nil
	}
	commandFor := func(shell string) string {
		return cmp.Or(textOf(d.find(handler.to(shell))), textOf(d.find(handler.to("command"))))
	}
	if !h.Windows {
		return [][]string{{"sh", "-c", commandFor("bash")}}
	}
	for shell := range strings.FieldsSeq(cmp.Or(agent.WindowsShells, "powershell")) {
		if words := h.windowsShell(shell); words != nil {
			ways = append(ways, append(words, commandFor(shell)))
		}
	}
	return ways
}

// windowsShell returns the words that come before a command line, or nil if that shell is not installed.
func (h Host) windowsShell(name string) []string {
	switch name {
	case "powershell":
		return slices.Concat(powerShell, []string{"-Command"})
	case "cmd":
		return []string{"cmd", "/d", "/s", "/c"}
	}
	if bash := h.gitBash(); bash != "" {
		return []string{bash, "-c"}
	}
	return nil
}

// gitBash looks beside git. The bash on PATH is usually that of WSL.
func (h Host) gitBash() string {
	candidates := []string{h.Getenv("CLAUDE_CODE_GIT_BASH_PATH")}
	if git, err := exec.LookPath("git"); err == nil {
		candidates = append(candidates, filepath.Join(git, "../../bin/bash.exe"), filepath.Join(git, "../../../bin/bash.exe"))
	}
	if i := slices.IndexFunc(candidates, exists); i >= 0 {
		return candidates[i]
	}
	return ""
}

func scriptInvocation(path string, content []byte) []string {
	switch filepath.Ext(path) {
	case ".js":
		return pluginProgram(content)
	case ".ps1":
		return slices.Concat(powerShell, []string{"-ExecutionPolicy", "Bypass", "-File", path})
	}
	return []string{path}
}

func pluginProgram(source []byte) []string {
	_, rest, _ := bytes.Cut(source, []byte("const program = "))
	var program string
	if json.NewDecoder(bytes.NewReader(rest)).Decode(&program) != nil {
		return nil
	}
	return []string{program, "hook"}
}
