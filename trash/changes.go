package trash

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// traced is a name that an operation touched, or a folder on the way to one.
type traced struct {
	children map[string]*traced
	origin   string // its path when the operation began; "" if the operation made it
	moved    bool
	before   Stat
	after    Stat
	content  *journal.Record // has the content from before the operation
	last     *journal.Record
	class    Class
}

func (t *traced) child(name string) *traced {
	child := t.children[name]
	if child == nil {
		child = &traced{}
		if t.origin != "" {
			child.origin = subpath.Join(t.origin, name)
		}
		t.put(name, child)
	}
	return child
}

func (t *traced) put(name string, child *traced) {
	if t.children == nil {
		t.children = map[string]*traced{}
	}
	t.children[name] = child
}

func (t *traced) find(path string) *traced {
	if path == "." {
		return t
	}
	for name := range strings.SplitSeq(path, "/") {
		t = t.child(name)
	}
	return t
}

func (t *traced) note(r *journal.Record, before, after Stat) {
	if t.last == nil {
		t.before, t.class = before, r.ChangeClass()
	}
	t.after, t.last = after, r
	if t.origin == "" {
		t.class = r.ChangeClass() // a temporary file takes the class of the name that it ends up with
	} else {
		t.class = min(t.class, r.ChangeClass())
	}
}

// tracer works out an operation's net effect.
type tracer struct {
	root    *traced
	changes []Change
	several bool           // the records are of more than one operation
	lost    map[string]int // the change that has the deletion of a path
}

// changesOf returns the net effect on each path, in no order.
func changesOf(j *journal.Journal) []Change {
	t := tracer{root: &traced{origin: "."}, lost: map[string]int{}, changes: make([]Change, 0, len(j.Records))}
	for _, r := range j.Records {
		t.several = t.several || r.Journal != j.Records[0].Journal
		if r.Kind != journal.KindFolder && !r.Has(journal.FlagNameless) {
			t.apply(r)
		}
	}
	t.collect(".", t.root)
	return t.changes
}

func (t *tracer) take(path string) *traced {
	parent, name := subpath.Split(path)
	folder := t.root.find(parent)
	node := folder.child(name)
	delete(folder.children, name)
	return node
}

func (t *tracer) put(path string, node *traced) {
	parent, name := subpath.Split(path)
	t.root.find(parent).put(name, node)
}

// splitAtOthersWork ends a file's change where a later operation did not find the file as an earlier one had left it.
func (t *tracer) splitAtOthersWork(r *journal.Record) {
	if r.Kind == journal.KindCreate || !r.Stat.IsRegular() {
		return
	}
	node := t.root.find(r.Path)
	if node.last != nil && node.last.Journal != r.Journal && !fsys.SameContent(node.after, r.Stat) {
		t.collect(r.Path, node)
		delete(t.lost, r.Path)
		*node = traced{origin: r.Path}
	}
}

func (t *tracer) apply(r *journal.Record) {
	if t.several {
		t.splitAtOthersWork(r)
	}
	switch r.Kind {
	case journal.KindCreate, journal.KindLink:
		node, path := &traced{}, r.Path
		if r.Kind == journal.KindLink {
			path = r.To
		}
		node.note(r, Stat{}, r.Outcome())
		t.put(path, node)
	case journal.KindRemove:
		t.lose(t.take(r.Path), r)
	case journal.KindRename, journal.KindExchange:
		node := t.take(r.Path)
		if r.Kind == journal.KindExchange {
			other := t.take(r.To)
			other.note(r, r.Other, r.Other)
			other.moved = true
			t.put(r.Path, other)
		}
		node.note(r, r.Stat, r.Stat)
		node.moved = true
		t.put(r.To, node)
	default:
		node := t.root.find(r.Path)
		node.note(r, r.Stat, r.Outcome())
		if node.content == nil && r.Kind == journal.KindWrite {
			node.content = r
		}
	}
}

func (t *tracer) lose(node *traced, r *journal.Record) {
	if _, again := t.lost[node.origin]; again || node.origin == "" {
		return
	}
	node.note(r, r.Stat, Stat{})
	if node.content == nil {
		node.content = r
	}
	t.lost[node.origin] = len(t.changes)
	t.changes = append(t.changes, Change{
		Kind: ChangeDeleted, Path: node.origin, Class: node.class, Content: !r.Stat.IsDir(),
		Before: node.before, first: node.content, files: filesOf(node.before, r),
	})
}

func filesOf(st Stat, r *journal.Record) Tally {
	switch {
	case r.Has(journal.FlagTree):
		return Tally{Files: r.Files, Bytes: r.Bytes}
	case st.IsDir():
		return Tally{}
	}
	return Tally{Files: 1, Bytes: st.Size}
}

