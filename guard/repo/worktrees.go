package repo

import (
	"path"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Files reaches any absolute path without entering the workspace's mount.
func (r *Repos) Files() paths.Access {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.files
}

// LinkedTree returns the top of the linked worktree that holds folder, or "" if none in the workspace does.
func (r *Repos) LinkedTree(folder string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	repo := r.locate(folder)
	if repo == nil || repo.gitDir == repo.commonDir {
		return ""
	}
	top, _ := subpath.Below(repo.top, r.source)
	return top
}

// InMainTree returns the absolute path that a linked worktree's file has in the main work tree, or "".
// The worktree may have lost its .git by now.
func (r *Repos) InMainTree(file string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	live := r.locate(path.Dir(file))
	for top := r.absolute(path.Dir(file)); ; top = parentDir(top) {
		repo := r.known[top]
		if repo != nil && repo.gitDir != repo.commonDir && path.Base(repo.commonDir) == ".git" {
			return r.sourceSide(path.Join(parentDir(repo.commonDir), repo.inside(file)))
		}
		if repo != nil && repo == live || parentDir(top) == top {
			return ""
		}
	}
}

// SharesRepository reports whether a file of the workspace and an absolute folder lie in work trees of one repository.
func (r *Repos) SharesRepository(file, folder string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.locate(path.Dir(file))
	other := r.around(folder)
	return own != nil && other != nil && r.sourceSide(own.commonDir) == r.sourceSide(other.commonDir)
}

func (r *Repos) sourceSide(absolute string) string {
	if inside, ok := r.files.Relative(absolute); ok {
		return r.absolute(inside)
	}
	return absolute
}
