//go:build linux || darwin

package fusefs

import (
	"sync"
	"time"
)

// expiry is a name that the kernel must look up again, and what to tell file watchers.
type expiry struct {
	link
	echo echoKind
	mode uint32
	// former is the file that has lost the name, if it was known.
	former *node
}

// expiryQueue has a queue and a goroutine for each folder with names to
// expire. Expiring waits for the kernel's lock on the folder, which a request
// being served, or a held delete, may have.
type expiryQueue struct {
	mu      sync.Mutex
	waiting map[*node][]expiry
}

func (f *FS) expire(e expiry) {
	q := &f.expiries
	q.mu.Lock()
	defer q.mu.Unlock()
	queue, running := q.waiting[e.parent]
	q.waiting[e.parent] = append(queue, e)
	if !running {
		go f.expireQueued(e.parent)
	}
}

func (f *FS) expireQueued(folder *node) {
	for batch := f.expiries.take(folder); len(batch) > 0; batch = f.expiries.take(folder) {
		for _, e := range batch {
			// A daemon killed while it waits inside the kernel for a lock that
			// only it can release would never end.
			for folder.dir.holds.Load() > 0 {
				time.Sleep(5 * time.Millisecond)
			}
			f.kernel.expireName(folder.id, e.name)
			f.echo.send(e)
		}
	}
}

func (q *expiryQueue) take(folder *node) []expiry {
	q.mu.Lock()
	defer q.mu.Unlock()
	batch := q.waiting[folder]
	q.waiting[folder] = nil
	if len(batch) == 0 {
		delete(q.waiting, folder)
	}
	return batch
}

// wait returns when the names queued so far have expired, but for those behind a hold.
func (q *expiryQueue) wait() {
	const longest = 10 * time.Second // in case the source never stops changing
	for deadline := time.Now().Add(longest); q.busy() && time.Now().Before(deadline); {
		time.Sleep(200 * time.Microsecond)
	}
}

func (q *expiryQueue) busy() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for folder := range q.waiting {
		if folder.dir.holds.Load() == 0 {
			return true
		}
	}
	return false
}
