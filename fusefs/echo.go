//go:build linux || darwin

package fusefs

import (
	"sync"
	"sync/atomic"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// A file watcher in the mount hears only of calls made through the mount. So a
// helper process repeats there each change made in the source, and its
// requests are answered without doing anything. The daemon cannot make those
// calls itself: killed in the middle of one, it would wait for itself forever.

type echoKind uint8

const (
	noEcho echoKind = iota
	echoCreation
	echoRemoval
	echoChange
	// echoReplacement is a rename over the former file, which also reaches those who watch that file and not its folder.
	echoReplacement
)

// echoDraft is the name under which the helper finds a replacing file.
const echoDraft = ".guardian-replacement"

// echoProof is an attribute that exists only for the helper of this mount,
// which thereby knows that its calls will have no effect.
const echoProof = "user.guardian.echo"

type echo struct {
	// queue is nil without a helper. When it is full, watchers miss changes.
	queue   chan expiry
	quit    chan struct{}
	running sync.WaitGroup
	pid     atomic.Uint32
	current atomic.Pointer[expiry]
	// showedFormer is set once the helper has been given the former file of the current change.
	showedFormer atomic.Bool
}

func (e *echo) send(change expiry) {
	if change.echo == noEcho {
		return
	}
	select {
	case e.queue <- change:
	default:
	}
}

func (e *echo) sent(in *fuse.InHeader) bool { return in.Pid != 0 && in.Pid == e.pid.Load() }

func (e *echo) stop() {
	if e.queue != nil {
		close(e.quit)
		e.running.Wait()
	}
}

// echoLookup shows the helper a name as it was before the change, and reports whether it did.
func (f *FS) echoLookup(parent *node, name string, out *fuse.EntryOut) bool {
	change := f.echo.current.Load()
	switch {
	case change == nil || change.parent != parent:
		return false
	case change.echo == echoReplacement && name == echoDraft:
		return f.showDraft(change.link, out)
	case change.name != name || change.echo == echoChange:
		return false
	case change.echo == echoReplacement:
		return f.showFormer(change.former, out)
	case change.echo == echoRemoval:
		return f.nodes.child(parent, name) == nil && (f.showFormer(change.former, out) || f.showGhost(change.mode, out))
	}
	return true
}

// showDraft gives the file that has the name now. The kernel must not remember it by the draft's name.
func (f *FS) showDraft(l link, out *fuse.EntryOut) bool {
	dir, err := f.dirs.acquire(l.parent)
	if err != nil {
		return false
	}
	defer f.dirs.release(l.parent)
	_, err = f.lookup(l, dir, out)
	out.SetEntryTimeout(0)
	return err == nil
}

// showFormer gives a file that has lost its name once, if the kernel still knows it and nothing else can reach it.
func (f *FS) showFormer(n *node, out *fuse.EntryOut) bool {
	if n == nil || !isRegular(n.fileType) {
		return false
	}
	f.nodes.Lock()
	defer f.nodes.Unlock()
	inUse := n.parent != nil || n.open != nil
	if n.lookups == 0 || inUse || f.echo.showedFormer.Swap(true) {
		return false
	}
	n.lookups++
	out.NodeId = n.id
	out.Attr = fuse.Attr{Ino: f.inodeNumber(n.key), Mode: uint32(n.mode), Size: uint64(n.seen.size), Nlink: 1, Owner: *fuse.CurrentOwner()}
	return true
}

// showGhost gives a stand-in for what was removed.
func (f *FS) showGhost(removed uint32, out *fuse.EntryOut) bool {
	f.nodes.Lock()
	defer f.nodes.Unlock()
	mode := uint32(unix.S_IFREG)
	if isDir(removed) {
		mode = unix.S_IFDIR
	}
	ghost := f.nodes.allocateLocked(mode)
	ghost.lookups, ghost.unlinked = 1, true
	out.NodeId = ghost.id
	out.Attr = fuse.Attr{Ino: fuse.FUSE_UNKNOWN_INO, Mode: mode, Nlink: 1, Owner: *fuse.CurrentOwner()}
	return true
}

func (f *FS) echoCreate(in *fuse.InHeader, name string, mode uint32, out *fuse.EntryOut) error {
	parent := f.nodes.get(in.NodeId)
	dir, err := f.dirs.acquire(parent)
	if err != nil {
		return err
	}
	defer f.dirs.release(parent)
	_, err = f.lookup(link{parent, name}, dir, out)
	if err == nil && out.Mode&unix.S_IFMT != mode&unix.S_IFMT {
		f.Forget(out.NodeId, 1)
		return unix.ENOENT
	}
	return err
}

func (f *FS) echoRemove(in *fuse.InHeader, name string) error {
	if parent := f.nodes.get(in.NodeId); parent == nil || f.nodes.child(parent, name) != nil {
		return unix.EPERM // the name is in use again
	}
	return nil
}

func (f *FS) echoRename() error {
	if !f.echo.showedFormer.Load() {
		return unix.EPERM // the kernel would take a file that is in use for replaced
	}
	return nil
}
