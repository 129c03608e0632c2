package hook

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/fallback"
	"github.com/guardian-fs/guardian/guard/records"
)

// The hook before a tool and the hook after it are two processes. The first
// leaves the ticket of what it kept in a file, where the second finds it.
const (
	// twinWindow is how soon a second hook comes for the same call, from a
	// client that also reads another's settings.
	twinWindow = 2 * time.Second
	// foregroundLimit is the shortest time after which a client moves a
	// command to the background and reports on it while it still runs.
	foregroundLimit = 9 * time.Second
)

var tickets = records.Folder[ticket]{Name: "tickets", Life: 24 * time.Hour}

// settle closes the operation that the hook before this call began.
func (c *call) settle() error {
	if len(c.actions) == 0 || c.actions[0].verb == reads {
		return nil
	}
	name := c.ticketName()
	t, age, _ := tickets.Get(name) // There is none if nothing was kept.
	if t.IsEmpty() || !tickets.Take(name) {
		return nil
	}
	return t.Settle(c.isCommand() && age > foregroundLimit)
}

// ticket is what the hook before a tool leaves for the hook after it.
type ticket struct {
	fallback.Ticket
	State string // the plan's fingerprint
}

// ticketName tells this call from those that run beside it, whose copies are still needed.
func (c *call) ticketName() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendln(nil, c.session, c.describe(), c.key())))
}

// hasTwin reports whether another hook has just kept the same files for this call.
func (c *call) hasTwin(state string) bool {
	twin, age, err := tickets.Get(c.ticketName())
	return err == nil && age < twinWindow && twin.State == state
}

func (c *call) leaveTicket(t ticket) error {
	name := c.ticketName()
	if strings.HasSuffix(name, "0") { // One call in sixteen clears up after those that the user declined.
		tickets.Expire()
	}
	tickets.Take(name) // Writing over an old one would make ext4 wait for the disk.
	return tickets.Put(name, t)
}
