package trash

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A measurement names so many folders, and so many operations.
const largestNoted = 20

// meter adds up a store's files, as du would.
type meter struct {
	view       *view
	total      ByClass
	folders    map[string]*ByClass
	operations map[string]int64
	linked     map[fsys.Inode]charge // files with several names, which are added last

	// held has the kept files of one operation by their names.
	heldBy *catalog.Entry
	held   map[string]charge
}

// charge is a footprint, and whose it is. op and folder are "" for what is not kept content.
type charge struct {
	Footprint
	class      Class
	op, folder string
}

func (v *view) measureDisk() measurement {
	m := meter{view: v, folders: map[string]*ByClass{}, operations: map[string]int64{}, linked: map[fsys.Inode]charge{}}
	names, _ := v.store.root.Names(".")
	kept := fsys.Cursor{Root: v.store.root}
	defer kept.Reset()
	for _, top := range names {
		if top == reserveName || top == poolName {
			continue // Those two serve other stores as well.
		}
		_ = kept.Visit(top, func(name string, st Stat, _ error) error {
			m.count(name, st, allocated(&kept, name, st))
			return nil
		})
	}
	for _, c := range m.linked {
		m.add(c)
	}
	result := measurement{DiskUse: DiskUse{ByClass: m.total}, Largest: map[string]int64{}}
	for _, path := range largestOf(m.folders, func(use *ByClass) int64 { return use.Total().Weight() }) {
		result.Folders = append(result.Folders, FolderUse{path, *m.folders[path]})
	}
	for _, id := range largestOf(m.operations, func(bytes int64) int64 { return bytes }) {
		result.Largest[id] = m.operations[id]
	}
	if len(v.all) > 0 {
		result.Position = v.all[0].Position
	}
	return result
}

func largestOf[V any](all map[string]V, size func(V) int64) []string {
	keys := slices.SortedFunc(maps.Keys(all), func(a, b string) int {
		return cmp.Or(cmp.Compare(size(all[b]), size(all[a])), cmp.Compare(a, b))
	})
	return keys[:min(len(keys), largestNoted)]
}

// allocated spares small files a second call.
func allocated(kept *fsys.Cursor, name string, st Stat) int64 {
	if st.IsRegular() && st.Size <= 16*fsys.BlockSize {
		return fsys.BlockEnd(st.Size)
	}
	parent, base, err := kept.At(name)
	if err != nil {
		return 0
	}
	return parent.Allocated(base)
}

func (m *meter) count(name string, st Stat, bytes int64) {
	c := m.chargeOf(name, st)
	c.Footprint = Footprint{bytes, 1}
	if st.Nlink < 2 || st.IsDir() {
		m.add(c)
	} else if first, seen := m.linked[st.Inode()]; !seen || first.class == Disposable {
		m.linked[st.Inode()] = c
	}
}

// chargeOf reads an operation's journal only where the name and the catalog do not tell.
func (m *meter) chargeOf(name string, st Stat) charge {
	op, top := journal.OwnerOf(name)
	e := m.view.byID[op]
	switch {
	case e == nil:
		return charge{class: Precious}
	case top != "" && (e.Precious.Files == 0) != (e.Disposable.Files == 0): // All that it holds has one class.
		return charge{class: mainClass(e), op: e.ID, folder: strings.Clone(top)}
	case top == "" && (st.IsDir() || name == journal.FileName(op)):
		return charge{class: mainClass(e)}
	}
	if c, found := subpath.Nearest(m.keptBy(e), name); found { // It may lie in a tree.
		return c
	}
	return charge{class: mainClass(e)}
}

func (m *meter) keptBy(e *catalog.Entry) map[string]charge {
	if m.heldBy == e {
		return m.held
	}
	m.heldBy, m.held = e, map[string]charge{}
	j, err := m.view.journalOf(e)
	if err != nil {
		return m.held
	}
	for _, r := range j.Records {
		if r.Held().Files > 0 {
			folder, _, _ := strings.Cut(r.Path, "/")
			m.held[r.KeptName().String()] = charge{class: r.KeptClass(), op: e.ID, folder: strings.Clone(folder)}
		}
	}
	return m.held
}

func (m *meter) add(c charge) {
	m.total.of(c.class).add(c.Footprint)
	if c.folder == "" {
		return
	}
	if m.folders[c.folder] == nil {
		m.folders[c.folder] = &ByClass{}
	}
	m.folders[c.folder].of(c.class).add(c.Footprint)
	m.operations[c.op] += c.Bytes
}
