//go:build linux || darwin

package fusefs

import (
	"strings"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// largestPrefill is the size up to which OPEN brings the content along,
	// which saves a READ and the GETATTR that follows one.
	largestPrefill = 128 << 10
	// timestampGrain is the time within which two edits may get one timestamp.
	timestampGrain = 12 * time.Millisecond
)

// cachePolicy decides how the kernel caches h's file, and brings its pages up to date.
func (f *FS) cachePolicy(h *handle, flags openFlags, path string, st *unix.Stat_t) uint32 {
	var policy uint32
	if !flags.mayLock(path) {
		policy |= fuse.FOPEN_NOFLUSH
	}
	n := h.node
	f.nodes.Lock()
	doubted := flags.reads() && n.takeDoubtLocked()
	f.nodes.Unlock()
	if doubted {
		_ = f.kernel.dropAttributes(n.id) // fails only if nothing is cached
	}
	// A direct read is always a request, so each can be checked, and none depends on the kernel's caches.
	readsDirectly := h.sensitive || doubted && f.kernel.mapsDirectFiles() && !flags.has(openToExecute)
	h.direct = readsDirectly || writesDirectly && flags.bypassCache(path, f.kernel.mapsDirectFiles())
	if h.direct {
		policy |= fuse.FOPEN_DIRECT_IO
	}
	h.usesPages = !h.direct || flags.reads()
	if !h.usesPages {
		return policy
	}

	f.nodes.Lock()
	stale := n.pages == stalePages || h.direct || doubted
	fill := !stale && n.pages != filledPages && n.open == nil && !flags.writes() && st.Size > 0 && st.Size <= largestPrefill
	switch {
	case doubted, n.changedOutsideWithin(timestampGrain):
		n.pages, fill = stalePages, false
	case fill:
		n.pages = filledPages
	case n.pages != filledPages:
		n.pages = somePages
	}
	f.nodes.Unlock()
	if stale {
		return policy | dropOldPages
	}
	if fill {
		f.kernel.fillPages(n.id, h.fd, st.Size)
	}
	return policy | fuse.FOPEN_KEEP_CACHE
}

// mayLock guesses whether POSIX locks will be taken. Closing such a file is a
// request of its own, which releases them as POSIX says. Any other file's locks
// end when its last descriptor is closed.
func (o openFlags) mayLock(path string) bool {
	if o.has(unix.O_EXCL) || !o.writes() {
		return false
	}
	return o.reads() || strings.HasSuffix(path, "lock") || strings.HasSuffix(path, ".pid")
}

// bypassCache reports whether writes should skip the page cache. Each then
// arrives whole, as an append must, and in fewer requests. What is created
// exclusively is rarely read back at once, unlike a command's output.
func (o openFlags) bypassCache(path string, stillMaps bool) bool {
	if !o.writes() {
		return false
	}
	return o.has(unix.O_APPEND) || isDatabaseLog(path) || o.has(unix.O_EXCL) && (stillMaps || !o.reads())
}

// isDatabaseLog names the files whose absence SQLite must never learn from a
// cache: it would skip recovering from them.
func isDatabaseLog(name string) bool {
	return strings.HasSuffix(name, "-journal") || strings.HasSuffix(name, "-wal")
}
