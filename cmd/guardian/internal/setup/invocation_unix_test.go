//go:build unix

package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The commands for Windows go through this machine's bash and, where it is installed, PowerShell 7.
func TestWindowsCommandsSurviveTheirShells(t *testing.T) {
	h := newHost(t)
	t.Setenv("HOME", h.Home)
	bash, _ := exec.LookPath("bash")
	h.Windows, h.Program = true, filepath.Join(h.Home, "Zoë O'Neil (x86) & $co `“", "guardian.exe")
	h.Getenv = func(name string) string { return map[string]string{"CLAUDE_CODE_GIT_BASH_PATH": bash}[name] }
	write(t, h.Program, "#!/bin/sh\necho called $1; exit 2\n")
	if err := os.Chmod(h.Program, 0o755); err != nil {
		t.Fatal(err)
	}
	for name, shells := range map[string]int{"claude": 2, "cursor": 2, "windsurf": 1} {
		h.Apply(h.agent(name), Options{})
		found := h.Inspect(h.agent(name), h.Home)
		if len(found.Hooks) != shells || found.Problems != nil {
			t.Errorf("%s: %+v", name, found)
		}
		for _, words := range found.Hooks {
			shell, err := exec.LookPath(map[string]string{bash: bash, "powershell": "pwsh"}[words[0]])
			if err != nil {
				continue
			}
			command := exec.Command(shell, words[1:]...)
			output, _ := command.CombinedOutput()
			lostDenial := name == "windsurf" && command.ProcessState.ExitCode() != 2
			if string(output) != "called hook\n" || lostDenial {
				t.Errorf("%s: %q printed %q, with %v", name, words, output, command.ProcessState)
			}
		}
	}
}
