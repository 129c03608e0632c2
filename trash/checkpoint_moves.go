package trash

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/baseline"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A rename shows as an inode under a new name. A number is soon used again, so it takes more than that to tell one.

var nothing = &baseline.Entry{}

// pair is what was at a path and what is there now, once the folders above it have moved.
type pair struct {
	path     string
	oldPath  string // before they moved
	old, new *baseline.Entry

	movedFrom *pair // new is the file that was there
	movedAway bool  // old is another pair's new
}

// staysInPlace reports whether old and new count as one file or folder, which may have changed.
func (x *pair) staysInPlace() bool {
	old, now := x.old, x.new
	switch {
	case !old.Exists() || old.Mode&ModeType != now.Mode&ModeType || x.movedAway || x.movedFrom != nil:
		return false
	case old.IsDir():
		return true
	case old.Ino != now.Ino && (old.IsLinked() || now.IsLinked()):
		return false // Its other names have to be parted from it or joined to it.
	}
	return old.IsRegular() || old.Target == now.Target
}

func (x *pair) losesFile() bool {
	return x.old.Exists() && !x.old.IsDir() && !x.movedAway && !x.staysInPlace()
}

// folderMoves has the new path of each folder that was renamed. None lies in another, at either end.
type folderMoves map[string]string

// follow returns where a path is once the folders have moved.
func (m folderMoves) follow(path string) string {
	for above := path; len(m) > 0 && above != "."; above, _ = subpath.Split(above) {
		if to, moved := m[above]; moved {
			return to + path[len(above):]
		}
	}
	return path
}

// pairUp returns the changes in order of their new paths, with the renames among them found.
func pairUp(changes []*baseline.Change) ([]*pair, folderMoves) {
	moves := findFolderMoves(changes)
	byPath := make(map[string]*pair, len(changes))
	pairs := make([]*pair, 0, len(changes))
	at := func(path string) *pair {
		if byPath[path] == nil {
			byPath[path] = &pair{path: path, oldPath: path, old: nothing, new: nothing}
			pairs = append(pairs, byPath[path])
		}
		return byPath[path]
	}
	for _, c := range changes {
		if c.Old.Exists() {
			x := at(moves.follow(c.Path))
			x.old, x.oldPath = &c.Old, c.Path
		}
		if c.New.Exists() {
			at(c.Path).new = &c.New
		}
	}
	if len(moves) > 0 {
		slices.SortFunc(pairs, func(a, b *pair) int { return strings.Compare(a.path, b.path) })
		pairs = withoutCarriedAlong(pairs)
	}
	findFileMoves(pairs)
	return pairs, moves
}

// withoutCarriedAlong drops what seems new only because the folder that brought it along was not looked into before.
func withoutCarriedAlong(pairs []*pair) []*pair {
	unseen := map[string]bool{}
	return slices.DeleteFunc(pairs, func(x *pair) bool {
		parent, _ := subpath.Split(x.path)
		carried := unseen[parent] && !x.old.Exists()
		unseen[x.path] = carried || x.old.IsDir() && x.old.Gap != baseline.NoGap
		return carried
	})
}

func findFolderMoves(changes []*baseline.Change) folderMoves {
	arrived := map[uint64]*baseline.Change{}
	for _, c := range changes {
		if c.New.IsDir() && !c.Old.Exists() {
			arrived[c.New.Ino] = c
		}
	}
	moves := folderMoves{}
	taken, aboveTaken := map[string]bool{}, map[string]bool{}
	for _, from := range changes {
		to := arrived[from.Old.Ino]
		if to == nil || !from.Old.IsDir() || from.New.Exists() || moves.follow(from.Path) != from.Path {
			continue
		}
		above := slices.Collect(subpath.Ancestors(to.Path))
		nested := aboveTaken[to.Path] || slices.ContainsFunc(above, func(folder string) bool { return taken[folder] })
		if nested || from.Old.Mtime != to.New.Mtime && !sharesAFile(changes, from.Path, to.Path) {
			continue
		}
		moves[from.Path], taken[to.Path] = to.Path, true
		for _, folder := range above {
			aboveTaken[folder] = true
		}
	}
	return moves
}

// sharesAFile reports whether a file that was below one folder is now in the same place below the other.
func sharesAFile(changes []*baseline.Change, from, to string) bool {
	search := func(path string) (int, bool) {
		return slices.BinarySearchFunc(changes, path, func(c *baseline.Change, path string) int { return strings.Compare(c.Path, path) })
	}
	first, _ := search(from + "/")
	for _, c := range changes[first:] {
		rest, inside := strings.CutPrefix(c.Path, from+"/")
		if !inside {
			break
		}
		if i, found := search(to + "/" + rest); found && isSameFile(&c.Old, &changes[i].New) {
			return true
		}
	}
	return false
}

func isSameFile(old, now *baseline.Entry) bool {
	return old.Exists() && !old.IsDir() && old.Ino == now.Ino && old.Mtime == now.Mtime && baseline.SameBytes(old, now)
}

// findFileMoves joins no pair to two others, so that the renames can be made in any order.
func findFileMoves(pairs []*pair) {
	left := map[uint64][]*pair{}
	for _, x := range pairs {
		if x.old.Exists() && x.old.Ino != x.new.Ino && !x.new.IsDir() {
			left[x.old.Ino] = append(left[x.old.Ino], x)
		}
	}
	for _, x := range pairs {
		sources := left[x.new.Ino]
		if len(sources) == 0 || x.old.IsDir() || x.old.Ino == x.new.Ino || x.movedAway {
			continue
		}
		if from := sources[0]; from.movedFrom == nil && isSameFile(from.old, x.new) {
			x.movedFrom, from.movedAway, left[x.new.Ino] = from, true, sources[1:]
		}
	}
}
