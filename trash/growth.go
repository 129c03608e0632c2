package trash

import (
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// upkeptName holds the time at which upkeep last began.
const upkeptName = "upkept"

// growth counts what this process adds to the store, so that upkeep can follow the work and need not poll.
type growth struct {
	added, alarmAt atomic.Int64
	alarm          chan struct{}
}

// add counts a file or a range. An empty file counts as a block, for its inode.
func (g *growth) add(bytes int64) {
	g.added.Add(max(bytes, fsys.BlockSize))
	g.ringIfDue()
}

func (g *growth) ringIfDue() {
	if g.added.Load() > g.alarmAt.Load() {
		select {
		case g.alarm <- struct{}{}:
		default:
		}
	}
}

// Added returns how many bytes this process has kept so far, before any sharing.
func (s *Store) Added() int64 { return s.growth.added.Load() }

// WhenAdded returns a channel that receives once Added has passed total. It withdraws what was asked for before.
func (s *Store) WhenAdded(total int64) <-chan struct{} {
	g := &s.growth
	g.alarmAt.Store(total)
	select {
	case <-g.alarm:
	default:
	}
	g.ringIfDue()
	return g.alarm
}

// ClaimUpkeep reports whether so long has passed since the last claim, by whatever process. The first call starts the count.
func (s *Store) ClaimUpkeep(interval time.Duration) bool {
	s.readSkippedTime()
	text, _ := s.root.ReadFile(upkeptName)
	last, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		created, _ := s.root.Lstat("source")
		last = created.Mtime
	}
	now := s.calendar()
	if time.Duration(now-last).Abs() < interval {
		return false
	}
	_ = s.root.SetLine(upkeptName, strconv.FormatInt(now, 10)) // On a full disk, upkeep is due all the more.
	return true
}
