//go:build linux || darwin

package daemon

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Bypass is something in the source that leads from the mount back to the unguarded source.
type Bypass struct {
	Kind string
	// Path is relative to the source.
	Path string
}

// The kinds of Bypass.
const (
	worktree           = "git worktree"
	virtualEnvironment = "virtual environment"
)

// FindBypasses searches the source from the top down for as long as budget
// allows, so that mounting a large tree takes no longer than a small one.
func FindBypasses(source string, budget time.Duration) []Bypass {
	const batch = 512
	var found []Bypass
	deadline := time.Now().Add(budget)
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		folder, err := os.Open(filepath.Join(source, queue[0]))
		if err != nil {
			continue
		}
		for more := true; more; more = err == nil && time.Now().Before(deadline) {
			var entries []fs.DirEntry
			entries, err = folder.ReadDir(batch)
			for _, entry := range entries {
				path := filepath.Join(queue[0], entry.Name())
				if bypass, is := asBypass(source, path, entry); is {
					found = append(found, bypass)
				} else if entry.IsDir() && entry.Name() != ".git" && entry.Name() != "node_modules" {
					queue = append(queue, path)
				}
			}
		}
		folder.Close()
		// The top folder's children are always seen, however slow the disk.
		if len(queue) > 1 && time.Now().After(deadline) && (strings.Contains(queue[1], "/") || len(queue) > batch/8) {
			break
		}
	}
	return append(found, linkedWorktrees(source, found)...)
}

func asBypass(source, path string, entry fs.DirEntry) (Bypass, bool) {
	full := filepath.Join(source, path)
	switch {
	case !entry.Type().IsRegular():
	case entry.Name() == "pyvenv.cfg":
		activate := head(filepath.Join(filepath.Dir(full), "bin", "activate"))
		return Bypass{virtualEnvironment, filepath.Dir(path)}, activate == "" || strings.Contains(activate, source+"/")
	case entry.Name() == ".git":
		return Bypass{worktree, filepath.Dir(path)}, leadsInto(source, gitFolderNamedIn(full))
	}
	return Bypass{}, false
}

// linkedWorktrees finds the worktrees that git knows of and the search did not reach.
func linkedWorktrees(source string, known []Bypass) (found []Bypass) {
	records := filepath.Join(source, ".git", "worktrees")
	entries, _ := os.ReadDir(records)
	for _, entry := range entries {
		gitFile := strings.TrimSpace(head(filepath.Join(records, entry.Name(), "gitdir")))
		if !filepath.IsAbs(gitFile) || !leadsInto(source, gitFolderNamedIn(gitFile)) {
			continue
		}
		path, inside := subpath.InRoot(filepath.Dir(gitFile), source)
		if !inside {
			path = filepath.Dir(gitFile)
		}
		if bypass := (Bypass{worktree, path}); !slices.Contains(known, bypass) {
			found = append(found, bypass)
		}
	}
	return found
}

// RepositoryBeyond returns the repository of which the source is only a part, or "": the
// checkout that it is a folder of, or where the git data of a worktree or submodule lies.
func RepositoryBeyond(source string) string {
	gitFile := filepath.Join(source, ".git")
	if !paths.Exists(gitFile) {
		return checkoutAbove(source)
	}
	git, _ := repo.PlacesOf(gitFile, source)
	data, _ := Resolve(git.CommonDir) // An absolute path always resolves.
	if subpath.Within(data, source) {
		return ""
	}
	checkout, _, _ := strings.Cut(data+"/", "/.git/")
	return filepath.Clean(checkout)
}

// checkoutAbove passes over a repository of dot files in the home folder.
func checkoutAbove(folder string) string {
	for above := filepath.Dir(folder); above != "/" && !config.HoldsHome(above); above = filepath.Dir(above) {
		if paths.Exists(filepath.Join(above, ".git")) {
			return above
		}
	}
	return ""
}

// gitFolderNamedIn reads the .git file of a worktree or submodule.
func gitFolderNamedIn(gitFile string) string {
	return strings.TrimPrefix(strings.TrimSpace(head(gitFile)), "gitdir: ")
}

func leadsInto(source, target string) bool {
	if !filepath.IsAbs(target) {
		return false
	}
	resolved, _ := Resolve(target)
	return subpath.Within(filepath.Clean(target), source) || subpath.Within(resolved, source)
}

// head returns the start of a file, or "" if it cannot be read.
func head(path string) string {
	text, _ := paths.ReadPath(path, 16<<10)
	return string(text)
}
