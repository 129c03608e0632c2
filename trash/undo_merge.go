package trash

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/internal/merge"
)

// Others may have edited a file after the records that an undo takes back, or between two of them. The planner notes
// each such edit at the file's name, and plans on as if there were none. At the end it applies the edits to the content that
// the name has by then, which may be another inode's, as after `sed -i`. An edit that cannot be applied is a conflict.

// maxMergeBytes is the size of the largest file that is merged.
const maxMergeBytes = 32 << 20

// Why an edit cannot be applied.
const (
	changedSince     = "has changed since"
	changedSameLines = changedSince + ", on the same lines"
	changedNotText   = changedSince + ", and is binary or too large to merge"
)

// laterEdit is what others did to a file, from the state in which one record left it to that in which it was next found.
type laterEdit struct {
	path  string
	left  *journal.Record
	found *journal.Record // nil if the file was next found by the undo itself, at live
	live  *version
	// movedTo is set if all that they did was to rename the file.
	movedTo string
	// conflict is "" once the edit has its place in the result.
	conflict string
}

func (e *laterEdit) foundState() Stat {
	if e.found != nil {
		return e.found.Stat
	}
	return e.live.stat
}

// mayMerge holds for working files. Git's own mean nothing line by line.
func mayMerge(r *journal.Record, path string) bool { return r.Class() == Precious && !inGit(path) }

// noteEdit records that the file at a path is no longer as the record left had it. found is as in a laterEdit.
func (p *planner) noteEdit(path string, left, found *journal.Record) {
	n := p.find(path)
	edit := &laterEdit{path: path, left: left, found: found, conflict: changedSince}
	if found == nil && n.on != nil {
		edit.live = &version{path: path, stat: n.stat, base: *n.on, baseStat: n.stat}
	}
	isKnown := found != nil || edit.live != nil
	if !isKnown || !mayMerge(left, path) || !left.Outcome().IsRegular() || !edit.foundState().IsRegular() {
		p.conflict(left, path, changedSince)
		return
	}
	n.edits, p.edits = append(n.edits, edit), append(p.edits, edit)
}

// noteEditWithin looks for others' work between a record and the next one of the same file.
func (p *planner) noteEditWithin(r *journal.Record, l *life) {
	next := l.next
	l.next = r
	if next == nil || next.Kind == journal.KindCreate || r.Kind == journal.KindRemove || r.Has(journal.FlagNameless) {
		return
	}
	if r.Kind != journal.KindExchange && next.Kind != journal.KindExchange && p.isEditedBetween(r, next) {
		p.noteEdit(cmp.Or(r.To, r.Path), r, next)
		l.disturbed = true
	}
}

// isEditedBetween reports whether someone else changed a file between two records, which the undo has to keep.
func (p *planner) isEditedBetween(r, next *journal.Record) bool {
	if p.allWork || !next.Stat.IsRegular() || r.Class() != Precious || leftAs(r, r.Subject(), next.Stat) {
		return false
	}
	if r.Journal.ID != next.Journal.ID {
		return !isIndex(r) || !p.onlyRefreshed(r, r.Outcome().Inode(), next.Stat)
	}
	// Within one operation, the state on record can lag behind its own writes.
	between, err := p.view.history(r.Subject(), r.Time)
	p.fail(err)
	return slices.ContainsFunc(between, func(other *journal.Record) bool {
		return other.Time < next.Time && other.Journal.ID != r.Journal.ID && !other.IsRefreshed()
	})
}

func isIndex(r *journal.Record) bool { return strings.HasSuffix(cmp.Or(r.To, r.Path), "/index") }

// followRename looks for a missing file under the name that others have given it since a record. From then on, its path means that name.
func (p *planner) followRename(r *journal.Record, path string) {
	if p.allWork || !mayMerge(r, path) {
		return
	}
	// The last name that has a file counts, since an editor renames its file to a backup that it then deletes.
	name, to := path, ""
	for _, rename := range p.othersRenames() {
		if next := rename.Follow(name); rename.Time > r.Time && next != name {
			name = next
			if p.find(name).stat.IsRegular() {
				to = name
			}
		}
	}
	if to != "" {
		n := p.find(to)
		edit := &laterEdit{path: path, left: r, movedTo: to, conflict: "has since been moved to " + to}
		n.edits, p.edits, p.moved[path] = append(n.edits, edit), append(p.edits, edit), to
	}
}

// recordsAfter returns the records after a time that pass a test, in order, of the operations that may have some.
func (p *planner) recordsAfter(after int64, mayHave func(*catalog.Entry) bool, test func(*journal.Record) bool) []*journal.Record {
	found, err := p.view.search(after, mayHave, func(j *journal.Journal) []*journal.Record { return recordsWhere(j, test).Records })
	p.fail(err)
	return found
}

