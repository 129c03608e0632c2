package doctor

import (
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/workspace"
)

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
