package trash

import (
	"cmp"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Changes between calls are recorded when a checkpoint finds them, which may be days after they were made.
// What goes back to a time must leave the older ones, and the files' ctimes tell which those are.

// ctimeLag is how far a ctime can be behind the clock, on a filesystem that keeps fractions of a second.
const ctimeLag = int64(20 * time.Millisecond)

// withoutOlder returns a journal without the changes between calls that are known to have been made before a time.
func (v *view) withoutOlder(j *journal.Journal, since time.Time) *journal.Journal {
	if since.IsZero() || j.Info.Role != RoleUnseen {
		return j
	}
	ctimes := map[string]int64{}
	for _, r := range j.Records {
		// A source that has gone is on record as it was last seen, which does not say when it went.
		isAsLastSeen := r.Path == "." && r.Outcome().Ctime == r.Stat.Ctime
		if r.After != nil && r.After.Exists() && !isAsLastSeen {
			ctimes[r.Path] = r.After.Ctime
		}
	}
	isOlder := func(r *journal.Record) bool {
		// A path that has gone has the ctime of the folder which lost it, or 0 if that is not known either.
		ctime, _ := subpath.Nearest(ctimes, cmp.Or(r.To, r.Path))
		latest := ctime + ctimeLag
		if ctime%int64(time.Second) == 0 {
			latest = ctime + clockTick
		}
		return ctime != 0 && v.timeOf(r).Add(time.Duration(latest-r.ClockTime())).Before(since)
	}
	holdsOlder := map[string]bool{} // A new folder was there before what it holds.
	for _, r := range j.Records {
		if r.Kind != journal.KindFolder && isOlder(r) {
			for folder := range subpath.Ancestors(cmp.Or(r.To, r.Path)) {
				holdsOlder[folder] = true
			}
		}
	}
	newer := recordsWhere(j, func(r *journal.Record) bool {
		return !isOlder(r) && (r.Kind != journal.KindCreate || !holdsOlder[r.Path])
	})
	if countChangeRecords(newer.Records) == 0 {
		newer.Records = nil
	}
	return newer
}

// countChangeRecords leaves out the records that only note a folder's times.
func countChangeRecords(records []*journal.Record) (count int) {
	for _, r := range records {
		if r.Kind != journal.KindFolder {
			count++
		}
	}
	return count
}
