package trash

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// life is one file's or folder's part in the records being undone.
type life struct {
	born     bool // within them, so the undo ends with it gone
	dead     bool
	arrivals []*journal.Record // those by which its names were moved in; see By.MovedFrom
	final    *journal.Record
	removals []*journal.Record
	// The spans to go back to: the first, and the first after each loss of a name. A kept hard link
	// can be linked again only while its file is as it was then.
	firstSpans, firstWrites []*journal.Record
	spanned, written        bool

	next      *journal.Record // the earliest that the planner has reversed
	disturbed bool            // it has changed since the records
	reverted  bool            // its content is planned to go back
}

// node is a name in the source as the undo would have it so far.
type node struct {
	stat    Stat // Mode 0 where nothing is
	on      *location
	content *journal.Record // has what a file is to hold, if that is not at on
	// contentAsOf is when the file held that. A later record may have it by now.
	contentAsOf int64
	children    map[string]*node
	// firstNames has, by inode number, the name under which each child was first found on disk.
	firstNames map[uint64]string
	// ghosts names the files that the records both made and took away. They are never put back.
	ghosts  map[string]bool
	checked bool
	// foundBy is the earliest record that the planner has reversed on this file, if any.
	foundBy *journal.Record
	edits   []*laterEdit // latest first
	blind   bool         // its folder cannot be searched until the undo has restored the mode
	want    *Stat        // a folder's attributes, set once all else is done
	times   bool
	class   Class
	// emptied is the folder that was here until the action of that number removed it.
	emptied   *node
	emptiedBy int
}

// action is a step with what it takes to carry it out.
type action struct {
	Step
	record   *journal.Record
	source   *journal.Record // has the kept file; for a removal, takes the record of what the undo keeps
	member   *found          // is copied out of a folder that was kept whole
	state    Stat
	folder   string // where a folder is now that is to be removed with all that it holds
	version  *version
	text     string   // of a merge
	arrival  *Arrival // of what is to be removed
	exchange bool
	times    bool
	forced   bool
	hidden   bool // tidies up after another step
	dropped  bool // a later step has made it needless
}

// planner replays records backwards on a model of the source, and notes what would have to be done.
type planner struct {
	view    *view
	root    *node
	began   int64
	records []*journal.Record
	// The times of the records. A folder that has changed after the latest keeps its own.
	earliest, latest int64

	lives   map[*journal.Record]*life
	others  map[*journal.Record]*life           // of the far side of an exchange
	via     map[*journal.Record]*journal.Record // the removal that a creation brought back
	parked  map[*journal.Record]*parked         // by that removal
	claimed map[string]bool
	// restored has, by path, the removals whose file has been restored since.
	restored map[string][]*journal.Record
	kept     Stat // the kept file of the record at hand, if it has been found already

	repositories Repositories      // may be nil
	spared       map[string]string // objects that the records made, to their stores
	made         map[string]bool   // see madePaths

	allWork bool                         // see selection
	members map[*journal.Record][]string // likewise
	edits   []*laterEdit
	renames []*journal.Record // see othersRenames
	moved   map[string]string // the records' paths, to the names that others have given those files

	actions            []action
	refusals           []Conflict // force does not get past these
	conflicts, skipped []Conflict
	tolerated          []Conflict // see tolerates
	losses             []Conflict // the conflicts that force does not help with
	inexact            bool       // part of the records was taken back already
	err                error
}

// parked is something that the undo takes away only to put it back where an earlier record had it.
type parked struct {
	node   *node
	source *journal.Record
}

func (v *view) newPlanner(repositories Repositories) (*planner, error) {
	top := live(".")
	st, err := v.lstat(top)
	root := &node{stat: st, on: &top}
	if was := v.store.deletedSource(); was.Exists() {
		root = &node{stat: was} // It is made anew before anything is put back.
	} else if err != nil || !st.Exists() {
		return nil, fsys.PathError("open", v.store.source, errors.Join(err, fs.ErrNotExist))
	}
	return &planner{
		view: v, began: v.store.now(), root: root, others: map[*journal.Record]*life{}, via: map[*journal.Record]*journal.Record{},
		parked: map[*journal.Record]*parked{}, claimed: map[string]bool{}, repositories: repositories, spared: map[string]string{}, moved: map[string]string{},
	}, nil
}

