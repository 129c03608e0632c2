package workspace

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// maxGitEvents is how many entries of a reflog a summary names.
const maxGitEvents = 3

// sumUpGit gives one diff for the changes in each .git, with what git says that it did.
func (w *Workspace) sumUpGit(changes []trash.Change) (summaries []FileDiff) {
	byFolder := map[string][]trash.Change{}
	for _, change := range changes {
		folder := subpath.GitFolder(change.Path)
		byFolder[folder] = append(byFolder[folder], change)
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		summary := FileDiff{Change: trash.Change{Kind: trash.ChangeModified, Path: folder}}
		var events []string
		for _, change := range byFolder[folder] {
			if change.Path == folder && change.Kind != trash.ChangeMetadata {
				summary.Change = change
			}
			if strings.HasSuffix(change.Path, "/logs/HEAD") && change.After.Size > change.Before.Size {
				events = append(events, w.reflogEvents(change)...)
			}
		}
		if len(events) > maxGitEvents {
			events = append([]string{"…"}, events[len(events)-maxGitEvents:]...)
		}
		summary.Git = strings.Join(append(events, Count(len(byFolder[folder]), "change")+" to git's own files"), "; ")
		summaries = append(summaries, summary)
	}
	return summaries
}

// reflogEvents describes the lines that a change added to a reflog. Each is "OLD NEW PERSON TIME\tACTION: MESSAGE".
func (w *Workspace) reflogEvents(change trash.Change) (events []string) {
	content, err := w.store.After(change)
	if err != nil {
		return nil
	}
	defer func() { _ = content.Close() }()
	added, _ := io.ReadAll(io.NewSectionReader(content, change.Before.Size, maxDiffBytes))
	for line := range strings.Lines(string(added)) {
		head, message, _ := strings.Cut(line, "\t")
		fields, action := strings.Fields(head), strings.FieldsFunc(message, func(r rune) bool { return r < 'a' || r > 'z' })
		const shortHash = 7
		if len(fields) < 2 || len(fields[1]) < shortHash || len(action) == 0 {
			continue
		}
		if action[0] == "commit" {
			events = append(events, "committed "+fields[1][:shortHash])
		} else {
			events = append(events, action[0]+" to "+fields[1][:shortHash])
		}
	}
	return events
}
