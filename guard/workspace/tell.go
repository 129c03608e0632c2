package workspace

import (
	"cmp"

	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// tellAgents leaves word that files have gone back, for the agents whose operations these were and those that work there.
func (w *Workspace) tellAgents(by trash.Info, undone []trash.Operation, paths []string) {
	reversal := sessions.Reversal{By: by.Session, Roots: []string{w.source}}
	if w.mount != nil {
		reversal.Roots = append(reversal.Roots, w.mount.Point)
	}
	for _, op := range undone {
		reversal.Affected = append(reversal.Affected, op.Session)
	}
	seen := map[string]bool{}
	for _, path := range paths {
		path = cmp.Or(subpath.GitFolder(path), path)
		if !seen[path] {
			seen[path], reversal.Paths = true, append(reversal.Paths, path)
		}
	}
	_ = reversal.Tell() // The files are back all the same, and an agent that reads them finds out.
}

// changedBy returns the paths of an undo's steps, in their order, without the folders whose times alone went back.
func changedBy(steps []trash.Step) (paths []string) {
	for _, step := range steps {
		if step.Dir && step.Kind == trash.StepMetadata {
			continue
		}
		paths = append(paths, step.Path)
		if step.To != "" {
			paths = append(paths, step.To)
		}
	}
	return paths
}
