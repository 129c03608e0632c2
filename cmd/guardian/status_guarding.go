package main

import (
	"time"

	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// projectJSON says how a folder is guarded.
type projectJSON struct {
	Workspace string `json:"workspace"`
	GuardedBy string `json:"guarded_by"`
	// Reason says why it gets no checkpoints.
	Reason   string        `json:"reason,omitempty"`
	Baseline *baselineJSON `json:"baseline,omitempty"`
}

type baselineJSON struct {
	Complete  bool          `json:"complete"`
	Files     int           `json:"files"`
	Bytes     int64         `json:"bytes"`
	DiskBytes int64         `json:"disk_bytes"`
	LastUsed  time.Time     `json:"last_used"`
	LeftOut   []leftOutJSON `json:"left_out"`
}

type leftOutJSON struct {
	pathJSON
	Reason string `json:"reason"`
	Bytes  int64  `json:"bytes"`
}

func newProjectsJSON(status workspace.Status) []projectJSON {
	projects := []projectJSON{}
	if status.Own != nil {
		projects = append(projects, newProjectJSON(*status.Own))
	}
	for _, state := range status.Workspaces {
		if !state.Gone {
			projects = append(projects, newProjectJSON(state.Project))
		}
	}
	return projects
}

func newProjectJSON(project workspace.Project) projectJSON {
	described := projectJSON{Workspace: project.Source, GuardedBy: string(project.Guarding), Reason: project.WhyNot}
	if b := project.Baseline; project.Guarding == workspace.ByCheckpoints {
		leftOut := mapped(project.LeftOut(), func(left trash.LeftOut) leftOutJSON {
			return leftOutJSON{newPathJSON(left.Path), left.Why.String(), left.Size}
		})
		described.Baseline = &baselineJSON{b.Status == trash.BaselineComplete && len(leftOut) == 0, b.Files, b.Bytes, b.DiskBytes, b.LastUse, leftOut}
	}
	return described
}

// printGuarding is for a project that is not mounted.
func printGuarding(field func(label string, s style, text string), project workspace.Project) {
	shade := styleGreen
	if project.Guarding == workspace.Unguarded {
		shade = styleYellow
	}
	field("Guarded", shade, project.Describe())
	if leftOut := project.DescribeLeftOut(); leftOut != "" {
		field("Left out", styleYellow, leftOut)
	}
}
