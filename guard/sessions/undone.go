package sessions

import (
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// maxFilesTold is how many of an undo's files an agent is told by name.
const maxFilesTold = 30

// undone has a record, named SESSION-ID, for each undo that a session has yet to hear of. It waits for a session that is resumed.
var undone = records.Folder[Undone]{Name: "undone", Life: 7 * 24 * time.Hour}

// Undone is what an undo or a restore changed.
type Undone struct {
	Files []string // absolute
	More  int      // how many others there are
}

// Reversal describes an undo or a restore.
type Reversal struct {
	// By is the session that asked for it, which knows. Affected are those whose work it took back.
	By       string
	Affected []string
	// Roots are the workspace's absolute paths: its source, then any mount point. Paths are relative to them.
	Roots, Paths []string
}

// Tell leaves word of the reversal for the sessions that it affects, and for those that work where it changed files.
func (r Reversal) Tell() (err error) {
	undone.Expire()
	ended := slices.Compact(slices.Sorted(slices.Values(r.Affected)))
	for _, s := range user.sessions.List() {
		root, folder := r.rootOf(s.Project), s.Project
		if slices.Contains(ended, s.ID) {
			folder = root
		}
		ended = slices.DeleteFunc(ended, func(id string) bool { return id == s.ID })
		err = errors.Join(err, r.tell(s.ID, root, folder))
	}
	for _, id := range ended {
		root := r.Roots[len(r.Roots)-1]
		err = errors.Join(err, r.tell(id, root, root))
	}
	return err
}

// rootOf returns the path by which an agent in a folder knows the workspace.
func (r Reversal) rootOf(folder string) string {
	for _, root := range r.Roots {
		if subpath.Within(folder, root) {
			return root
		}
	}
	return r.Roots[len(r.Roots)-1]
}

// tell names the files that lie in folder.
func (r Reversal) tell(session, root, folder string) error {
	var news Undone
	for _, path := range r.Paths {
		switch file := filepath.Join(root, filepath.FromSlash(path)); {
		case folder == "" || !subpath.Within(file, folder):
		case len(news.Files) < maxFilesTold:
			news.Files = append(news.Files, file)
		default:
			news.More++
		}
	}
	if session == "" || session == r.By || len(news.Files) == 0 {
		return nil
	}
	return undone.Put(session+"-"+trash.NewID(), news)
}

// TakeUndone returns, only once, the files that have gone back since the event's session last heard.
func (e Event) TakeUndone() (all Undone) {
	names := undone.Names()
	if len(names) == 0 || e.Subagent {
		return all
	}
	for _, name := range startingWith(e.sessionID()+"-", names) {
		if news, _, err := undone.Get(name); err == nil && undone.Take(name) {
			all.Files, all.More = append(all.Files, news.Files...), all.More+news.More
		}
	}
	all.Files = slices.Compact(slices.Sorted(slices.Values(all.Files)))
	return all
}
