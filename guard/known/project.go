package known

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	// watchedFolders is how many folders, nearest the top, each refresh looks at for a new secret.
	watchedFolders = 64
	// watchedFiles is how many secret files each refresh looks at, beside those at the top and in the current folder.
	watchedFiles = 64
	// A folder with more entries than crowdedFolder is not listed each time that it changes.
	crowdedFolder = 1000

	gitSettings = ".git/config" // A remote's address may hold a password.
)

// Project is a folder whose secrets are to be known.
type Project struct {
	Root string // absolute; only names the record
	FS   fs.FS
	// Rules is called only when something has changed, since making them costs more than all else here.
	Rules func() *paths.Rules

	repos func() *repo.Repos // only Around and Search need it
}

// Refresh learns what has changed in the secret files and, if there may be new ones, the values of earlier versions.
// kept is given the project's secret files, and the time up to which it has been asked before.
func (p Project) Refresh(kept func(files []string, since time.Time) []secrets.Value) {
	p.update(func(r *record) {
		if start := time.Now(); start.After(r.NextSearch) {
			p.searchAll(r, effort{folders: thorough.folders, time: quick.time})
			r.NextSearch = afterRest(time.Since(start))
		}
		p.searchChanged(r, nil)
		p.readChanged(r, nil, quick)
		if start := time.Now(); r.TrashBehind || r.TrashRead.IsZero() {
			r.add(kept(slices.Sorted(maps.Keys(r.Files)), r.TrashRead))
			r.TrashRead, r.TrashBehind, r.changed = start.Add(-time.Second), false, true
		}
	})
}

// Remembered returns what is known, without touching the project.
func (p Project) Remembered() []secrets.Fingerprint { return p.update(func(*record) {}).Prints }

// Learn reads one file that may be secret, wherever in the project it is.
func (p Project) Learn(file string) {
	p.update(func(r *record) {
		if !p.stamp(file).same(r.Files[file]) {
			p.read(r, file)
		}
	})
}

// readChanged looks at the files in the given folders, at the top, and at a few others. So its cost does not depend on the project's size.
func (p Project) readChanged(r *record, folders []string, limit effort) {
	// A map's order is random, so each of very many files soon has its turn.
	start, turns := time.Now(), watchedFiles
	for file, earlier := range r.Files {
		isNear := path.Dir(file) == "." || slices.Contains(folders, path.Dir(file))
		hasTurn := (turns > 0 || earlier.Recent) && time.Since(start) < limit.time
		turns--
		if (isNear || hasTurn) && !p.stamp(file).same(earlier) {
			p.read(r, file)
		}
	}
}

func (p Project) update(change func(*record)) record {
	name := fmt.Sprintf("%.12x", sha256.Sum256([]byte(p.Root)))
	r, _, _ := projects.Get(name) // There is none at first.
	if r.Files == nil {
		r.Files = map[string]stamp{}
	}
	if r.Folders == nil {
		r.Folders = map[string]stamp{}
	}
	change(&r)
	if r.changed {
		r.tidy()
		// Of two processes that write at once, the loser's stamps are lost with its values, so they are read again.
		// If nothing can be written, the caller still has what it asked for.
		_ = projects.Put(name, r)
	}
	return r
}

// isHome compares names alone, since a daemon's mount may cover the home folder.
func (p Project) isHome() bool {
	home, err := config.Home()
	return err == nil && subpath.Within(paths.Normal(home), paths.Normal(p.Root))
}

func (p Project) stamp(name string) stamp { return stampOf(fs.Stat(p.FS, name)) }

// searchChanged lists the folders that have changed and, while there is room to watch more, the new ones below them.
func (p Project) searchChanged(r *record, extra []string) {
	var queue []string
	for folder, earlier := range r.Folders {
		if !earlier.Crowded && !p.stamp(folder).same(earlier) {
			queue = append(queue, folder)
		}
	}
	for _, folder := range extra {
		if _, watched := r.Folders[folder]; !watched && !p.stamp(folder).missing() {
			r.Folders[folder], queue = stamp{}, append(queue, folder)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, below := range p.list(r, queue[0]) {
			if _, watched := r.Folders[below]; !watched && len(r.Folders) < watchedFolders {
				r.Folders[below], queue = stamp{}, append(queue, below)
			}
		}
	}
}

// list notes the files in a folder that may be secret, and returns the folders in it.
func (p Project) list(r *record, folder string) []string {
	now := p.stamp(folder)
	found := p.Rules().Candidates(folder)
	for _, file := range found.Files {
		if _, noted := r.Files[file]; !noted {
			r.Files[file] = stamp{Recent: true}
		}
	}
	now.Crowded, r.changed = found.Entries > crowdedFolder, true
	_, watched := r.Folders[folder]
	switch {
	case now.missing():
		delete(r.Folders, folder)
	case watched, len(r.Folders) < watchedFolders:
		r.Folders[folder] = now
	}
	if folder == "." && p.isHome() {
		return nil // A home folder is no project, and some systems ask the person before its folders are read.
	}
	return found.Folders
}

func (p Project) read(r *record, file string) {
	r.Files[file], r.TrashBehind, r.changed = p.stamp(file), true, true
	content, err := paths.ReadFile(p.FS, file, secrets.MaxFileSize)
	switch {
	case r.Files[file].missing():
		delete(r.Files, file)
	case err != nil: // What guardian may not read, the user's commands cannot print.
	case file == gitSettings || p.Rules().Secret(file) != nil:
		r.add(secrets.Values(file, content))
		r.forget(p.publicValues(file))
	case !p.Rules().MayBeSecret(file): // The person has declared it harmless.
		delete(r.Files, file)
		r.Prints = slices.DeleteFunc(r.Prints, func(f secrets.Fingerprint) bool { return f.File == file })
	}
}

// Values returns the secrets in a version of a secret file, without the defaults that it took from a template, which anyone may read.
func (p Project) Values(file string, content []byte) []secrets.Value {
	public := p.publicValues(file)
	return slices.DeleteFunc(secrets.Values(file, content), func(v secrets.Value) bool { return isAmong(v, public) })
}

// publicValues returns those of the templates beside an environment file.
func (p Project) publicValues(file string) (values []secrets.Value) {
	if !strings.HasPrefix(path.Base(file), ".env") {
		return nil
	}
	for _, name := range [...]string{".env.example", ".env.sample", ".env.template", ".env.dist"} {
		content, _ := paths.ReadFile(p.FS, path.Join(path.Dir(file), name), secrets.MaxFileSize)
		values = append(values, secrets.Values(name, content)...)
	}
	return values
}
