package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// summarize puts an undo's steps in the order that a reader cares about them.
func summarize(undone trash.Undone) undoReply {
	undone.Steps, undone.Paths = foldMerges(foldReplacements(dropPassingFolders(undone.Steps))), nil
	reply := undoReply{Undone: undone, TotalSteps: len(undone.Steps), Summary: describeSteps(undone.Steps)}
	slices.SortStableFunc(reply.Steps, func(a, b trash.Step) int {
		return cmp.Or(cmp.Compare(stepRank(a), stepRank(b)), strings.Compare(a.Path, b.Path))
	})
	return reply
}

func stepRank(step trash.Step) int {
	switch {
	case step.Kind == trash.StepMerge:
		return -1
	case step.Class == trash.Disposable:
		return 2
	case subpath.InGit(step.Path):
		return 1
	}
	return 0
}

// dropPassingFolders leaves out the folders that a command made and removed, and so its undo only for a moment.
func dropPassingFolders(steps []trash.Step) []trash.Step {
	restores, passing := map[string]int{}, map[int]bool{}
	for i, step := range steps {
		at, restored := restores[step.Path]
		switch {
		case step.Kind == trash.StepRename:
			clear(restores) // The same path may now mean another folder.
		case step.Dir && step.Kind == trash.StepRestore:
			restores[step.Path] = i
		case step.Dir && step.Kind == trash.StepRemove && restored:
			passing[at], passing[i] = true, true
			delete(restores, step.Path)
		}
	}
	lasting := steps[:0]
	for i, step := range steps {
		if !passing[i] {
			lasting = append(lasting, step)
		}
	}
	return lasting
}

// foldReplacements shows as one revert the removal of a file and the return of the one that it had replaced.
func foldReplacements(steps []trash.Step) []trash.Step {
	folded := steps[:0]
	removals := map[string]int{}
	for _, step := range steps {
		at, removed := removals[step.Path]
		switch {
		case step.Kind == trash.StepRename:
			clear(removals) // The same path may now mean another file.
		case step.Dir:
		case step.Kind == trash.StepRemove:
			removals[step.Path] = len(folded)
		case step.Kind == trash.StepRestore && removed:
			step.Kind = trash.StepRevert
			folded[at] = step
			delete(removals, step.Path)
			continue
		}
		folded = append(folded, step)
	}
	return folded
}

// foldMerges leaves out the steps that lead up to a merge, and lists once a file that several operations had changed.
func foldMerges(steps []trash.Step) []trash.Step {
	merged, listed := map[string]bool{}, map[trash.Step]bool{}
	for _, step := range steps {
		merged[step.Path] = merged[step.Path] || step.Kind == trash.StepMerge
	}
	return slices.DeleteFunc(steps, func(step trash.Step) bool {
		if step.Kind != trash.StepRevert {
			return false
		}
		isRepeated := listed[step]
		listed[step] = true
		return isRepeated || merged[step.Path]
	})
}

// describeSteps counts an undo's steps by kind: "restore 120, remove 2".
func describeSteps(steps []trash.Step) string {
	var parts []string
	for _, kind := range [...]trash.StepKind{trash.StepRestore, trash.StepRevert, trash.StepMerge, trash.StepRemove, trash.StepRename, trash.StepMetadata} {
		var n int64
		for _, step := range steps {
			if step.Kind == kind {
				n++
			}
		}
		if n > 0 {
			parts = append(parts, string(kind)+" "+humanize.Comma(n))
		}
	}
	return strings.Join(parts, ", ")
}