func (v *view) plan(chosen *selection) (*planner, error) {
	p, err := v.newPlanner(chosen.repositories)
	if err != nil {
		return nil, err
	}
	records := v.withoutExpiredRefreshes(chosen.records)
	p.allWork, p.members = chosen.allWork, chosen.members
	p.records, p.lives = records, make(map[*journal.Record]*life, len(records))
	p.actions, p.inexact = make([]action, 0, len(records)), len(records) < len(chosen.records)
	if len(records) > 0 {
		p.earliest = records[0].Time
	}
	ahead := v.store.lookAhead(records)
	defer ahead.stop()
	p.traceLives(records)
	for i, r := range slices.Backward(records) {
		p.kept = ahead.found(i)
		p.reverse(r)
		if p.err != nil {
			return nil, p.err
		}
	}
	p.actions = slices.DeleteFunc(p.actions, func(a action) bool { return a.dropped })
	p.planMerges()
	p.planDatabases()
	p.review()
	if !p.changesPrecious() {
		p.conflicts = append(p.conflicts, p.tolerated...)
	}
	p.finishFolders(".", p.root)
	p.conflicts = slices.Concat(p.refusals, p.losses, p.conflicts)
	return p, p.err
}

func (p *planner) fail(err error) { p.err = errors.Join(p.err, err) }

func (p *planner) traceLives(records []*journal.Record) {
	p.restored = map[string][]*journal.Record{}
	current := make(map[fsys.Inode]*life, len(records))
	removed := map[string]*life{} // by item; the number of a file that was shared may be another's by the time that it comes back
	of := func(key fsys.Inode) *life {
		if l := current[key]; l != nil && !l.dead {
			return l
		}
		current[key] = &life{}
		return current[key]
	}
	for _, r := range records {
		p.latest = max(p.latest, r.Journal.LastAtMost())
		var l *life
		switch {
		case r.Kind == journal.KindFolder:
			continue
		case r.Has(journal.FlagObserved):
			l = &life{born: r.Kind == journal.KindCreate, dead: true}
			// The files that earlier records knew by these numbers may be others now.
			delete(current, r.Subject())
			delete(current, r.Outcome().Inode())
			if r.Kind == journal.KindRemove {
				current[r.Subject()] = l
			}
		case r.Kind == journal.KindCreate:
			l = cmp.Or(removed[r.Name], current[r.Other.Inode()])
			switch {
			case p.revives(l, r):
			case r.Other.Exists() && r.Stat.Nlink > 1 && !r.Stat.IsDir():
				l = of(r.Subject()) // one more name for a file that is there
				l.spanned, l.written = false, false
			default:
				l = &life{born: !r.Other.Exists()}
			}
			current[r.Subject()] = l
		case r.Kind == journal.KindExchange:
			p.others[r] = of(r.Other.Inode())
			p.others[r].final = r
			fallthrough
		default:
			l = of(r.Subject())
		}
		if r.From != "" {
			l.arrivals = append(l.arrivals, r)
		}
		if r.Kind == journal.KindRemove { // A restore that was killed has not marked it as gone.
			removed[r.ID()] = l
		}
		if r.Kind == journal.KindRemove && r.Has(journal.FlagRestored) {
			p.restored[r.Path] = append(p.restored[r.Path], r)
		}
		l.note(r)
		p.lives[r] = l
	}
}

func (l *life) note(r *journal.Record) {
	l.final = r
	switch {
	case r.Kind == journal.KindRemove:
		l.dead, l.removals = l.dead || r.Stat.IsDir() || r.Stat.Nlink < 2, append(l.removals, r)
		l.spanned, l.written = false, false
	case r.IsSpan() && r.Kind != journal.KindCreate:
		if !l.spanned {
			l.firstSpans, l.spanned = append(l.firstSpans, r), true
		}
		if !l.written && r.Kind == journal.KindWrite {
			l.firstWrites, l.written = append(l.firstWrites, r), true
		}
	}
}

