package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/display"
)

const (
	pageSize = 200
	// reaction is how long after the screen has changed by itself a key may still be meant for what was there.
	reaction    = 600 * time.Millisecond
	messageLife = 8 * time.Second
)

// model is the state of the view. It does no I/O.
type model struct {
	width, height int
	colour        bool
	now           func() time.Time

	holds  choice
	onHold bool // the cursor is on the hold, not in the list

	query     Query
	title     string
	rows      choice
	top       int  // the first row on the screen
	following bool // the cursor stays on the newest row
	loaded    bool
	more      bool
	listErr   error

	details   []string
	detailsOf string
	zoomed    bool   // the details fill the screen
	notice    string // so does this, if set
	scroll    int
	asking    *Action // a release that waits for the person to read the zoomed hold

	searching, pasting bool
	message            string
	messageEnds        time.Time

	answer, change     task
	bell, redraw, done bool
}

// choice is a list with one entry chosen.
type choice struct {
	entries []Entry
	at      int
	shifted time.Time // when another entry last came to be the chosen one without a key
}

// task is the one action that may be under way on holds, or on rows. They are
// apart because an undo can wait for a folder that a held delete has locked.
type task struct {
	running bool
	wanted  Job // not started yet
}

func (c *choice) chosen() (Entry, bool) {
	if c.at >= len(c.entries) {
		return Entry{}, false
	}
	return c.entries[c.at], true
}

// replace keeps the chosen entry chosen, unless told to go to the first.
func (c *choice) replace(entries []Entry, toFirst bool, now time.Time) {
	before, _ := c.chosen()
	same := slices.IndexFunc(entries, func(e Entry) bool { return e.ID == before.ID })
	switch {
	case toFirst:
		c.at = 0
	case same >= 0:
		c.at = same
	}
	c.entries, c.at = entries, max(min(c.at, len(entries)-1), 0)
	if after, _ := c.chosen(); after.ID != before.ID {
		c.shifted = now
	}
}

func newModel(all, colour bool) *model {
	return &model{colour: colour, now: time.Now, following: true, query: Query{All: all, Limit: pageSize}}
}

func (m *model) resize(width, height int) (changed bool) {
	changed = width != m.width || height != m.height
	m.width, m.height, m.query.Width = width, height, max(width-len(noCursor), 1)
	return changed
}

func (m *model) selected() (Entry, bool) {
	if m.onHold {
		return m.holds.chosen()
	}
	return m.rows.chosen()
}

// setHolds shows a new hold, unless a command is waiting for the one on the screen.
func (m *model) setHolds(holds []Entry) {
	before, _ := m.holds.chosen()
	fresh := slices.ContainsFunc(holds, func(h Entry) bool {
		return !slices.ContainsFunc(m.holds.entries, func(known Entry) bool { return known.ID == h.ID })
	})
	reading := m.onHold && m.zoomed
	m.holds.replace(holds, fresh && !before.Urgent && !reading, m.now())
	if fresh {
		m.bell, m.message = true, "" // It would hide the keys.
	}
	after, held := m.holds.chosen()
	if m.onHold && after.ID != before.ID {
		m.zoomed, m.asking, m.scroll = false, nil, 0
	}
	m.onHold = held && (m.onHold || fresh && m.following && !m.zoomed)
}

func (m *model) setListing(listing Listing, err error) {
	before, _ := m.rows.chosen()
	m.rows.replace(listing.Rows, m.following && !m.zoomed, m.now())
	if after, _ := m.rows.chosen(); after.ID != before.ID && !m.onHold && m.notice == "" {
		m.scroll = 0
	}
	m.title, m.more, m.listErr, m.loaded = listing.Title, listing.More, err, true
}

// ask changes the query, and forgets the rows of the old one so that no key acts on them.
func (m *model) ask(change func(*Query)) {
	change(&m.query)
	m.query.Limit = pageSize
	m.rows, m.top, m.scroll = choice{}, 0, 0
	m.following, m.onHold, m.loaded, m.more, m.listErr = true, false, false, false, nil
}

func (m *model) setOutcome(text string, err error) {
	if err != nil {
		m.say("")
		m.notice, m.scroll = describe(err), 0
		return
	}
	first, _, _ := strings.Cut(text, "\n")
	m.say(m.paint(green, plain(first)))
	if strings.Contains(strings.TrimSpace(text), "\n") {
		m.notice, m.scroll = text, 0
	}
}

func (m *model) say(message string) { m.message, m.messageEnds = message, m.now().Add(messageLife) }

func describe(err error) string { return "guardian: " + display.Lines(err.Error()) }
