package blast

import (
	"maps"
	"strconv"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// Move is a rename that is about to happen.
type Move struct {
	From, To string
	IsDir    bool
	// Exchange means that To moves to From at the same time.
	Exchange, ToIsDir bool
	// Fresh means that the operation that renames it also created it, as a build does with its output.
	Fresh bool
}

// Moving looks at a rename before it happens. Call done once it has succeeded:
// evidence then follows its folder, and what was precious stays so.
func (c *Classifier) Moving(m Move) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	renames := []rename{c.prepare(m.From, m.To, m.IsDir, m.Fresh)}
	if m.Exchange {
		renames = append(renames, c.prepare(m.To, m.From, m.ToIsDir, m.Fresh))
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if m.IsDir || m.Exchange {
			c.forgetMoved(renames[0])
			c.relocateEvidence(renames)
			c.relocatePins(renames)
		} else {
			c.pins.record(m.From, false)
			c.pins.record(m.To, false)
		}
		for _, r := range renames {
			c.arrive(r)
		}
	}
}

// rename is one direction of a Move.
type rename struct {
	from, to     string
	isDir, fresh bool
	was          Class
}

func (c *Classifier) prepare(from, to string, isDir, fresh bool) rename {
	r := rename{from: from, to: to, isDir: isDir, fresh: fresh, was: c.byPinOrPlace(from, isDir, !fresh)}
	if isDir && c.folder(from).dependency && !c.folder(from).parent.dependency {
		c.remember(from, aCache) // Its name or place may have been the evidence.
	}
	return r
}

func (c *Classifier) arrive(r rename) {
	parent, name := subpath.Split(r.to)
	c.notice(parent, name)
	if r.was.Disposable || r.fresh && r.was != movedIn {
		return
	}
	now := c.byPlace(r.to, r.isDir, true)
	// Package managers unpack elsewhere and move the result into vendor, where it is still kept.
	uncounted := r.was.Counted && !now.Counted && now != vendored
	if now.Disposable || uncounted {
		c.pins.record(r.to, true)
	} else if r.was == movedIn {
		c.pins.record(r.to, false)
	}
}

// forgetMoved spares the cache when a package manager shuffles folders within its own.
func (c *Classifier) forgetMoved(r rename) {
	parent, _ := subpath.Split(r.to)
	if r.was != dependency || !c.folder(parent).dependency {
		c.folders = nil
	}
}

// destination returns where a path is after the renames, and whether they touch it. What they replace goes to "".
func destination(renames []rename, at string) (to string, touched bool) {
	for _, r := range renames {
		if subpath.Within(at, r.from) {
			return r.to + at[len(r.from):], true
		}
	}
	return "", subpath.Within(at, renames[0].to)
}

func (c *Classifier) relocateEvidence(renames []rename) {
	moved := map[string]evidence{}
	for at, known := range c.evidence {
		if to, touched := destination(renames, at); touched {
			delete(c.evidence, at)
			moved[to] = known
		}
	}
	delete(moved, "")
	maps.Copy(c.evidence, moved)
}

// relocatePins moves the pins below a renamed folder; arrive decides on the renamed path itself.
func (c *Classifier) relocatePins(renames []rename) {
	var moved []string
	for at := range c.pins.paths {
		if to, touched := destination(renames, at); touched {
			c.pins.record(at, false)
			moved = append(moved, to)
		}
	}
	for _, to := range moved {
		c.pins.record(to, to != "")
	}
}

// Removed must follow each delete, so that a later file or folder of that name starts afresh.
func (c *Classifier) Removed(at string, isDir bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pins.record(at, false)
	if !isDir {
		return
	}
	if _, known := c.evidence[at]; known {
		delete(c.evidence, at)
		c.folders = nil
	}
	delete(c.folders, at)
}

// pins are the precious paths that were moved to where they would be taken for less.
type pins struct {
	paths map[string]struct{}
	log   func(line string)
}

func (p *pins) cover(at string) bool {
	for len(p.paths) > 0 && at != "." {
		if _, ok := p.paths[at]; ok {
			return true
		}
		at, _ = subpath.Split(at)
	}
	return false
}

func (p *pins) anyBelow(folder string) bool {
	for at := range p.paths {
		if subpath.Within(at, folder) {
			return true
		}
	}
	return false
}

func (p *pins) record(at string, pinned bool) {
	if _, was := p.paths[at]; was == pinned {
		return
	}
	sign := "-"
	delete(p.paths, at)
	if pinned {
		if p.paths == nil {
			p.paths = map[string]struct{}{}
		}
		p.paths[at], sign = struct{}{}, "+"
	}
	if p.log != nil {
		// The line break comes first, so that a torn line spoils no other.
		p.log("\n" + sign + strconv.Quote(at))
	}
}

// Recall makes the precious files that were moved among disposable ones outlast
// the process. It replays history, which is what earlier classifiers wrote to
// their log, and appends later changes to log, which may be nil.
func (c *Classifier) Recall(history []byte, log func(line string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pins.log = nil
	for line := range strings.SplitSeq(string(history), "\n") {
		if at, err := strconv.Unquote(strings.TrimLeft(line, "+-")); err == nil {
			c.pins.record(at, line[0] == '+')
		}
	}
	c.pins.log = log
}