// revives pairs a creation with the removal that it brought back, if that is among the records.
func (p *planner) revives(l *life, r *journal.Record) bool {
	if l == nil || !r.Other.Exists() || len(l.removals) == 0 {
		return false
	}
	i := slices.IndexFunc(l.removals, func(removal *journal.Record) bool { return removal.ID() == r.Name })
	if i < 0 {
		i = slices.IndexFunc(l.removals, func(removal *journal.Record) bool { return removal.Gone && removal.Path == r.Path })
	}
	if i < 0 {
		return false
	}
	p.via[r], l.dead = l.removals[i], false
	l.removals = slices.Delete(l.removals, i, i+1)
	return true
}

// child looks a name up, on disk if the model has not met it yet.
func (p *planner) child(parent *node, name string) *node {
	if n := parent.children[name]; n != nil {
		return n
	}
	n := &node{blind: parent.blind && parent.on != nil}
	if parent.on != nil && parent.stat.IsDir() && !n.blind {
		at := location{parent.on.live, subpath.Join(parent.on.name, name)}
		var err error
		n.stat, err = p.view.lstat(at)
		if errors.Is(err, fs.ErrPermission) {
			n.blind = true
		} else if err != nil {
			p.err = fsys.PathError("read", at.name, err)
		}
		if n.stat.Exists() || n.blind {
			n.on = &at
		}
	}
	parent.put(name, n)
	if n.stat.Exists() {
		p.keepOneSpelling(parent, name, n.stat.Ino)
	}
	return parent.children[name]
}

// keepOneSpelling is for a file that has been found under two names only because the volume ignores case.
// The name that its folder does not list is free once the file has left the other, so it counts as absent.
func (p *planner) keepOneSpelling(folder *node, name string, inode uint64) {
	first, known := folder.firstNames[inode]
	if !known {
		if folder.firstNames == nil {
			folder.firstNames = map[uint64]string{}
		}
		folder.firstNames[inode] = name
	}
	if !strings.EqualFold(first, name) {
		return
	}
	c, _ := p.view.cursor(folder.on.live)
	listed, err := c.Names(folder.on.name)
	p.fail(err)
	for _, spelling := range []string{first, name} {
		if n := folder.children[spelling]; !n.checked && !slices.Contains(listed, spelling) {
			folder.put(spelling, &node{})
		}
	}
}

// namesIn lists a folder of the model, in order.
func (p *planner) namesIn(folder *node) []string {
	var names []string
	if folder.on != nil {
		c, _ := p.view.cursor(folder.on.live)
		names, _ = c.Names(folder.on.name)
	}
	names = slices.AppendSeq(names, maps.Keys(folder.children))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !p.child(folder, name).stat.Exists() })
}

func (n *node) put(name string, child *node) {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	n.children[name] = child
}

// walk visits the model from n down, in order of name.
func (n *node) walk(path string, visit func(path string, n *node)) {
	visit(path, n)
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		n.children[name].walk(subpath.Join(path, name), visit)
	}
}

// current returns the name that a path of the records stands for.
func (p *planner) current(path string) string { return cmp.Or(p.moved[path], path) }

func (p *planner) find(path string) *node {
	n, path := p.root, p.current(path)
	if path != "." {
		for name := range strings.SplitSeq(path, "/") {
			if n.blind && !n.stat.Exists() {
				n.stat.Mode = ModeDir
			}
			n = p.child(n, name)
		}
	}
	return n
}

func (p *planner) parentOf(path string) (*node, string) {
	parent, name := subpath.Split(p.current(path))
	return p.find(parent), name
}

// set puts n at a path. The edits to a file that was removed there pass to it.
func (p *planner) set(path string, n *node) {
	parent, name := p.parentOf(path)
	if old := parent.children[name]; old != nil && !old.stat.Exists() {
		n.edits = append(old.edits, n.edits...)
	}
	parent.put(name, n)
}

func (p *planner) isGhost(path string) bool {
	parent, name := p.parentOf(path)
	return parent.ghosts[name]
}

func (p *planner) setGhost(path string, ghost bool) {
	parent, name := p.parentOf(path)
	if parent.ghosts == nil {
		parent.ghosts = map[string]bool{}
	}
	parent.ghosts[name] = ghost
}

