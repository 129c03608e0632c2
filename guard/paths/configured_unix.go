//go:build unix

package paths

import (
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/config"
)

// ConfiguredProjects lists the folders below source that have a settings file.
// It enters no repository, where such a file would be a fixture or a dependency's.
func ConfiguredProjects(source string) []string {
	search := projectSearch{source: source}
	search.enter(".", projectDepth, false)
	slices.Sort(search.found)
	return search.found
}

type projectSearch struct {
	source string
	found  []string
}

func (s *projectSearch) enter(folder string, depth int, linksCount bool) {
	full := filepath.Join(s.source, folder)
	var st unix.Stat_t
	if unix.Lstat(full+"/", &st) != nil || linksCount && st.Nlink == ownLinks || unix.Lstat(full+"/.git", new(unix.Stat_t)) == nil {
		return
	}
	dir, err := os.Open(full)
	if err != nil {
		return // What cannot be listed is no project to work in.
	}
	defer dir.Close()
	names, linksCount := subfolders(dir, int(st.Nlink))
	for _, name := range names {
		if !mayNameProject(name) {
			continue
		}
		if unix.Fstatat(int(dir.Fd()), name+"/"+config.WorkspaceFile, &st, unix.AT_SYMLINK_NOFOLLOW) == nil {
			s.found = append(s.found, path.Join(folder, name))
		}
		if depth > 1 {
			s.enter(path.Join(folder, name), depth-1, linksCount)
		}
	}
}

// ownLinks is a folder's link count before each subfolder adds one, on most filesystems.
const ownLinks = 2

// subfolders stops listing once the link count is explained, so that a folder's
// files cost nothing. It reports whether this filesystem has shown that it counts so.
func subfolders(dir *os.File, links int) (names []string, linksCount bool) {
	const batch = 512
	for {
		entries, err := dir.ReadDir(batch)
		for _, entry := range entries {
			if entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
		if explained := ownLinks+len(names) == links; explained || err != nil {
			return names, explained && len(names) > 0
		}
	}
}
