package mcp

import (
	"cmp"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/checkpoint"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen"
)

type checkArguments struct {
	Command string `json:"command" jsonschema:"The command line."`
	Cwd     string `json:"cwd,omitempty" jsonschema:"The folder that it would run in; by default the project."`
	Shell   string `json:"shell,omitempty" jsonschema:"bash, powershell or cmd; by default that of safe_execute."`
}

type verdict struct {
	Verdict string `json:"verdict" jsonschema:"allow, confirm or block."`
	Rule    string `json:"rule"`
	Reason  string `json:"reason"`
	Instead string `json:"instead"`
}

func checkCommand(c *call, in checkArguments) (verdict, error) {
	shell, err := screen.ParseShell(cmp.Or(in.Shell, shellName))
	if err != nil {
		return verdict{}, err
	}
	result, _, err := check(in.Command, shell, c.folder(in.Cwd), checkpoint.Covered(c.folder(in.Cwd)))
	return verdict{string(result.Verdict), result.Rule, cmp.Or(result.Reason, result.Warning), result.Instead}, err
}

func (c *call) folder(cwd string) string {
	if cwd == "" {
		return c.Base()
	}
	return filepath.FromSlash(paths.Resolve(c.Resolve(cwd)))
}

func check(command string, shell screen.Shell, dir string, covers func(path string) bool) (screen.Result, *config.Settings, error) {
	if err := checkText("command", command); err != nil {
		return screen.Result{}, nil, err
	}
	judge, _ := screen.New(dir) // Its results tell of an error in the settings.
	return judge.WithCheckpoints(covers).Check(screen.Request{Command: command, Shell: shell}), judge.Settings(), nil
}
