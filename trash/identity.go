package trash

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// folderName is the store's file that says which folder it belongs to.
const folderName = "folder"

// folderID tells a folder from all others that its filesystem has ever had. An inode number alone gets reused,
// and a device number changes with a reboot. The zero value means that the filesystem does not say.
type folderID struct {
	ino   uint64
	birth int64
}

func (id folderID) known() bool { return id != folderID{} }

// sighting is what is at a path now.
type sighting struct {
	path string
	id   folderID // unknown too for a missing folder, and for one that a mount of guardian's covers
	dev  uint64
}

func (s sighting) exists() bool { return s.dev != 0 }

// binding is the content of the file folderName.
type binding struct {
	source folderID
	path   string // where the source was last seen
	// store and place are those of the store's own folder. If its id has changed, the store was copied,
	// and the source's id means nothing here.
	store folderID
	place string
	since int64 // when this was written
}

const bindingFormat = "%d %d %d %d %d %q %q"

func (b binding) String() string {
	return fmt.Sprintf(bindingFormat, b.source.ino, b.source.birth, b.store.ino, b.store.birth, b.since, b.path, b.place)
}

func parseBinding(line string) (b binding, ok bool) {
	if _, err := fmt.Sscanf(line, bindingFormat, &b.source.ino, &b.source.birth, &b.store.ino, &b.store.birth, &b.since, &b.path, &b.place); err != nil {
		return binding{}, false
	}
	return b, true
}

// Location names a store and the path at which its source was last seen.
type Location struct {
	Source, Store string

	binding binding // zero in a store that has not been opened since guardian began to write it
	dev     uint64
	bound   bool // binding.source can be trusted
}

func readLocation(place string) Location {
	own := look(place)
	b, ok := parseBinding(readLine(filepath.Join(place, folderName)))
	l := Location{Source: b.path, Store: place, binding: b, dev: own.dev, bound: b.source.known() && b.store == own.id}
	if !ok {
		l.Source = readLine(filepath.Join(place, "source"))
	} else if b.place != place {
		l.Source = movedAlong(b.path, b.place, place)
	}
	return l
}

// movedAlong returns where a source is now if it went with its store, as when a home folder is renamed or copied.
func movedAlong(source, oldPlace, newPlace string) string {
	for filepath.Base(oldPlace) == filepath.Base(newPlace) && filepath.Dir(oldPlace) != oldPlace {
		oldPlace, newPlace = filepath.Dir(oldPlace), filepath.Dir(newPlace)
	}
	rest, inside := subpath.Below(source, oldPlace)
	if !inside {
		return source
	}
	moved := filepath.Join(newPlace, rest)
	if _, err := os.Lstat(moved); err != nil {
		return source
	}
	return moved
}

// belongsTo decides by identity, and by path only where one side has none.
func (l Location) belongsTo(folder sighting) bool {
	switch {
	case !folder.id.known():
		return l.Source == folder.path
	case l.dev != folder.dev:
		return false
	case !l.bound:
		return l.Source == folder.path
	case l.binding.source != folder.id:
		return false
	}
	// A bind mount shows the same folder at a path from which no rename leads to the store.
	return l.Source == folder.path || canRename(folder.path, l.Store)
}

func canRename(folder, place string) bool {
	root, err := fsys.OpenDir(folder)
	if err != nil {
		return false
	}
	defer root.Close()
	return sameMount(root, place)
}

// outranks chooses between two stores that both may belong to a folder.
func (l Location) outranks(other Location, folder sighting) bool {
	if folder.id.known() && l.bound != other.bound {
		return l.bound
	}
	return l.binding.since > other.binding.since
}

// IsEmpty reports whether the store holds no history.
func (l Location) IsEmpty() bool {
	ops, err := os.Open(filepath.Join(l.Store, "ops"))
	if err != nil {
		return fsys.IsMissing(err)
	}
	defer ops.Close()
	names, _ := ops.Readdirnames(1)
	packed, _ := os.ReadDir(filepath.Join(l.Store, journal.PackedFolder))
	return len(names) == 0 && len(packed) == 0
}

// bind notes that the store belongs to the folder at s.source, and makes it known to List.
// A store works without that, so failures pass.
func (s *Store) bind(l Location, folder sighting, folders Folders) {
	s.folder = folder.id
	if !folder.id.known() && l.bound {
		return // The folder is missing or covered, which says nothing new.
	}
	_ = s.root.SetLine("source", s.source)
	upToDate := l.bound && l.binding.path == s.source && l.binding.place == s.path
	if !upToDate {
		s.folder = lastingID(s.source)
		b := binding{source: s.folder, path: s.source, store: look(s.path).id, place: s.path, since: l.binding.since}
		if b != l.binding {
			b.since = time.Now().UnixNano()
			_ = s.root.SetLine(folderName, b.String())
		}
	}
	folders.point(s.source, s.path)
}

func readLine(name string) string {
	data, _ := os.ReadFile(name)
	return strings.TrimSuffix(string(data), "\n")
}

// FindSource returns where the store's folder is now, if it is in its place or one name in its path has changed.
func (l Location) FindSource() (path string, found bool) {
	if l.isAt(l.Source) {
		return l.Source, true
	}
	if !l.bound {
		return "", false
	}
	renamed := l.Source
	for filepath.Dir(renamed) != renamed && !look(filepath.Dir(renamed)).exists() {
		renamed = filepath.Dir(renamed)
	}
	for _, sibling := range l.siblingsOf(renamed) {
		if path := sibling + l.Source[len(renamed):]; l.isAt(path) {
			return path, true
		}
	}
	return "", false
}

func (l Location) isAt(path string) bool {
	folder := look(path)
	return folder.exists() && l.belongsTo(folder)
}

// siblingsOf returns the folders beside a path that are on the store's filesystem. It gives up on a crowded place such as /tmp.
func (l Location) siblingsOf(path string) (siblings []string) {
	const most = 500
	if look(filepath.Dir(path)).dev != l.dev {
		return nil
	}
	parent, err := os.Open(filepath.Dir(path))
	if err != nil {
		return nil
	}
	defer parent.Close()
	entries, _ := parent.ReadDir(most)
	for _, entry := range entries {
		if sibling := filepath.Join(parent.Name(), entry.Name()); entry.IsDir() && look(sibling).dev == l.dev {
			siblings = append(siblings, sibling)
		}
	}
	return siblings
}
