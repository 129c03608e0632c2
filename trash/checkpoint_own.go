package trash

import (
	"bytes"
	"io"
	"math"
	"os"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// An operation that journals its own changes, as an undo or a mount's does, must not be recorded again by a checkpoint.
// So while the source has a baseline, each adds its id to a list. The next checkpoint reads their journals,
// and takes in the paths that they name without a record, unless content has gone that they did not keep.

// ownListName is that list. It exists only while there is a baseline.
const ownListName = "journalled"

// listAsOwn fails where there is no list. Otherwise a failure only has a change recorded twice.
func (op *Op) listAsOwn() {
	if !op.observed {
		_ = op.store.root.Write(ownListName, os.O_APPEND, []byte(op.ID()+"\n"))
	}
}

// ownChanges is the paths that such operations have changed since the last checkpoint.
type ownChanges struct {
	store        *Store
	paths, trees map[string]struct{}
	files        map[uint64]ownFile // by inode number
	folderMoves  []journal.Record   // oldest first
	read         int64              // how much of the list is in these
	running      []string           // the operations that may change more
	// scanned is where the two stood when the scan began. What came later is read again by the next checkpoint.
	scannedRead    int64
	scannedRunning []string
}

// ownFile is what those operations did to the first file that had some inode number.
type ownFile struct {
	left Stat // as the latest of them left it, or zero
	// isKept also holds if an operation that has changed it is still running, and may yet keep it.
	isKept, isNumberReused bool
}

func (c *checkpoint) readOwnChanges() (*ownChanges, error) {
	s, state := c.store, c.baseline.State()
	own := &ownChanges{store: s, files: map[uint64]ownFile{}, read: state.OwnRead, running: state.OwnRunning}
	list, err := s.root.Lstat(ownListName)
	switch {
	case err != nil:
	case !list.Exists():
		own.read = 0
		err = s.root.Write(ownListName, os.O_CREATE, nil)
	case !c.baseline.Exists() || list.Size < own.read:
		own.read = list.Size
	}
	if err == nil {
		err = own.catchUp()
	}
	own.scannedRead, own.scannedRunning = own.read, own.running
	return own, fsys.PathError("read", s.path, err)
}

// catchUp reads what has been journalled since its last call. A record comes before its change,
// so after a scan this accounts for all that the scan saw of such operations.
func (own *ownChanges) catchUp() error {
	f, err := own.store.root.Open(ownListName, os.O_RDONLY, 0)
	if err != nil {
		return fsys.IgnoreMissing(err)
	}
	defer f.Close()
	unread, err := io.ReadAll(io.NewSectionReader(f, own.read, math.MaxInt64-own.read))
	if err != nil {
		return err
	}
	unread = unread[:bytes.LastIndexByte(unread, '\n')+1]
	own.read += int64(len(unread))
	ids := slices.Clone(own.running)
	for id := range bytes.FieldsSeq(unread) {
		ids = append(ids, string(id))
	}
	own.running = nil
	return own.readJournals(ids)
}

func (own *ownChanges) readJournals(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	v := own.store.read()
	defer v.close()
	for _, id := range ids {
		j, err := v.read(id)
		if isNotFound(err) {
			continue
		}
		if err != nil {
			return err
		}
		if j.Running {
			own.running = append(own.running, id)
		}
		for _, r := range j.Records {
			own.add(r)
		}
	}
	return nil
}

func (own *ownChanges) add(r *journal.Record) {
	if r.Kind == journal.KindFolder {
		return
	}
	set := &own.paths
	if r.MovesFolder() {
		set = &own.trees
		own.folderMoves = append(own.folderMoves, journal.Record{Kind: r.Kind, Path: r.Path, To: r.To})
	}
	addTo(set, r.Path)
	if r.To != "" {
		addTo(set, r.To)
	}
	file := own.files[r.Subject().Ino]
	switch {
	case file.isKept || file.isNumberReused:
	case r.Kind == journal.KindCreate:
		file.isNumberReused = true
	case r.Kind == journal.KindRemove || r.KeptWhole() || r.Journal.Running:
		file.isKept = true
	default:
		file.left = r.Outcome()
	}
	own.files[r.Subject().Ino] = file
}

// widen has a scan look at the paths, since they are not read a second time.
func (own *ownChanges) widen(scope *baseline.Scope) {
	for path := range own.paths {
		scope.Add(path)
	}
	for path := range own.trees {
		scope.AddTree(path)
	}
}

func (own *ownChanges) has(path string) bool {
	_, changed := own.paths[path]
	return changed || subpath.Covers(own.trees, path)
}

// others returns the changes that are on no record yet. A write through one name of a file shows under all.
func (own *ownChanges) others(changes []*baseline.Change) (unrecorded []*baseline.Change) {
	written := map[uint64]bool{}
	for _, c := range changes {
		if c.Old.Ino == c.New.Ino && own.has(c.Path) || c.Old.IsLinked() && own.has(c.Path) {
			written[c.Old.Ino] = true
		}
	}
	lost := own.lostSince(changes)
	for _, c := range changes {
		otherName := c.Old.IsLinked() && c.Old.Ino == c.New.Ino && written[c.Old.Ino]
		if lost[c.Path] && !c.New.IsDir() || !c.Unknown && !otherName && !own.has(c.Path) {
			unrecorded = append(unrecorded, c)
		}
	}
	return unrecorded
}

// lostSince returns the operations' paths whose old content only the baseline has, and the folders above them.
// A rename, a chmod or an append keeps no copy, and somebody may have deleted or overwritten the file afterwards.
func (own *ownChanges) lostSince(changes []*baseline.Change) map[string]bool {
	if len(own.paths)+len(own.trees) == 0 {
		return nil
	}
	present := map[uint64]*baseline.Entry{}
	for _, c := range changes {
		if c.New.IsRegular() {
			present[c.New.Ino] = &c.New
		}
	}
	lost := map[string]bool{}
	for _, c := range changes {
		if !own.has(c.Path) || !dropsContent(c) || own.accountsFor(c, present[c.Old.Ino]) {
			continue
		}
		lost[c.Path] = true
		for folder := range subpath.Ancestors(c.Path) {
			lost[folder] = true
		}
	}
	return lost
}

// dropsContent reports whether the baseline lets go of some bytes with a change.
func dropsContent(c *baseline.Change) bool {
	return c.Old.HasContent() && c.Old.Size > 0 && !baseline.SameBytes(&c.Old, &c.New)
}

// accountsFor reports whether a file was kept, or is as the operations left it. now is its inode under any name, or nil.
func (own *ownChanges) accountsFor(c *baseline.Change, now *baseline.Entry) bool {
	file := own.files[c.Old.Ino]
	isIntact := now != nil && (baseline.SameBytes(&c.Old, now) || fsys.SameContent(file.left, now.Stat))
	return file.isKept || isIntact || own.keptWithFolder(c.Path)
}

func (own *ownChanges) keptWithFolder(path string) bool {
	for i := range own.folderMoves {
		move := &own.folderMoves[i]
		if move.Kind == journal.KindRemove && subpath.Within(path, move.Path) {
			return true
		}
		path = move.Follow(path)
	}
	return false
}

func (own *ownChanges) markRead(state *baseline.State) {
	state.OwnRead, state.OwnRunning = own.scannedRead, own.scannedRunning
}