func (t *tracer) collect(path string, node *traced) {
	for name, child := range node.children {
		t.collect(subpath.Join(path, name), child)
	}
	if node.last == nil {
		return
	}
	c := Change{Path: path, Class: node.class, Before: node.before, After: node.after, last: node.last, files: filesOf(node.after, node.last)}
	if node.origin != "" {
		c.first, c.Content = node.content, node.content != nil
	}
	c.Former = node.origin
	switch {
	case node.origin == "":
		c.Kind, c.Before, c.Content = ChangeCreated, Stat{}, !node.after.IsDir()
		if i, ok := t.lost[path]; ok && t.changes[i].Before.IsDir() == node.after.IsDir() && !t.changes[i].first.Has(journal.FlagTree) {
			t.remade(&t.changes[i], c)
			return
		}
	case node.moved && node.origin != path:
		c.Kind, c.From = ChangeRenamed, node.origin
	case c.Content:
		c.Kind = ChangeModified
	case node.last.Kind == journal.KindRename:
		return // there and back
	case node.before.IsDir() && node.last.Journal.Kind != KindCommand && node.class == Disposable:
		return // an undo setting a folder's times back
	default:
		c.Kind = ChangeMetadata
	}
	t.changes = append(t.changes, c)
}

// remade joins a deletion and a creation at one path.
func (t *tracer) remade(lost *Change, made Change) {
	lost.Kind = ChangeModified
	if made.After.IsDir() {
		lost.Kind = ChangeMetadata
	}
	lost.After, lost.last, lost.files, lost.Class = made.After, made.last, made.files, min(lost.Class, made.Class)
}

// Changes returns the net effect of operations on each path, in order of path. Where others
// changed a file between two of them, it has a change for each side of that, the earlier first.
func (s *Store) Changes(opIDs ...string) ([]Change, error) {
	return s.ChangesSince(time.Time{}, opIDs...)
}

// ChangesSince is Changes without those between calls that were made before a time, and only found later.
func (s *Store) ChangesSince(since time.Time, opIDs ...string) ([]Change, error) {
	v := s.read()
	defer v.close()
	var all journal.Journal
	for _, id := range opIDs {
		j, err := v.journal(id)
		if err != nil {
			return nil, err
		}
		all.Records = append(all.Records, v.withoutOlder(j, since).Records...)
	}
	if len(opIDs) > 1 {
		sortByTime(all.Records)
	}
	changes := changesOf(&all)
	slices.SortStableFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	for i := range changes {
		c := &changes[i]
		c.view = v
		if c.first != nil && c.first.IsItem() {
			c.Item = c.first.ID()
		}
	}
	return changes, nil
}

// FilesOf returns a change for each file that went with a folder which was renamed, or deleted or made in one piece.
// It finds those that are still in the trash, or still in the source as the change left them.
func (s *Store) FilesOf(folder Change) (files []Change) {
	v, r := folder.view, cmp.Or(folder.last, folder.first)
	if v == nil || !r.MovesFolder() || folder.Kind == ChangeMetadata {
		return nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	defer v.close()
	top := live(folder.Path)
	if folder.Kind == ChangeDeleted {
		top = location{false, r.KeptName().String()}
	}
	c, err := v.cursor(top.live)
	if err != nil {
		return nil
	}
	measure(c, top.name, func(name string, st Stat) {
		rest := name[len(top.name):]
		file := Change{Kind: folder.Kind, Path: folder.Path + rest, Class: folder.Class, view: v}
		file.whole = &version{path: file.Path, stat: st, base: location{top.live, name}, baseStat: st}
		switch folder.Kind {
		case ChangeDeleted:
			file.Before = st
		case ChangeRenamed:
			file.From, file.Former, file.Before, file.After = folder.From+rest, folder.From+rest, st, st
		default:
			file.After = st
		}
		if !top.live || st.Mtime <= r.Journal.LastAtMost() {
			files = append(files, file)
		}
	})
	return files
}

// Before opens the content that a change from [Store.Changes] found. It is empty where there was none.
func (s *Store) Before(c Change) (*Content, error) {
	if c.first == nil && c.whole == nil && c.Before.Exists() {
		return s.After(c)
	}
	return c.open(c.Before, func(v *view) (*version, error) { return v.versionOf(c.first) })
}

// After opens the content that a change left, wherever that is by now.
func (s *Store) After(c Change) (*Content, error) {
	if c.last != nil && !c.After.Exists() {
		return nil, cannotRebuild(c.Path, "its state after the operation is not on record")
	}
	return c.open(c.After, func(v *view) (*version, error) { return v.versionAfter(c.last, c.After) })
}

func (c *Change) open(st Stat, find func(*view) (*version, error)) (*Content, error) {
	if !st.IsRegular() && !st.IsSymlink() || st.IsRegular() && st.Size == 0 {
		return textContent(""), nil
	}
	if c.view == nil {
		return nil, ErrNotFound
	}
	c.view.mu.Lock()
	defer c.view.mu.Unlock()
	defer c.view.close()
	if c.whole != nil {
		return c.view.content(c.whole)
	}
	ver, err := find(c.view)
	if err != nil {
		return nil, err
	}
	return c.view.content(ver)
}
