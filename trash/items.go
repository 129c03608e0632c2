package trash

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

func wouldBeMissed(r *journal.Record) bool { return r.KeptPrecious() && !inGit(r.Path) }

// inGit does not hold for a .git itself, which in a worktree is a file that a person would miss.
func inGit(path string) bool {
	folder, _ := subpath.Split(path)
	return subpath.InGit(folder)
}

// found is an item with what it is made of.
type found struct {
	*journal.Record
	itemKind ItemKind
	members  []*journal.Record // of a folder that was deleted file by file, newest first
	member   string            // a path in a tree that was kept whole
	state    Stat              // of that member
}

func (f *found) isFolder() bool {
	return f.Kind == journal.KindRemove && f.Stat.IsDir() && f.Kept == journal.KeptNothing
}

func (f *found) fullPath() string { return subpath.Join(f.Path, cmp.Or(f.member, ".")) }

// keptPath is the item's place in the store.
func (f *found) keptPath() string { return subpath.Join(f.KeptName().String(), cmp.Or(f.member, ".")) }

func (f *found) current() Stat {
	if f.member != "" {
		return f.state
	}
	return f.Stat
}

// itemsOf returns the operation's items, newest first. With fold, a deleted folder takes in what it held.
func itemsOf(j *journal.Journal, fold bool) []*found {
	var items []*found
	remade := map[string]bool{}
	folders := map[string]*found{}
	for _, r := range slices.Backward(j.Records) {
		switch r.Kind {
		case journal.KindCreate:
			remade[r.Path] = true
			delete(folders, r.Path)
		case journal.KindLink, journal.KindRename:
			remade[r.To] = true
			delete(folders, r.To)
		}
		if !r.IsItem() {
			continue
		}
		item := &found{Record: r, itemKind: kindOf(r, remade[r.Path])}
		if folder := topFolder(folders, r.Path); folder != nil && r.Kind == journal.KindRemove && !r.Has(journal.FlagReplaced) {
			folder.members = append(folder.members, r)
			continue
		}
		items = append(items, item)
		if fold && item.isFolder() {
			folders[r.Path] = item
		}
	}
	return items
}

func topFolder(folders map[string]*found, path string) *found {
	for folder := range subpath.Ancestors(path) {
		if item := folders[folder]; item != nil {
			return item
		}
	}
	return nil
}

func kindOf(r *journal.Record, remade bool) ItemKind {
	switch {
	case r.Kind == journal.KindRemove && !r.Has(journal.FlagReplaced) && (!remade || r.Stat.IsDir()):
		return Deleted
	case r.Kept == journal.KeptNothing:
		return Appended
	}
	return Overwritten
}

// itemOf returns one record's item, with its members if it is a folder.
func itemOf(j *journal.Journal, r *journal.Record) *found {
	position := slices.Index(j.Records, r)
	remade := slices.ContainsFunc(j.Records[position+1:], func(later *journal.Record) bool {
		return later.Kind == journal.KindCreate && later.Path == r.Path || later.To == r.Path
	})
	item := &found{Record: r, itemKind: kindOf(r, remade)}
	if !item.isFolder() {
		return item
	}
	for _, earlier := range slices.Backward(j.Records[:position]) {
		if earlier.Kind == journal.KindCreate && earlier.Path == r.Path || earlier.To == r.Path {
			break
		}
		if earlier.Kind == journal.KindRemove && earlier.IsItem() && !earlier.Has(journal.FlagReplaced) && earlier.Path != r.Path && subpath.Within(earlier.Path, r.Path) {
			item.members = append(item.members, earlier)
		}
	}
	return item
}

func (f *found) wouldBeMissed() bool {
	return wouldBeMissed(f.Record) || !inGit(f.Path) && slices.ContainsFunc(f.members, (*journal.Record).KeptPrecious)
}

func (v *view) describe(f *found) Item {
	j := f.Journal
	item := Item{
		ID: f.ID(), Op: j.ID, Path: f.fullPath(), Info: v.maskedInfo(j.Info), Kind: f.itemKind, Class: f.KeptClass(),
		Time: v.timeOf(f.Record), Stat: f.Stat, Tally: filesOf(f.Stat, f.Record), Reason: f.Reason,
	}
	if f.Command > 0 && len(j.Commands) > 1 {
		item.Command = v.masked(j.Commands[f.Command-1].Line)
	}
	for _, r := range f.members {
		if r.Kept != journal.KeptNothing {
			if item.Files == 0 {
				item.Class = Disposable
			}
			item.Add(filesOf(r.Stat, r))
			item.Class = min(item.Class, r.KeptClass())
		}
	}
	name := f.keptPath()
	if f.member != "" {
		item.ID, item.Stat, item.Tally = item.ID+"/"+f.member, f.state, measure(&v.kept, name, nil)
	}
	if f.KeptWhole() || item.Files > 0 && f.isFolder() {
		item.Location = filepath.Join(v.store.path, filepath.FromSlash(name))
	}
	return item
}

