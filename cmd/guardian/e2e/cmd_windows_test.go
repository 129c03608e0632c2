package e2e

import (
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

func TestAHookInAnOddFolderStartsFromCmd(t *testing.T) {
	t.Parallel()
	p := newHookProject(t)
	p.Run(p.installAt("Zoë O'Neil (x86) & co"), "setup", "cursor").OK()
	line := gjson.Get(p.Read(p.Path(".cursor/hooks.json")), "hooks.beforeShellExecution.0.command").Str
	command := exec.Command("cmd")
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + strings.TrimSuffix(line, " hook") + ` --version"`}
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "windows/") {
		t.Errorf("%s: %v\n%s", line, err, output)
	}
}
