package guard

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	// firstSearchTime bounds the search that every mount makes for symbolic links.
	// It is long enough for a small tree on a busy machine.
	firstSearchTime = 300 * time.Millisecond
	slowSearch      = 20 * time.Millisecond
	// searchWait bounds how long a request about a file with several names waits for the full search. No other request does.
	searchWait = 3 * time.Second
	// ClockGrain is how far a file's ctime can lag behind the clock.
	ClockGrain = 20 * time.Millisecond
	maxPlain   = 1 << 16
	maxHops    = 8
)

// aliases knows the ordinary-looking paths that lead to a guarded file: its
// hard links, and the target where the guarded name is a symbolic link.
//
// Finding them takes a walk of the tree, so the full walk waits until a file
// with several names is used. It is repeated only for one that gained a name
// outside the mount.
type aliases struct {
	gate        *Gate
	firstSearch sync.Once
	searches    sync.WaitGroup
	wanted      context.Context // ends the searches, by cancel
	cancel      context.CancelFunc
	targets     atomic.Pointer[map[string]paths.Found] // by the target's key

	mu     sync.Mutex
	linkOf map[trash.Inode]paths.Found
	// plain holds files found to be unguarded, with the number of names they had.
	plain    boundedMap[trash.Inode, uint32]
	searched time.Time // when the latest complete search began
	rest     time.Time // before which no search starts, so that they take a tenth of the time at most
	running  chan struct{}
}

// of returns the guarded path that path is another name for.
func (a *aliases) of(path string, st trash.Stat) (paths.Found, bool) {
	a.awaitFirstSearch()
	if targets := a.targets.Load(); targets != nil {
		if found, ok := (*targets)[a.gate.rules.Key(path)]; ok && a.gate.linkTarget(found.Path) == path {
			return found, true
		}
	}
	if st.Nlink < 2 || !st.IsRegular() {
		return paths.Found{}, false
	}
	if running := a.searchFor(path, st); running != nil {
		select {
		case <-running:
		case <-time.After(searchWait):
		}
	}
	a.mu.Lock()
	found, ok := a.linkOf[st.Inode()]
	a.mu.Unlock()
	if !ok {
		return found, false
	}
	// The guarded name may have moved with its folder; the inode may be another file's by now.
	now, err := a.gate.Lstat(found.Path)
	return found, err != nil || now.Inode() == st.Inode()
}

// searchFor starts a search if the last one may have missed st's file, and
// returns the channel to wait on, if its answer is worth waiting for.
func (a *aliases) searchFor(path string, st trash.Stat) <-chan struct{} {
	a.mu.Lock()
	known := st.Ctime < a.searched.Add(-ClockGrain).UnixNano() || a.plain[st.Inode()] >= st.Nlink
	a.mu.Unlock()
	// Package managers and compilers link all the time, and never to a secret.
	if known || insideGit(path) || a.gate.classOf(path, st) == trash.Disposable {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.running == nil && time.Now().After(a.rest) {
		a.plain.set(st.Inode(), st.Nlink, maxPlain) // linkOf overrides this
		a.running = make(chan struct{})
		a.searches.Go(func() {
			a.search(a.wanted)
			a.mu.Lock()
			defer a.mu.Unlock()
			close(a.running)
			a.running = nil
		})
	}
	return a.running
}

// awaitFirstSearch makes the first, short search. It does not wait for the end of a huge folder.
func (a *aliases) awaitFirstSearch() {
	a.firstSearch.Do(func() {
		ctx, cancel := context.WithTimeout(a.wanted, firstSearchTime)
		a.searches.Go(func() {
			defer cancel()
			a.search(ctx)
		})
		<-ctx.Done()
	})
}

func (a *aliases) search(ctx context.Context) {
	g, start, targets := a.gate, time.Now(), map[string]paths.Found{}
	err := g.rules.Find(ctx, ".", func(found paths.Found) bool {
		switch st, _ := g.Lstat(found.Path); {
		case st.IsRegular() && st.Nlink > 1:
			a.add(st, found)
		case st.IsSymlink():
			if target := g.linkTarget(found.Path); target != "" {
				targets[g.rules.Key(target)] = found
			}
		}
		return true
	})
	if len(targets) > 0 {
		a.targets.Store(&targets)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err == nil {
		a.searched = start
		if took := time.Since(start); took > slowSearch {
			a.rest = time.Now().Add(9 * took)
		}
	}
}

func (a *aliases) add(st trash.Stat, found paths.Found) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.linkOf[st.Inode()] = found
}

// forget has the next file with several names searched for anew, since other paths may be guarded by now.
func (a *aliases) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.linkOf, a.plain, a.searched, a.rest = map[trash.Inode]paths.Found{}, nil, time.Time{}, time.Time{}
}

// linked notes a link that the gate has checked, which therefore needs no search.
func (a *aliases) linked(st trash.Stat) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.plain.set(st.Inode(), st.Nlink+1, maxPlain)
}

// moved follows the guarded files of a folder that was renamed.
func (a *aliases) moved(from, to string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for file, found := range a.linkOf {
		if rest, ok := subpath.Below(found.Path, from); ok {
			a.linkOf[file] = paths.Found{Path: path.Join(to, rest), Rule: found.Rule}
		}
	}
}

// below visits the guarded symbolic links whose targets lie in folder, until visit returns false.
func (a *aliases) below(folder string, visit func(paths.Found) bool) {
	targets := a.targets.Load()
	if targets == nil {
		return
	}
	for target, found := range *targets {
		if subpath.Within(target, a.gate.rules.Key(folder)) && !visit(found) {
			return
		}
	}
}

func (a *aliases) stop() {
	a.cancel()
	a.firstSearch.Do(func() {}) // none starts from here on
	a.searches.Wait()
}

// linkTarget returns the ordinary file in the workspace that a symbolic link leads to, or "".
func (g *Gate) linkTarget(link string) string {
	for range maxHops {
		target, err := fs.ReadLink(g.fsys, link)
		switch {
		case err != nil:
			// A template stays readable, though .env be a link to it.
			if st, _ := g.Lstat(link); st.IsRegular() && !g.repo.Tracked(link) {
				return link
			}
			return ""
		case filepath.IsAbs(target):
			link, _ = subpath.InRoot(target, g.source)
		default:
			link = path.Join(path.Dir(link), target)
		}
	}
	return ""
}