// present reports whether the item's content is really there, which the journal may not know yet.
func (v *view) present(f *found) bool {
	if !f.KeptWhole() {
		return true
	}
	st, _ := v.keptNow(f.Record)
	lostInPowerCut := st.IsRegular() && st.Size == 0 && f.Stat.Size > 0
	return st.Exists() && !lostInPowerCut
}

// inTree returns the item for a path in a tree that was kept whole, or nil.
func (v *view) inTree(tree *journal.Record, member string) *found {
	if !tree.Has(journal.FlagTree) || tree.Kind != journal.KindRemove || !tree.IsItem() {
		return nil
	}
	st, _ := v.kept.Lstat(subpath.Join(tree.KeptName().String(), member))
	if !st.Exists() {
		return nil
	}
	return &found{Record: tree, itemKind: Deleted, member: member, state: st}
}

func (v *view) find(text string) (*found, error) {
	missing := fmt.Errorf("%s: %w", text, ErrNotFound)
	id, ok := journal.ParseID(text)
	if !ok || id.Seq == 0 {
		return nil, missing
	}
	j, err := v.journal(id.Op)
	if isNotFound(err) {
		return nil, missing
	} else if err != nil {
		return nil, err
	}
	r := j.BySeq[id.Seq]
	if r == nil || r.Kind == journal.KindVoid || !r.IsItem() {
		return nil, missing
	}
	item := itemOf(j, r)
	if id.Member != "" && id.Member != "." {
		item = v.inTree(r, id.Member)
	}
	if item == nil || !v.present(item) {
		return nil, missing
	}
	return item, nil
}

// Reader finds items by their ids. It reads a journal once for all its items, and so misses later changes to it.
type Reader struct{ view *view }

// Reader is for one goroutine.
func (s *Store) Reader() Reader { return Reader{s.read()} }

// Item returns the item with an id.
func (r Reader) Item(id string) (Item, error) {
	defer r.view.close()
	item, err := r.view.find(id)
	if err != nil {
		return Item{}, err
	}
	return r.view.describe(item), nil
}

// Members lists the files of a deleted folder, in order of path. Limit 0 means all.
func (r Reader) Members(id string, limit int) ([]Item, error) {
	v := r.view
	defer v.close()
	folder, err := v.find(id)
	if err != nil {
		return nil, err
	}
	parts, err := v.partsOf(folder)
	if err != nil {
		return nil, err
	}
	var files []*found
	for _, part := range parts {
		files = append(files, v.filesIn(part, "")...)
	}
	slices.SortStableFunc(files, func(a, b *found) int { return strings.Compare(a.fullPath(), b.fullPath()) })
	var items []Item
	for _, f := range files {
		items = append(items, v.describe(f))
		if len(items) == limit {
			break
		}
	}
	return items, nil
}

// parts returns the item itself and its members.
func (f *found) parts() []*found {
	parts := []*found{f}
	for _, r := range f.members {
		parts = append(parts, &found{Record: r, itemKind: Deleted})
	}
	return parts
}

// filesIn returns the item if it is a file, or else the files of its kept tree that lie under a path.
func (v *view) filesIn(f *found, under string) []*found {
	if f.isFolder() {
		return nil
	}
	if !f.Has(journal.FlagTree) {
		return []*found{f}
	}
	top, start := f.KeptName().String(), f.keptPath()
	if rest, ok := subpath.Relative(under, f.fullPath()); ok && under != "" {
		start = subpath.Join(start, rest)
	}
	var files []*found
	measure(&v.kept, start, func(name string, st Stat) {
		files = append(files, &found{Record: f.Record, itemKind: Deleted, member: name[len(top)+1:], state: st})
	})
	return files
}

// Content opens what an item kept.
func (r Reader) Content(id string) (*Content, error) {
	defer r.view.close()
	return r.view.contentOf(id)
}

// Contents yields what each item kept, and closes it afterwards. It passes over what cannot be read.
func (r Reader) Contents(items []Item) iter.Seq2[Item, *Content] {
	return func(yield func(Item, *Content) bool) {
		defer r.view.close()
		for _, item := range items {
			content, err := r.view.contentOf(item.ID)
			if err != nil {
				continue
			}
			more := yield(item, content)
			content.Close()
			if !more {
				return
			}
		}
	}
}

func (v *view) contentOf(id string) (*Content, error) {
	item, err := v.find(id)
	if err != nil {
		return nil, err
	}
	return v.opener(item)()
}

func (v *view) versionOfItem(f *found) (*version, error) {
	switch {
	case f.member != "" && !f.state.IsDir():
		return &version{path: f.fullPath(), stat: f.state, base: location{false, f.keptPath()}, baseStat: f.state}, nil
	case f.Stat.IsDir():
		return nil, fmt.Errorf("%s is a folder", f.fullPath())
	}
	return v.versionOf(f.Record)
}

// measure counts the files of a tree, and passes each to visit if that is given.
func measure(c *fsys.Cursor, name string, visit func(name string, st Stat)) (total Tally) {
	_ = c.Visit(name, func(name string, st Stat, _ error) error {
		if st.Exists() && !st.IsDir() {
			total.Add(Tally{Files: 1, Bytes: st.Size})
			if visit != nil {
				visit(name, st)
			}
		}
		return nil
	})
	return total
}
