package guard

import (
	"sync"
	"time"

	"github.com/guardian-fs/guardian/guard/caller"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/trash"
)

// madeFiles remembers which process created a guarded file by an exception,
// since it goes on to write it and to set its mode and times.
type madeFiles struct {
	mu    sync.Mutex
	files boundedMap[trash.Inode, madeFile]
}

type madeFile struct {
	by   proc.ID
	when time.Time
}

const maxMade = 4096

// madeLife is long enough for cp or tar to finish, and keeps an agent, which
// lives for hours, from owning a key for good.
const madeLife = time.Minute

func (m *madeFiles) noting(p *caller.Process, now time.Time, create func() (trash.Stat, error)) func() (trash.Stat, error) {
	return func() (trash.Stat, error) {
		st, err := create()
		if err != nil {
			return st, err
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.files.set(st.Inode(), madeFile{p.ID, now}, maxMade)
		return st, nil
	}
}

func (m *madeFiles) by(p *caller.Process, st trash.Stat, now time.Time) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	made, ok := m.files[st.Inode()]
	return ok && p.PID != 0 && made.by == p.ID && now.Sub(made.when) < madeLife
}
