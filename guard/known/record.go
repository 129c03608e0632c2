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
	NextSearch     time.Time // of the whole project
	TrashRead      time.Time // what was kept before then has been learned
	TrashBehind    bool      // a secret file has changed since

	changed bool
}

func (r *record) add(values []secrets.Value) {
	if len(values) > 0 {
		r.Prints, r.changed = append(r.Prints, secrets.Fingerprints(values)...), true
	}
}

func (r *record) forget(values []secrets.Value) {
	for _, public := range secrets.Fingerprints(values) {
		r.Prints = slices.DeleteFunc(r.Prints, func(p secrets.Fingerprint) bool { return p.Sum == public.Sum })
	}
}

// tidy keeps one fingerprint for each value, the earliest.
func (r *record) tidy() {
	seen := make(map[uint64]bool, len(r.Prints))
	r.Prints = slices.DeleteFunc(r.Prints, func(p secrets.Fingerprint) bool {
		repeated := seen[p.Sum]
		seen[p.Sum] = true
		return repeated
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