// conflict notes a reason to refuse. What is disposable never is one, nor is an object, which git moves and touches as it likes,
// nor the note of the last fetch, which editors repeat every few minutes.
func (p *planner) conflict(r *journal.Record, path, reason string) {
	if r.Class() == Precious && !p.isObject(path) && (!inGit(path) || !strings.HasSuffix(path, "/FETCH_HEAD")) {
		p.conflicts = append(p.conflicts, Conflict{path, reason})
	}
}

// skip notes something that cannot be put back, even by force.
func (p *planner) skip(r *journal.Record, path, reason string) {
	if r.KeptClass() == Precious || r.Reason == ReasonGitHolds {
		p.losses = append(p.losses, Conflict{path, reason})
	}
	p.skipped = append(p.skipped, Conflict{path, reason})
}

func (p *planner) add(kind StepKind, r *journal.Record, path string, n *node) *action {
	p.actions = append(p.actions, action{Step: Step{Kind: kind, Path: p.current(path), Class: r.Class(), Dir: n.stat.IsDir()}, record: r, state: n.stat})
	return &p.actions[len(p.actions)-1]
}

// remove plans to move whatever is at a path into the store.
func (p *planner) remove(r *journal.Record, path string, n *node, forced bool) *action {
	a := p.add(StepRemove, r, path, n)
	a.forced = forced
	gap := &node{checked: true, edits: n.edits}
	n.edits = nil
	if n.stat.IsDir() && n.isLive() {
		if len(p.namesIn(n)) > 0 {
			a.folder = n.on.name
		} else if n.stat.Mode&0o700 == 0o700 { // Else it may only seem empty.
			gap.emptied, gap.emptiedBy = n, len(p.actions)-1
		}
	}
	p.set(path, gap)
	return a
}

// expect returns what is at a path, or nil if it is gone. The first time, it compares that with how the records left it.
func (p *planner) expect(r *journal.Record, l *life, path string, was Stat) (n *node, changed bool) {
	n = p.find(path)
	if n.blind && !n.stat.Exists() {
		n.stat, n.checked = was, true
	}
	if !n.stat.Exists() && was.IsRegular() {
		p.followRename(r, path)
		n = p.find(path)
	}
	if !n.stat.Exists() {
		if !n.checked && !mayNotHaveHappened(r) {
			p.conflict(r, path, goneSince)
		}
		n.checked = true
		return nil, false
	}
	switch {
	case n.foundBy != nil && p.lives[n.foundBy] != l && l.final.Time < n.foundBy.Time && p.isEditedBetween(l.final, n.foundBy):
		p.noteEdit(path, l.final, n.foundBy)
		changed = true
	case n.checked || leftAs(l.final, was.Inode(), n.stat):
	case strings.HasSuffix(path, "/index") && p.onlyRefreshed(l.final, was.Inode(), n.stat):
		p.inexact = true
	default:
		p.noteEdit(path, l.final, nil)
		changed = true
	}
	n.checked, n.foundBy = true, r
	return n, changed
}

// mayNotHaveHappened holds for a record whose process died before it could say.
func mayNotHaveHappened(r *journal.Record) bool {
	return !r.Journal.Ended && (r.After == nil || r.After == &r.Stat)
}

// leftAs reports whether st is the state in which a record left an inode.
func leftAs(r *journal.Record, key fsys.Inode, st Stat) bool {
	want := r.StateOf(key)
	if r.After != nil {
		want = *r.After
	}
	switch {
	case want.Exists() && want.Mode&ModeType != st.Mode&ModeType:
		return false
	case r.Until != 0:
		return st.IsDir() || min(st.Mtime, st.Ctime) <= r.Until || fsys.SameContent(want, st)
	case st.IsDir():
		return r.Kind != journal.KindAttr || want.Mode == st.Mode
	}
	return fsys.SameContent(want, st) && want.Mode == st.Mode
}

// finishFolders sets the folders' attributes last, the deepest first, as each step inside one changes its times.
func (p *planner) finishFolders(path string, n *node) {
	for name, child := range n.children {
		if child.stat.IsDir() {
			p.finishFolders(subpath.Join(path, name), child)
		}
	}
	if n.want != nil && n.stat.IsDir() {
		p.actions = append(p.actions, action{Step: Step{Kind: StepMetadata, Path: path, Class: n.class, Dir: true}, state: *n.want, times: n.times, hidden: true})
	}
}
