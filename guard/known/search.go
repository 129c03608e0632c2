package known

import (
	"math"
	"time"

	"github.com/guardian-fs/guardian/guard/background"
)

// Nobody waits for a search of a large project. The first call there takes a quick look, and the rest is left to another process.

// SearchCommand is the hidden command of guardian that calls Search for the folder that it is given.
const SearchCommand = "find-secrets"

const (
	// Searches are searchInterval apart, and take one part in searchRest of the time at most.
	searchInterval = time.Minute
	searchRest     = 1000
)

// effort bounds a search.
type effort struct {
	folders int // that are listed
	files   int // that are read for their words
	time    time.Duration
}

var (
	quick    = effort{folders: 400, files: 400, time: 300 * time.Millisecond}
	thorough = effort{folders: math.MaxInt, files: math.MaxInt, time: 2 * time.Second}
)

// Search looks through the whole project at root for secret files, and for the values that are its ordinary words.
func Search(root string) {
	p, start, found := projectAround(root), time.Now(), newRecord()
	// The walks come between the updates, so that they overwrite nothing that others learn meanwhile.
	p.searchAll(&found, thorough)
	values := logins()
	r := p.update(func(r *record) {
		r.adopt(found)
		r.add(values)
		p.readChanged(r, nil, thorough)
		r.NewWords = false
	})
	ordinary, _ := p.findOrdinary(r, thorough)
	p.update(func(r *record) {
		r.addOrdinary(ordinary)
		r.postponeSearches(time.Since(start))
	})
}

// visit brings the record up to date for a call in a folder, and reports whether a Search should follow.
func (p Project) visit(r *record, folder string) (wantsSearch bool) {
	if r.NextThorough.IsZero() {
		wantsSearch = !p.searchAll(r, quick)
		r.add(logins())
		r.postponeSearches(0)
	} else if time.Now().After(r.NextThorough) {
		wantsSearch = true
		r.postponeSearches(0)
	}
	p.searchChanged(r, []string{folder})
	p.readChanged(r, []string{folder}, quick)
	if r.NewWords {
		ordinary, complete := p.findOrdinary(*r, quick)
		r.addOrdinary(ordinary)
		r.NewWords, wantsSearch = false, wantsSearch || !complete
	}
	return wantsSearch
}

func startSearch(root string) {
	if background.Start([]string{SearchCommand, root}) != nil {
		Search(root)
	}
}

// searchAll goes breadth first, so that a search cut short has seen the likeliest places.
func (p Project) searchAll(r *record, limit effort) (complete bool) {
	found, start, queue := newRecord(), time.Now(), []string{"."}
	for listed := 0; len(queue) > 0 && listed < limit.folders && time.Since(start) < limit.time; listed++ {
		queue = append(queue[1:], p.list(&found, queue[0])...)
	}
	r.adopt(found)
	projects.Expire()
	return len(queue) == 0
}
