package trash

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	besideSuffix  = ".guardian"
	insideName    = ".guardian-store"
	pointerSuffix = ".path"
)

// Folders says where stores may live.
type Folders struct {
	Data  string // guardian's folder in the user's data folder
	Trash string // a configured folder for stores, or ""
	// Temporary is the user's own folder in the temporary folder that all users share, or "".
	// It takes the stores of sources there, if that is a filesystem of its own.
	Temporary string

	expectsRemade bool // see OpenRemade
}

func (f Folders) stores() string { return filepath.Join(f.Data, "stores") }

// Open opens the source's store, and makes one if there is none.
func Open(source string, folders Folders) (*Store, error) {
	source, err := fsys.RealPath(source)
	if err != nil {
		return nil, err
	}
	root, err := fsys.OpenDir(source)
	if err != nil {
		return nil, fsys.PathError("open", source, err)
	}
	s, err := openOrCreate(source, root, folders)
	if err != nil {
		root.Close()
		return nil, err
	}
	s.sourceDir, s.sourceOpen = root, true
	s.reserve.refill()
	s.upgrade()
	return s, nil
}

// Find opens the store of the folder at source, or fails with ErrNoStore. It makes no store. If no folder
// is there, it opens that of the last one that was. It asks nothing of a mount that covers the source.
func Find(source string, folders Folders) (*Store, error) {
	source, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	folder := look(source)
	l, found := folders.locate(folder)
	if found {
		return openBound(l, folder, folders)
	}
	if resolved, err := fsys.RealPath(source); err == nil && resolved != source {
		return Find(resolved, folders)
	}
	return nil, fmt.Errorf("%s: %w", source, ErrNoStore)
}

// OpenDetached opens a store without its source, which may be gone. What it holds can be read, exported and purged.
func (l Location) OpenDetached() (*Store, error) {
	s, err := openStore(l.Source, l.Store)
	if err == nil {
		s.detached = true
	}
	return s, err
}

// locate tries the few places that a folder's path leads to before it reads about every store.
func (f Folders) locate(folder sighting) (Location, bool) {
	near := Stores{All: f.near(folder.path)}
	if l, found := near.of(folder); found && l.bound && folder.id.known() {
		return l, true
	}
	stores, _ := List(f) // What cannot be listed cannot be used either.
	stores.All = append(near.All, stores.All...)
	if l, found := stores.of(folder); found {
		return l, true
	}
	return f.awaiting(folder, near.All)
}

// near returns the stores that are named after a path.
func (f Folders) near(source string) (found []Location) {
	pointed := ""
	if f.Data != "" {
		pointed = readLine(filepath.Join(f.stores(), storeName(source)+pointerSuffix))
	}
	for _, place := range append([]string{pointed}, candidates(source, f)...) {
		inside := place == filepath.Join(source, insideName)
		if !isStore(place) || inside && place != pointed && !isPrivate(place) {
			continue
		}
		l := readLocation(fsys.ResolvedOr(place))
		// A store that does not say whose it is belongs where it lies, as does one inside a folder.
		if l.Source == "" || l.binding.place == "" || inside {
			l.bound = l.bound && l.binding.source == look(source).id
			l.Source = source
		}
		found = append(found, l)
	}
	return found
}

// Stores is the user's stores.
type Stores struct {
	All []Location
	// strays are the names of stores that lay beside or inside a source, and are no longer where they were.
	strays []string
}

// List returns the user's stores. It touches no source, unless that has moved together with its store.
func List(folders Folders) (Stores, error) {
	var stores Stores
	seen := map[string]bool{}
	for _, parent := range []string{folders.Trash, folders.stores()} {
		entries, err := os.ReadDir(parent)
		if fsys.IgnoreMissing(err) != nil {
			return stores, err
		}
		parent = fsys.ResolvedOr(parent)
		for _, entry := range entries {
			place := filepath.Join(parent, entry.Name())
			if strings.HasSuffix(place, pointerSuffix) {
				place = readLine(place)
			}
			if !seen[place] {
				seen[place] = true
				stores.add(place)
			}
		}
	}
	return stores, nil
}

