package paths

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Found is a protected or secret path that exists.
type Found struct {
	Path string
	Rule *Rule
}

// Find calls visit for each protected or secret path at or below folder, until
// visit returns false. It follows no link, passes over what it cannot read, and
// fails only when ctx ends.
//
// Of guardian's own data it gives only the folder. What is kept there may be a link to an ordinary
// file, which stays ordinary: the store takes a copy before that file changes.
func (r *Rules) Find(ctx context.Context, folder string, visit func(Found) bool) error {
	return r.walk(ctx, folder, r.isNotSearched, func(path string, isDir bool) bool {
		rule := r.Match(path, isDir)
		return rule == nil || visit(Found{path, rule})
	})
}

// isNotSearched holds for a bare folder, and for guardian's own data.
func (r *Rules) isNotSearched(folder string) bool {
	key := r.spelling.key(folder)
	return r.IsBare(folder) || slices.ContainsFunc(r.places, func(p place) bool { return p.rule == &ownData && p.path == key })
}

// IsBare reports whether no rule can match below folder.
func (r *Rules) IsBare(folder string) bool { return !r.isSingledOut(folder) && r.isForeign(folder) }

// isSingledOut reports whether a rule other than the floating ones can match at or below folder.
func (r *Rules) isSingledOut(folder string) bool {
	key := r.spelling.key(folder)
	return covering(r.places, key) != nil || beneath(r.places, key) != nil || r.lists().protect.reaches(key) || r.lists().secret.reaches(key)
}

func (r *Rules) walk(ctx context.Context, start string, skip func(folder string) bool, visit func(path string, isDir bool) bool) error {
	if r.workspace.FS == nil {
		return nil
	}
	info, err := fs.Lstat(r.workspace.FS, start)
	if err != nil || !visit(start, info.IsDir()) || !info.IsDir() {
		return nil
	}
	// Breadth first, so that a search cut short has seen the likeliest places.
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		if queue[0] != "." && skip(queue[0]) {
			continue
		}
		more := true
		_ = listFolder(ctx, r.workspace.FS, queue[0], func(name string, isDir bool) bool {
			child := path.Join(queue[0], name)
			if isDir {
				queue = append(queue, child)
			}
			more = visit(child, isDir)
			return more
		})
		if !more {
			return nil
		}
	}
	return ctx.Err()
}

// CheckMove calls visit for each path below the folder from that forbids
// renaming it to the path to, until visit returns false: a protected one, a
// secret that would stop being secret, or one that would take a guarded name.
// Most renames cost no I/O, since built-in rules match at any depth.
func (r *Rules) CheckMove(from, to string, visit func(Found) bool) {
	fromForeign := r.isForeign(from)
	meaningful := anyName(r.spelling.key(from), givesMeaning) || anyName(r.spelling.key(to), givesMeaning) || len(r.lists().notSecret.groups) > 0
	floatingMatter := !fromForeign && (meaningful || r.isForeign(to))
	skip := func(folder string) bool {
		return (!floatingMatter || r.isForeign(folder)) && !r.isSingledOut(folder) && !r.isSingledOut(to+folder[len(from):])
	}
	if skip(from) {
		return
	}
	_ = r.walk(context.Background(), from, skip, func(old string, isDir bool) bool {
		found, forbids := r.judgeMove(old, to+old[len(from):], isDir)
		return !forbids || fromForeign && found.Rule.floating || visit(found)
	})
}

func (r *Rules) judgeMove(from, to string, isDir bool) (found Found, forbids bool) {
	before, after := r.Match(from, isDir), r.ByName(to, isDir)
	if before == nil {
		if after != nil && after.ByContent {
			after = after.otherwise
		}
		return Found{to, after}, after != nil
	}
	movable := before.floating || before.Secret && before.otherwise == nil
	return Found{from, before}, !movable || after == nil || before.Secret && !after.Secret
}

// Candidates is what one folder holds of files whose names may make them secret, and of folders that may hold more.
type Candidates struct {
	Files, Folders []string
	Entries        int // of any kind
}

// Candidates lists a folder of the workspace.
func (r *Rules) Candidates(folder string) (found Candidates) {
	if r.workspace.FS == nil || folder != "." && r.isNotSearched(folder) {
		return found
	}
	found, _ = r.candidatesIn(context.Background(), r.workspace.FS, folder, folder)
	found.Folders = slices.DeleteFunc(found.Folders, func(below string) bool { return baseName(below) == ".git" })
	return found
}

// candidatesIn lists a folder of the workspace that has this name in fsys.
func (r *Rules) candidatesIn(ctx context.Context, fsys fs.FS, name, folder string) (found Candidates, err error) {
	prefix := strings.TrimPrefix(folder+"/", "./")
	err = listFolder(ctx, fsys, name, func(entry string, isDir bool) bool {
		found.Entries++
		switch {
		// Asking costs more than a listing, and saves nothing in a folder with none below it.
		case isDir && found.Folders == nil && folder != "." && r.IsBare(folder):
			return false
		case isDir:
			found.Folders = append(found.Folders, prefix+entry)
		case r.MayBeSecret(prefix + entry):
			found.Files = append(found.Files, prefix+entry)
		}
		return true
	})
	return found, err
}
