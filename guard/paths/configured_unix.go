//go:build unix

package paths

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/guard/config"
)

// ConfiguredProjects lists the folders below source that have a settings file.
// It enters no repository, where such a file would be a fixture or a dependency's.
func ConfiguredProjects(source string) []string {
	search := projectSearch{source: source, busy: make(chan struct{}, runtime.GOMAXPROCS(0))}
	search.enter(".", projectDepth, false)
	search.helpers.Wait()
	slices.Sort(search.found)
	return search.found
}

type projectSearch struct {
	source  string
	helpers sync.WaitGroup
	busy    chan struct{} // has a place for each helper

	mu    sync.Mutex
	found []string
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
			s.mu.Lock()
			s.found = append(s.found, path.Join(folder, name))
			s.mu.Unlock()
		}
		if depth > 1 {
			s.share(func() { s.enter(path.Join(folder, name), depth-1, linksCount) })
		}
	}
}

// share gives work to a helper, or does it if all are busy.
func (s *projectSearch) share(work func()) {
	select {
	case s.busy <- struct{}{}:
		s.helpers.Go(func() {
			work()
			<-s.busy
		})
	default:
		work()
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
