package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/hook"
	"github.com/guardian-fs/guardian/guard/workspace"
)

func proveCheckpoint(program string) Check {
	if err := inScratch(program, tryCheckpoint); err != nil {
		return Check{"checkpoints", Failure, err.Error(), "make sure that " + os.TempDir() + " is writable and has room; if it is, report this as a bug"}
	}
	return Check{"checkpoints", OK, "with nothing mounted, a delete that no command line showed was undone", ""}
}

func tryCheckpoint(s scratch) error {
	reply, err := s.call(hook.Sample(hook.Codex, s.project, "make clean"), s.program, "hook")
	if err == nil && reply != (hook.Reply{}) {
		err = fmt.Errorf("the hook answered an ordinary command with %v", reply)
	}
	if err := errors.Join(err, os.Remove(filepath.Join(s.project, sampleName))); err != nil {
		return err
	}
	return s.bringsBack("undo")
}

// examineProject says how the project around dir is guarded, unless a mount does that.
func examineProject(dir string) []Check {
	selection, err := workspace.Select(dir)
	if err != nil {
		return nil
	}
	project := selection.Project()
	detail := project.Source + " is guarded " + project.Describe()
	switch leftOut := project.DescribeLeftOut(); {
	case project.Guarding == workspace.ByMount, project.Guarding == workspace.Unguarded && !config.IsProjectRoot(project.Source):
		return nil
	case project.WhyNot != "":
		return []Check{{"project", Warning, detail, "change that, or run: guardian mount " + typed(project.Source)}}
	case leftOut != "":
		return []Check{{"project", Warning, detail + "; left out: " + leftOut, "a mount covers those too; for lack of room, raise checkpoint_budget or free the disk"}}
	}
	return []Check{{"project", OK, detail, ""}}
}
