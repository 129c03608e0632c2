package trash

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Only the filesystem knows what shared, sparse and tiny files take, so the store is measured as du would.
// That is too slow for a query on a large store. There upkeep measures, and a query adds what the catalog shows to have come since.

const (
	measuredName = "disk-use"
	// A store of up to quickInodes is measured each time. A query measures one of up to bearableInodes if upkeep is behind.
	quickInodes, bearableInodes = 2000, 30_000
	// An operation takes its folder, its journal and a folder of files.
	inodesPerOperation = 3
	foldersShown       = 20
)

func (f *Footprint) add(other Footprint) {
	f.Bytes, f.Inodes = f.Bytes+other.Bytes, f.Inodes+other.Inodes
}

func (f Footprint) minus(other Footprint) Footprint {
	return Footprint{f.Bytes - other.Bytes, f.Inodes - other.Inodes}
}

// weight is what counts toward a budget, so that empty files do too.
func (f Footprint) weight() int64 { return max(f.Bytes, f.Inodes*fsys.BlockSize) }

// Total is the footprint of both classes.
func (c ByClass) Total() Footprint {
	c.Precious.add(c.Disposable)
	return c.Precious
}

func (c *ByClass) of(class Class) *Footprint {
	if class == Disposable {
		return &c.Disposable
	}
	return &c.Precious
}

// measurement is the store's footprint at some time, with what the catalog then gave as an estimate.
type measurement struct {
	DiskUse
	Estimate ByClass
	Unseen   int64 // about how much has been saved since, which no estimate shows
}

// diskUse measures again if that is due, and the store has no more than so many inodes. The view's entries must have been read.
func (v *view) diskUse(mostInodes int64) DiskUse {
	now, last := v.estimate(), v.store.lastMeasurement()
	if now.Total().Inodes <= mostInodes && last.isOutdated(now) {
		return v.measureAndNote(now)
	}
	return last.advance(now)
}

func (v *view) measureAndNote(estimate ByClass) DiskUse {
	use := v.measureDisk()
	if estimate.Total().Inodes > quickInodes {
		v.store.noteMeasurement(measurement{DiskUse: use, Estimate: estimate})
	} else {
		_ = v.store.root.Unlink(measuredName)
	}
	return use
}

// isOutdated lets the store change by a fiftieth, so that the cost of measuring follows the work.
func (m measurement) isOutdated(now ByClass) bool {
	drift := m.Unseen
	for _, class := range []Class{Precious, Disposable} {
		change := now.of(class).minus(*m.Estimate.of(class))
		drift += Footprint{max(change.Bytes, -change.Bytes), max(change.Inodes, -change.Inodes)}.weight()
	}
	return now.Total().Inodes <= quickInodes || drift > m.Total().weight()/50
}

// advance adds what the estimate has changed by.
func (m measurement) advance(now ByClass) DiskUse {
	for _, class := range []Class{Precious, Disposable} {
		use := m.of(class)
		use.add(now.of(class).minus(*m.Estimate.of(class)))
		use.Bytes, use.Inodes = max(use.Bytes, 0), max(use.Inodes, 0)
	}
	return m.DiskUse
}

// noteMeasurement needs no care: what is torn or missing is measured again.
func (s *Store) noteMeasurement(m measurement) {
	if data, err := json.Marshal(m); err == nil {
		_ = s.root.SetLine(measuredName, string(data))
	}
}

func (s *Store) lastMeasurement() (last measurement) {
	data, _ := s.root.ReadFile(measuredName)
	if json.Unmarshal(data, &last) != nil {
		return measurement{}
	}
	return last
}

// estimate is the footprint if nothing were shared or packed.
func (v *view) estimate() (total ByClass) {
	for _, e := range v.all {
		total.Precious.add(estimateOf(e.Precious))
		total.Disposable.add(estimateOf(e.Disposable))
		total.of(mainClass(e)).add(Footprint{e.Size + inodesPerOperation*fsys.BlockSize, inodesPerOperation})
	}
	return total
}

