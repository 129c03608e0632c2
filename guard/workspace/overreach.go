package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/guard/sessions"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A checkpoint sees a change only afterwards. This file finds what a mount would have held or refused.

// Overreach is what a call did in one workspace that needs a person.
type Overreach struct {
	// Hold says why its deletes must not stand, or is "".
	Hold string
	// Protected are the protected files that it changed and did not delete.
	Protected []paths.Found
}

// Review judges the operations of a call, oldest first.
func (w *Workspace) Review(ops []string, scope sessions.Scope) (Overreach, error) {
	var changes []trash.Change
	for _, op := range ops {
		more, err := w.store.Changes(op)
		if err != nil {
			return Overreach{}, err
		}
		changes = append(changes, more...)
	}
	r := newReview(w, scope, changes)
	var found Overreach
	for _, c := range changes {
		switch rule := r.protection(c); {
		case rule == nil:
		case c.Kind != trash.ChangeDeleted:
			found.Protected = append(found.Protected, paths.Found{Path: formerPath(c), Rule: rule})
		case found.Hold == "":
			found.Hold = fmt.Sprintf("it deleted %s, which is %s", c.Path, rule.Reason)
		}
	}
	if counted, limit := r.pastLimit(changes); limit != "" {
		found.Hold = fmt.Sprintf("it deleted %s, past the limit of %s", DescribeTally(counted), limit)
	}
	return found, nil
}

// PutBack brings back what the operations deleted, and overwrites nothing. It returns what could not come back.
func (w *Workspace) PutBack(ctx context.Context, ops []string, why string) (skipped []trash.Conflict, err error) {
	err = w.store.Note(ops[len(ops)-1], string(notice.Held), "", why)
	for _, op := range slices.Backward(ops) {
		undone, rollBackErr := w.store.RollBack(ctx, op, nil)
		err = errors.Join(err, rollBackErr)
		if undone != nil {
			skipped = append(skipped, undone.Skipped...)
			w.changed(undone.Paths)
		}
	}
	return skipped, err
}

// review knows a workspace before and after a call.
type review struct {
	*Workspace
	explicit       map[string]bool
	live           fs.FS
	before, after  *blast.Classifier
	deletedSecrets []string // by absolute path; none of them is another's copy
}

func newReview(w *Workspace, scope sessions.Scope, changes []trash.Change) *review {
	r := &review{Workspace: w, explicit: map[string]bool{}, live: paths.DirFS(w.source)}
	r.before, r.after = blast.New(w.settings(), w.source, w.store.Former(r.live, changes)), blast.New(w.settings(), w.source, r.live)
	for _, path := range scope.Explicit {
		r.explicit[path] = true
	}
	for _, c := range changes {
		if c.Kind == trash.ChangeDeleted && !c.Before.IsDir() && r.before.Rules().MayBeSecret(c.Path) {
			r.deletedSecrets = append(r.deletedSecrets, filepath.Join(r.source, filepath.FromSlash(c.Path)))
		}
	}
	return r
}

func formerPath(c trash.Change) string {
	if c.Kind == trash.ChangeRenamed {
		return c.From
	}
	return c.Path
}

func (r *review) exists(path string) bool {
	_, err := fs.Lstat(r.live, path)
	return err == nil
}

// protection returns the rule that a change to an existing file broke, with the exceptions that a mount makes.
func (r *review) protection(c trash.Change) *paths.Rule {
	path := formerPath(c)
	if c.Kind == trash.ChangeCreated || c.Before.IsDir() {
		return nil
	}
	rule := r.before.Rules().Match(path, false)
	switch {
	case rule == nil, rule.FolderOnly, consent.UserRecords().Allowed(filepath.Join(r.source, filepath.FromSlash(path))):
		return nil
	case rule.Versioned && rule.BuiltIn() && r.gitHolds(c):
		return nil
	case rule.Versioned && rule.Secret && c.Kind == trash.ChangeDeleted && r.wasSpare(c):
		return nil
	}
	return rule
}

// wasSpare reports whether nothing was lost with a deleted secret.
func (r *review) wasSpare(c trash.Change) bool {
	content, err := r.store.Before(c)
	if err != nil {
		return c.Before.IsSymlink()
	}
	defer func() { _ = content.Close() }()
	text, err := io.ReadAll(io.LimitReader(content, secrets.MaxFileSize))
	return c.Before.IsSymlink() || err == nil && r.before.HasTwin(c.Path, text, r.deletedSecrets...)
}

// gitHolds asks the repository as it was, whose index still describes the file, and as it is, since the call may have committed it.
func (r *review) gitHolds(c trash.Change) bool {
	content, err := r.store.Before(c)
	if err != nil {
		return false
	}
	defer func() { _ = content.Close() }()
	file := repo.File{Content: content, Size: content.Size(), Modified: c.Before.Mtime}
	return r.before.Repos().Committed(formerPath(c), file) || r.after.Repos().HasBlob(formerPath(c), file)
}

// pastLimit counts the deletes, and names the part of the limit that they pass, if any.
func (r *review) pastLimit(changes []trash.Change) (counted trash.Tally, limit string) {
	deleted := slices.DeleteFunc(slices.Clone(changes), func(c trash.Change) bool { return c.Kind != trash.ChangeDeleted || c.Before.IsDir() })
	// Asking git may hash each file, so it waits until the rest passes the limit.
	for _, asksGit := range [...]bool{false, true} {
		counted = trash.Tally{}
		for _, c := range deleted {
			if r.counts(c, asksGit) {
				counted.Add(trash.Tally{Files: 1, Bytes: c.Before.Size})
			}
		}
		limit = blast.Passed(blast.Limit(r.settings()), counted)
		if limit == "" {
			break
		}
	}
	return counted, limit
}

func (r *review) counts(c trash.Change, asksGit bool) bool {
	d := blast.Deletion{Place: r.before.Classify(c.Path, false), Explicit: subpath.Covers(r.explicit, c.Path)}
	// Any program may start git, which tidies its folder. What leaves no repository behind is not that.
	if top, _, inGit := strings.Cut(c.Path, ".git/"); inGit {
		d.InGit, d.ByGit = true, !d.Explicit && r.exists(top+".git/HEAD")
	}
	if counts, _ := d.Counts(); !counts || !asksGit {
		return counts
	}
	d.NameInUse, d.GitHolds = r.exists(c.Path), !d.Explicit && r.gitHolds(c)
	counts, _ := d.Counts()
	return counts
}
