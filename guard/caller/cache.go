// Package caller says who is behind a request to a mount: which process, where it
// stands among its ancestors, and which command a person would say that it is.
//
//   - cache.go identifies a thread without reading the process table each time.
//   - origin.go places its process in a group, a command and an owner.
//   - commandline.go gives a command as it was typed.
//   - work.go says whether a change belongs to a tool's call, a command or background work, and calls.go to which call.
//   - script.go follows an operation from one command to the next.
package caller

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/guard/proc"
)

const (
	// Each cached process holds a descriptor.
	maxProcesses = 48
	maxThreads   = 1024
	// A thread's id can be reused, and a process can change its group, with no
	// sign from the probe. Neither happens to a caller in steady use.
	recheckAfter = time.Second
	// Between vfork and exec a child shares its parent's memory, so the probe
	// misses that exec. Such a child makes only a few requests.
	forkedRechecks = 6
)

// Thread makes requests. It stays usable after its death.
type Thread struct {
	*Process
	TID     int
	checked atomic.Int64 // when its identity was last read, on the clock of sinceStart
}

// Process is one program running in one Process: an exec makes a new one.
type Process struct {
	*proc.Process
	probe    imageProbe
	used     atomic.Int64
	rechecks atomic.Int32

	// Creations counts the files that it has created. Imports is set once it may be bringing in the user's files from outside the workspace.
	Creations atomic.Uint32
	Imports   atomic.Bool

	describe sync.Once
	origin   Origin
	told     toldLately
	standing atomic.Pointer[standing]
}

// Cache identifies threads without reading the process table for each request.
type Cache struct {
	mu        sync.RWMutex
	threads   map[uint32]*Thread
	processes map[proc.ID]*Process
	parents   map[int]*proc.Process
	anonymous *Thread
	start     time.Time
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{
		threads:   map[uint32]*Thread{},
		processes: map[proc.ID]*Process{},
		parents:   map[int]*proc.Process{},
		anonymous: &Thread{Process: &Process{Process: &proc.Process{}}},
		start:     time.Now(),
	}
}

func (cache *Cache) sinceStart() int64 { return int64(time.Since(cache.start)) }

// Thread returns the thread with this id. For 0, or one that has gone, it is anonymous: its PID is 0.
func (cache *Cache) Thread(tid uint32) *Thread {
	now := cache.sinceStart()
	cache.mu.RLock()
	c := cache.threads[tid]
	current := c != nil && c.isCurrent(now)
	cache.mu.RUnlock()
	if !current {
		c = cache.identify(tid)
		c.checked.Store(now)
	}
	c.used.Store(now)
	return c
}

func (c *Thread) isCurrent(now int64) bool {
	fresh := now-c.checked.Load() < int64(recheckAfter)
	return fresh && c.rechecks.Load() <= 0 && c.probe.unchanged()
}

func (cache *Cache) identify(tid uint32) *Thread {
	found, err := proc.Lookup(int(tid))
	if err != nil {
		return cache.anonymous
	}
	if c := cache.reuse(tid, found); c != nil {
		return c
	}
	// The caller waits in its request, so it cannot exec between these reads.
	// They can block, and so happen outside the lock.
	p := &Process{Process: found, probe: openImageProbe(int(tid))}
	if found.Forked {
		p.rechecks.Store(forkedRechecks)
	}
	found.ShareParent(cache.parent(found.PPID))
	found.Program()
	return cache.add(tid, p)
}

func sameImage(a, b *proc.Process) bool {
	return a.ID == b.ID && a.PGID == b.PGID && a.Comm == b.Comm && a.Forked == b.Forked
}

func (cache *Cache) reuse(tid uint32, found *proc.Process) *Thread {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	p := cache.processes[found.ID]
	if p == nil || !sameImage(p.Process, found) || p.probe.replaced() {
		return nil
	}
	p.rechecks.Add(-1)
	return cache.addThread(tid, p)
}

func (cache *Cache) add(tid uint32, p *Process) *Thread {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if old := cache.processes[p.ID]; old != nil {
		cache.evict(old)
	} else if len(cache.processes) >= maxProcesses {
		cache.evict(cache.leastRecent())
	}
	p.used.Store(cache.sinceStart())
	cache.processes[p.ID] = p
	return cache.addThread(tid, p)
}

func (cache *Cache) addThread(tid uint32, p *Process) *Thread {
	c := cache.threads[tid]
	if c == nil || c.Process != p {
		if len(cache.threads) >= maxThreads {
			clear(cache.threads)
		}
		c = &Thread{Process: p, TID: int(tid)}
		cache.threads[tid] = c
	}
	return c
}

func (cache *Cache) leastRecent() (oldest *Process) {
	for _, p := range cache.processes {
		if oldest == nil || p.used.Load() < oldest.used.Load() {
			oldest = p
		}
	}
	return oldest
}

func (cache *Cache) evict(p *Process) {
	p.probe.close()
	delete(cache.processes, p.ID)
	for tid, c := range cache.threads {
		if c.Process == p {
			delete(cache.threads, tid)
		}
	}
}

// parent spares the commands of a loop from each reading the same ancestors.
func (cache *Cache) parent(pid int) *proc.Process {
	found, err := proc.Lookup(pid)
	if err != nil {
		return nil
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if known := cache.parents[pid]; known != nil && sameImage(known, found) && known.PPID == found.PPID {
		return known
	}
	if len(cache.parents) >= maxProcesses {
		clear(cache.parents)
	}
	cache.parents[pid] = found
	return found
}

// Close releases the descriptors of the cached processes.
func (cache *Cache) Close() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	for _, p := range cache.processes {
		cache.evict(p)
	}
}