func estimateOf(held Tally) Footprint {
	return Footprint{held.Bytes + int64(held.Files)*fsys.BlockSize/2, int64(held.Files)}
}

// mainClass is that of an operation's journal and folders.
func mainClass(e *catalog.Entry) Class {
	if e.MayExpire() || e.Disposable.Files > e.Precious.Files {
		return Disposable
	}
	return Precious
}

// meter adds up a store's files.
type meter struct {
	kept    *fsys.Cursor
	total   ByClass
	folders map[string]*ByClass
	linked  map[fsys.Inode]charge // files with several names, which are added last
}

// charge is a footprint, and whose it is. folder is "" for the store's own files.
type charge struct {
	Footprint
	class  Class
	folder string
}

func (v *view) measureDisk() DiskUse {
	m := meter{kept: &v.kept, folders: map[string]*ByClass{}, linked: map[fsys.Inode]charge{}}
	loose, _ := v.store.looseIDs()
	slices.Sort(loose)
	packed := map[string]charge{}
	for _, e := range v.all {
		own := map[string]charge{}
		v.noteHolders(e, own, packed)
		if _, isLoose := slices.BinarySearch(loose, e.ID); isLoose {
			m.walk("ops/"+e.ID, mainClass(e), own)
		}
	}
	names, _ := v.store.root.Names(".")
	for _, name := range names {
		if name == "ops" {
			m.total.Precious.add(Footprint{v.store.root.Allocated(name), 1})
		} else if name != reserveName && name != poolName { // Those two serve other stores as well.
			m.walk(name, Precious, packed)
		}
	}
	for _, c := range m.linked {
		m.add(c)
	}
	return DiskUse{m.total, m.largestFolders()}
}

// noteHolders notes whose an operation's kept files are, by their names.
func (v *view) noteHolders(e *catalog.Entry, own, packed map[string]charge) {
	if e.Precious.Files+e.Disposable.Files == 0 {
		return
	}
	j, err := v.journalOf(e)
	if err != nil {
		return
	}
	for _, r := range j.Records {
		if r.Held().Files == 0 {
			continue
		}
		folder, _, _ := strings.Cut(r.Path, "/")
		holders := own
		if r.Has(journal.FlagPacked) {
			holders = packed
		}
		holders[r.KeptName().String()] = charge{class: r.KeptClass(), folder: strings.Clone(folder)}
	}
}

// walk counts all at and below top. What belongs to none of the holders has the class given.
func (m *meter) walk(top string, class Class, holders map[string]charge) {
	_ = m.kept.Visit(top, func(name string, st Stat, _ error) error {
		c, isHeld := holderOf(name, holders)
		if !isHeld {
			c.class = class
		}
		c.Footprint = Footprint{m.allocated(name, st), 1}
		if st.Nlink < 2 || st.IsDir() {
			m.add(c)
		} else if first, seen := m.linked[st.Inode()]; !seen || first.class == Disposable {
			m.linked[st.Inode()] = c
		}
		return nil
	})
}

// holderOf also finds the tree that a name lies in.
func holderOf(name string, holders map[string]charge) (charge, bool) {
	for ; name != "."; name, _ = subpath.Split(name) {
		if c, found := holders[name]; found {
			return c, true
		}
	}
	return charge{}, false
}

// allocated spares small files a second call.
func (m *meter) allocated(name string, st Stat) int64 {
	if st.IsRegular() && st.Size <= 16*fsys.BlockSize {
		return fsys.BlockEnd(st.Size)
	}
	parent, base, err := m.kept.At(name)
	if err != nil {
		return 0
	}
	return parent.Allocated(base)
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
}

func (m *meter) largestFolders() []FolderUse {
	var folders []FolderUse
	for _, path := range slices.Sorted(maps.Keys(m.folders)) {
		folders = append(folders, FolderUse{path, *m.folders[path]})
	}
	slices.SortStableFunc(folders, func(a, b FolderUse) int { return cmp.Compare(b.Total().weight(), a.Total().weight()) })
	return folders[:min(len(folders), foldersShown)]
}
