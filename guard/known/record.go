package known

import (
	"io/fs"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/secrets"
)

// record is what is known of one project. A value stays in it when its file has changed or gone.
type record struct {
	Prints secrets.Packed // sorted for a Finder
	// Files are those that may be secret, and Folders those in which a new one is noticed at once.
	Files, Folders map[string]stamp
	// NextSearch is when a command may search the whole project again, and NextThorough, which is no later, when a call may start a Search.
	NextSearch, NextThorough time.Time
	TrashRead                time.Time // what was kept before then has been learned
	TrashBehind              bool      // a secret file has changed since
	// HasWords means that some value may be an ordinary word, and NewWords that one has not been looked for yet.
	HasWords, NewWords bool
	Ordinary           []uint64 // the sums of those that are

	changed bool
}

func newRecord() record { return record{Files: map[string]stamp{}, Folders: map[string]stamp{}} }

func (r *record) add(values []secrets.Value) {
	known, words := r.Prints, map[uint64]bool{}
	for _, v := range values {
		for _, p := range secrets.Fingerprints([]secrets.Value{v}) {
			if !r.NewWords && secrets.IsWord(v.Text) && !r.isOrdinary(p) {
				words[p.Sum] = true
			}
			r.Prints, r.changed = append(r.Prints, p), true
		}
	}
	for i := 0; i < len(known) && len(words) > 0; i++ {
		delete(words, known[i].Sum)
	}
	if len(words) > 0 {
		r.HasWords, r.NewWords = true, true
	}
}

func (r *record) isOrdinary(p secrets.Fingerprint) bool { return slices.Contains(r.Ordinary, p.Sum) }

// variables returns the secrets in this process's environment. They are never recorded, since one may be a test's.
func (r *record) variables() []secrets.Fingerprint {
	return slices.DeleteFunc(secrets.Fingerprints(secrets.Variables()), r.isOrdinary)
}

func (r *record) addOrdinary(words []secrets.Value) {
	for _, p := range secrets.Fingerprints(words) {
		r.Ordinary = append(r.Ordinary, p.Sum)
	}
	r.changed = true
}

// adopt takes over what a search of the whole project found.
func (r *record) adopt(found record) {
	unread := stamp{Recent: true}
	for _, known := range r.Prints {
		if _, present := r.Files[known.File]; present {
			r.Files[known.File] = unread // The settings or its template may have changed.
		}
	}
	for file := range found.Files {
		if _, noted := r.Files[file]; !noted {
			r.Files[file] = unread
		}
	}
	r.Files[gitSettings], r.Folders, r.changed = unread, found.Folders, true
}

// postponeSearches follows a search that took so long.
func (r *record) postponeSearches(took time.Duration) {
	r.NextThorough, r.changed = afterRest(took), true
	r.NextSearch = r.NextThorough
}

func afterRest(took time.Duration) time.Time {
	return time.Now().Add(max(searchInterval, searchRest*took))
}

func (r *record) forget(values []secrets.Value) {
	if len(values) == 0 {
		return
	}
	public := map[uint64]bool{}
	for _, p := range secrets.Fingerprints(values) {
		public[p.Sum] = true
	}
	r.Prints = slices.DeleteFunc(r.Prints, func(p secrets.Fingerprint) bool { return public[p.Sum] })
}

// tidy keeps one fingerprint for each value that is not ordinary, the earliest.
func (r *record) tidy() {
	seen := make(map[uint64]bool, len(r.Prints))
	r.Prints = slices.DeleteFunc(r.Prints, func(p secrets.Fingerprint) bool {
		repeated := seen[p.Sum]
		seen[p.Sum] = true
		return repeated || r.isOrdinary(p)
	})
	slices.SortFunc(r.Prints, secrets.Compare)
}

// stamp tells whether a file or folder has changed.
type stamp struct {
	Size, Modified int64
	// Recent means that it could have changed again within the same tick of the filesystem's clock.
	Recent bool
	// Crowded marks a folder that is left to the searches of the whole project.
	Crowded bool
}

func stampOf(info fs.FileInfo, err error) stamp {
	const tick = 20 * time.Millisecond
	if err != nil {
		return stamp{}
	}
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Recent: time.Since(info.ModTime()).Abs() < tick}
}

func (s stamp) same(earlier stamp) bool { return s == earlier && !earlier.Recent }

func (s stamp) missing() bool { return s.Size == 0 && s.Modified == 0 }