// othersRenames returns the renames since the first record that the undo leaves in effect, in order of time.
func (p *planner) othersRenames() []*journal.Record {
	if p.renames != nil {
		return p.renames
	}
	own := map[string]bool{}
	for _, r := range p.records {
		if r.Kind == journal.KindRename {
			own[r.ID()] = true
		}
	}
	// A file that was renamed and then replaced counts as deleted and created.
	mayRename := func(e *catalog.Entry) bool { return e.Renamed.Files > 0 || e.Deleted.Files > 0 && e.Created.Files > 0 }
	renames := p.recordsAfter(p.earliest, mayRename, func(r *journal.Record) bool { return r.Kind == journal.KindRename && !own[r.ID()] })
	p.renames = append([]*journal.Record{}, renames...) // not nil, even if there are none
	return p.renames
}

// planMerges adds a step for each file whose edits can be applied, and a conflict for each other.
func (p *planner) planMerges() {
	if len(p.edits) == 0 {
		return
	}
	p.inexact = true
	p.root.walk(".", func(path string, n *node) {
		if len(n.edits) > 0 && n.stat.IsRegular() {
			p.mergeEdits(path, n)
		}
	})
	named := map[string]bool{}
	for _, edit := range p.edits {
		if edit.conflict != "" && !named[edit.path] && !p.changesNothing(edit) {
			p.conflict(edit.left, edit.path, edit.conflict)
			named[edit.path] = true
		}
	}
}

// mergedFile is the outcome for one file so far.
type mergedFile struct {
	text    string
	isRead  bool // text is valid
	mode    uint32
	changed bool
}

func (p *planner) mergeEdits(path string, n *node) {
	state := n.stat
	if n.foundBy != nil {
		state = n.foundBy.Stat // A kept file may share its inode, and so its attributes, with others.
	}
	result := mergedFile{mode: state.Mode}
	for _, edit := range slices.Backward(n.edits) {
		switch edit.movedTo {
		case "":
			edit.conflict = p.applyEdit(edit, n, &result)
		case path:
			edit.conflict = ""
		}
		if edit.conflict != "" {
			for _, other := range n.edits {
				other.conflict = edit.conflict
			}
			return
		}
	}
	if result.changed {
		a := p.add(StepMerge, n.edits[0].left, path, n)
		state.Mode = result.mode
		a.text, a.state = result.text, state
	}
}

// applyEdit returns the conflict, if there is one. n is the file as the undo would leave it without any edit.
func (p *planner) applyEdit(edit *laterEdit, n *node, result *mergedFile) (conflict string) {
	left, found := edit.left.Outcome(), edit.foundState()
	isInResult := n.content == nil || edit.found != nil && edit.found.Time <= n.contentAsOf
	if isInResult && left.Inode() == found.Inode() && left.Mode == found.Mode {
		return "" // The records only moved the file, or changed its mode.
	}
	if left.Mode != found.Mode && (result.mode != left.Mode && result.mode != found.Mode || isInResult) {
		return changedSince
	}
	base, conflict := p.readText(p.view.versionAfter(edit.left, left))
	if conflict != "" {
		return conflict
	}
	edited, conflict := p.readText(p.versionFound(edit))
	switch {
	case conflict != "":
		return conflict
	case isInResult && merge.Related(base, edited):
		return ""
	case isInResult || found.Nlink > 1: // A merged file is a new one, which the other names would not share.
		return changedSince
	}
	if !result.isRead {
		result.text, conflict = p.readText(p.view.versionOf(n.content))
		if conflict != "" {
			return conflict
		}
		result.isRead = true
	}
	return result.apply(base, edited, left.Mode, found.Mode)
}

func (f *mergedFile) apply(base, edited string, baseMode, editedMode uint32) (conflict string) {
	if baseMode != editedMode {
		f.mode, f.changed = editedMode, true
	}
	if base == edited || f.text == edited {
		return ""
	}
	if slices.ContainsFunc([]string{base, edited, f.text}, func(text string) bool { return strings.Contains(text, "\x00") }) {
		return changedNotText
	}
	text, ok := merge.Texts(base, edited, f.text)
	if !ok {
		return changedSameLines
	}
	f.text, f.changed = text, true
	return ""
}

func (p *planner) versionFound(edit *laterEdit) (*version, error) {
	switch r := edit.found; {
	case r == nil:
		return edit.live, nil
	case r.Kind == journal.KindWrite || r.Kind == journal.KindRemove:
		return p.view.versionOf(r)
	default:
		return p.view.versionAfter(r, r.Outcome())
	}
}

// readText gives the conflict if a version cannot be had, as when it was changed where nothing kept it.
func (p *planner) readText(ver *version, err error) (text, conflict string) {
	if err != nil {
		return "", changedSince
	}
	if ver.stat.Size > maxMergeBytes {
		return "", changedNotText
	}
	content, err := p.view.content(ver)
	if err != nil {
		return "", changedSince
	}
	defer func() { _ = content.Close() }()
	var all strings.Builder
	if _, err := io.Copy(&all, content); err != nil {
		return "", changedSince
	}
	return all.String(), ""
}

// writeMerged replaces a file by its merged text.
func (e *editor) writeMerged(a *action) error {
	parent, name, err := e.near.At(a.Path)
	if err != nil {
		return fsys.PathError("write", a.Path, err)
	}
	xattrs := parent.Xattrs(name, a.state)
	return e.install(Precious, a.Path, Replace, func(d fsys.Dir, name string) error { return writeLike(d, name, a.text, a.state, xattrs) })
}
