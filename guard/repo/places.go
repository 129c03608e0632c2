package repo

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
)

// Places are the absolute folders that a git command changes, as git names them. Links in them are not resolved.
type Places struct {
	Tree      string // the work tree
	CommonDir string // the objects and references, which all of a repository's work trees share
}

// PlacesAt returns the places of the repository that git finds in folder itself:
// by its .git, or because it is a bare one.
func PlacesAt(folder string) (places Places, found bool) {
	places, found = PlacesOf(folder+"/.git", folder)
	if found {
		return places, true
	}
	return PlacesOf(folder, folder)
}

// PlacesOf returns the places of the repository with this git directory, or with a file that
// names one. tree is its work tree, unless its settings name another.
func PlacesOf(gitDir, tree string) (places Places, found bool) {
	r := New(paths.DirFS(tree), tree)
	if target, isFile := strings.CutPrefix(r.text(gitDir), "gitdir: "); isFile {
		gitDir = resolve(parentDir(gitDir), target)
	}
	places = Places{Tree: tree, CommonDir: resolve(gitDir, r.text(gitDir+"/commondir"))}
	own := gitConfig{}
	r.applyConfig(own, gitDir+"/config", 0, false)
	if named := own["core.worktree"]; named != "" {
		places.Tree = resolve(gitDir, named)
	}
	_, err := os.Lstat(gitDir + "/HEAD")
	return places, err == nil
}

// StateElsewhere returns the absolute paths at which git keeps a work tree's index, its branch and the
// stash, if .git is only a file, as in a linked worktree or a submodule. The first is its git directory.
func StateElsewhere(tree string) []string {
	if info, err := os.Lstat(tree + "/.git"); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	tree = filepath.ToSlash(tree)
	r := New(paths.DirFS(tree), tree)
	target, isLink := strings.CutPrefix(r.text(tree+"/.git"), "gitdir: ")
	if !isLink {
		return nil
	}
	gitDir := resolve(tree, target)
	state, shared := []string{gitDir}, resolve(gitDir, r.text(gitDir+"/commondir"))
	if shared == gitDir {
		return state
	}
	state = append(state, shared+"/refs/stash", shared+"/logs/refs/stash")
	if branch, isOnBranch := strings.CutPrefix(r.text(gitDir+"/HEAD"), "ref: "); isOnBranch {
		state = append(state, resolve(shared, branch), resolve(shared+"/logs", branch))
	}
	return state
}