func (s *Stores) add(place string) {
	if isStore(place) {
		if l := readLocation(place); l.Source != "" {
			s.All = append(s.All, l)
		}
	} else if name := filepath.Base(place); strings.Contains(name, besideSuffix) && !slices.Contains(s.strays, name) {
		s.strays = append(s.strays, name)
	}
}

// Of returns the store of the folder at a real path, under whatever path that was last seen.
// If no folder is there, it returns that of the last one that was.
func (s Stores) Of(path string) (Location, bool) { return s.of(look(path)) }

func (s Stores) of(folder sighting) (best Location, found bool) {
	all := slices.Clip(s.All)
	for _, name := range s.strays {
		place := filepath.Join(filepath.Dir(folder.path), name)
		if name == insideName {
			place = filepath.Join(folder.path, name)
		}
		if isStore(place) && isPrivate(place) {
			all = append(all, readLocation(place))
		}
	}
	for _, l := range all {
		if l.belongsTo(folder) && (!found || l.outranks(best, folder)) {
			best, found = l, true
		}
	}
	return best, found
}

// point leaves a file by which List and Find come to a store that does not lie under its source's name.
func (f Folders) point(source, place string) {
	usual := filepath.Join(f.stores(), storeName(source))
	pointed := readLine(usual + pointerSuffix)
	if f.Data == "" || pointed == place || pointed == "" && fsys.ResolvedOr(usual) == place || os.MkdirAll(f.stores(), 0o700) != nil {
		return
	}
	stores, err := fsys.OpenReal(f.stores())
	if err != nil {
		return
	}
	defer stores.Close()
	// The store of an earlier folder at this path has to stay listed.
	if isStore(pointed) && stores.SetLine(storeName(pointed)+pointerSuffix, pointed) != nil {
		return
	}
	_ = stores.SetLine(storeName(source)+pointerSuffix, place)
}

func storeName(source string) string {
	sum := sha256.Sum256([]byte(source))
	return shortBase(source) + "-" + hex.EncodeToString(sum[:6])
}

func shortBase(source string) string {
	base := strings.Trim(filepath.Base(source), `/\`)
	return strings.ToValidUTF8(base[:min(len(base), 200)], "")
}

// candidates lists the places for a store, best first.
func candidates(source string, folders Folders) []string {
	var places []string
	if folders.Trash != "" {
		places = append(places, filepath.Join(folders.Trash, storeName(source)))
	}
	if folders.Data != "" {
		places = append(places, filepath.Join(folders.stores(), storeName(source)))
	}
	if folders.isTemporary(source) {
		places = append(places, filepath.Join(folders.Temporary, "stores", storeName(source)))
	}
	if parent := filepath.Dir(source); parent != source {
		places = append(places, filepath.Join(parent, "."+shortBase(source)+besideSuffix))
	}
	return append(places, filepath.Join(source, insideName))
}

// isTemporary is false too if another user has taken the name of the user's folder.
func (f Folders) isTemporary(source string) bool {
	if f.Temporary == "" {
		return false
	}
	shared, err := filepath.EvalSymlinks(filepath.Dir(f.Temporary))
	if err != nil || !subpath.Within(filepath.ToSlash(source), filepath.ToSlash(shared)) {
		return false
	}
	_, err = os.Lstat(f.Temporary)
	return fsys.IsMissing(err) || isOwnFolder(f.Temporary)
}

// isPrivate tells a store inside the source from a folder of that name that came with a clone.
func isPrivate(place string) bool {
	info, err := os.Lstat(place)
	return err == nil && info.Mode().Perm() == 0o700
}

// isStore passes over a link and another user's folder, which anyone could put beside a source in /tmp.
func isStore(place string) bool {
	if place == "" {
		return false
	}
	if _, err := os.Lstat(filepath.Join(place, "format")); err != nil {
		return false
	}
	return isOwnFolder(place)
}

func isOwnFolder(place string) bool {
	info, err := os.Lstat(place)
	return err == nil && info.IsDir() && fsys.IsOwner(info)
}
