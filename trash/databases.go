package trash

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

// A SQLite database can be three files: itself, a log of its latest pages, and an index of that log, which its
// users share in memory. One file from another moment than the rest corrupts it, and a dev server has them open all day.

const (
	logSuffix, indexSuffix = "-wal", "-shm"
	// indexHeader is the length of the two copies of the index's header.
	indexHeader = 96
	// smallestPage divides the size of every database.
	smallestPage = 512
)

// databaseOf returns the database that a path would be a file of.
func databaseOf(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path, logSuffix), indexSuffix)
}

func mayBeDatabase(st Stat) bool { return st.IsRegular() && st.Size > 0 && st.Size%smallestPage == 0 }

func withDatabaseFiles(paths []string) (all []string) {
	for _, path := range paths {
		all = append(all, path, path+logSuffix, path+indexSuffix)
	}
	return all
}

// isOpenDatabase goes by the lock that each user has on the index.
func (v *view) isOpenDatabase(path string) bool {
	if index, _ := v.lstat(live(path + indexSuffix)); !index.IsRegular() {
		return false
	}
	parent, name, err := v.live.At(path + indexSuffix)
	return err == nil && parent.IsLocked(name)
}

// planDatabases amends the plan for each database that it changes and does not remove.
func (p *planner) planDatabases() {
	databases := map[string][]action{}
	for _, a := range p.actions {
		if database := databaseOf(a.Path); database != a.Path || mayBeDatabase(a.state) {
			databases[database] = append(databases[database], a)
		}
	}
	for _, c := range p.conflicts {
		if database, isIndex := strings.CutSuffix(c.Path, indexSuffix); isIndex && databases[database] == nil {
			databases[database] = []action{}
		}
	}
	for _, database := range slices.Sorted(maps.Keys(databases)) {
		if mayBeDatabase(p.find(database).stat) {
			p.planDatabase(database, databases[database])
		}
	}
}

func (p *planner) planDatabase(database string, actions []action) {
	log, index := database+logSuffix, database+indexSuffix
	actions = slices.DeleteFunc(actions, func(a action) bool { return a.Path == index || a.Kind == StepMetadata || a.record.Journal == nil })
	if len(actions) > 0 {
		earliest := actions[len(actions)-1].record
		for _, file := range [...]string{database, log} {
			if !slices.ContainsFunc(actions, func(a action) bool { return a.Path == file }) {
				p.takeAlong(file, earliest)
			}
		}
	}
	isOpen, isOfIndex := p.view.isOpenDatabase(database), func(c Conflict) bool { return c.Path == index }
	if isOpen || slices.ContainsFunc(p.conflicts, isOfIndex) || slices.ContainsFunc(p.skipped, isOfIndex) {
		// Even readers change the index, and SQLite makes it anew.
		(&Plan{planner: p}).Leave(index)
		p.conflicts, p.losses, p.skipped = slices.DeleteFunc(p.conflicts, isOfIndex), slices.DeleteFunc(p.losses, isOfIndex), slices.DeleteFunc(p.skipped, isOfIndex)
		p.inexact = true
	}
	if isOpen {
		p.keepOpenFiles(database)
	}
}

// takeAlong is for a database's file that the plan leaves alone, while it takes the other back to before r.
// If it has changed since then, that is a conflict, and force takes it back as well.
func (p *planner) takeAlong(path string, r *journal.Record) {
	n := p.find(path)
	if !n.stat.IsRegular() {
		return
	}
	later := p.recordsAfter(r.Time, catalog.MayHave(catalog.HashKey(path)), func(next *journal.Record) bool {
		return next.Path == path && next.Journal.ID != r.Journal.ID && (next.Kind == journal.KindCreate || next.Kind == journal.KindWrite)
	})
	if len(later) == 0 {
		return
	}
	first := later[0]
	switch isNew := first.Kind == journal.KindCreate; {
	case n.stat.Size == 0 && (isNew || first.Stat.Size == 0), !isNew && fsys.SameContent(first.Stat, n.stat):
		return
	case isNew && path == databaseOf(path):
		return // The log alone is going back, to a database that has been replaced.
	case isNew:
		p.remove(first, path, n, true)
	default:
		p.unwrite(first, &life{disturbed: true}, n)
	}
	p.conflict(r, path, changedSince+", and a database's files go back together")
}

// keepOpenFiles has the log of an open database emptied rather than removed, since its users would go on with it.
func (p *planner) keepOpenFiles(database string) {
	for i := range p.actions {
		switch a := &p.actions[i]; {
		case a.Kind != StepRemove:
		case a.Path == database:
			p.refusals = append(p.refusals, Conflict{database, "is open in a running program, which has to be stopped first"})
		case a.Path == database+logSuffix:
			a.Kind, a.version = StepRevert, &version{path: a.Path, stat: a.state}
			a.version.stat.Size = 0
			a.dropped = a.state.Size == 0
		}
	}
	p.actions = slices.DeleteFunc(p.actions, func(a action) bool { return a.dropped })
}

// ResetDatabases has the programs that use a database among the changed paths read it anew, by clearing its index's header.
// flush must write back and then drop what a mount has cached of some files.
func (s *Store) ResetDatabases(changed []string, flush func(paths []string)) {
	v := s.newView()
	defer v.close()
	for _, path := range changed {
		if !v.isOpenDatabase(databaseOf(path)) {
			continue
		}
		index := databaseOf(path) + indexSuffix
		flush([]string{index})
		parent, name, err := v.live.At(index)
		if err == nil {
			err = parent.Write(name, 0, make([]byte, indexHeader))
		}
		s.report("tell the users of "+path+" of its change", err)
		flush([]string{index})
	}
}
