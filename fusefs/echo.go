//go:build linux || darwin

package fusefs

import (
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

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
	queue    chan expiry
	quit     chan struct{}
	quitting sync.Once
	done     chan struct{}
	pid      atomic.Uint32
	current  atomic.Pointer[expiry]
	// showedFormer is set once the helper has been given the former file of the current change.
	showedFormer atomic.Bool
}

// EchoWith lets file watchers in the mount see changes made in the source.
// helper returns a command that calls RunEcho. It must be called before mounting.
func (f *FS) EchoWith(helper func() *exec.Cmd) {
	e := &f.echo
	e.queue, e.quit, e.done = make(chan expiry, 1<<14), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(e.done)
		for {
			select {
			case first := <-e.queue:
				if err := f.echoWhileBusy(helper(), first); err != nil {
					f.Log.Printf("file watchers in the mount may miss a change in the source: %v", err)
				}
			case <-e.quit:
				return
			}
		}
	}()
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
		e.quitting.Do(func() { close(e.quit) })
		<-e.done
	}
}

func (f *FS) echoWhileBusy(helper *exec.Cmd, change expiry) (err error) {
	const linger = 5 * time.Second
	requests, err := helper.StdinPipe()
	if err != nil {
		return err
	}
	answers, err := helper.StdoutPipe()
	if err != nil {
		return err
	}
	if err := helper.Start(); err != nil {
		return err
	}
	f.echo.pid.Store(uint32(helper.Process.Pid))
	defer func() {
		requests.Close()
		_, _ = io.Copy(io.Discard, answers) // until it has exited, its pid not yet free
		f.echo.pid.Store(0)
		_ = helper.Wait() // a failure has shown as a missing answer
	}()
	for {
		if err := f.echoOne(change, requests, answers); err != nil {
			return err
		}
		select {
		case change = <-f.echo.queue:
		case <-time.After(linger):
			return nil
		case <-f.echo.quit:
			return nil
		}
	}
}

func (f *FS) echoOne(change expiry, requests io.Writer, answers io.Reader) error {
	path := f.nodes.linkPath(change.link)
	if path == "" || change.parent.dir.holds.Load() > 0 {
		return nil
	}
	f.echo.showedFormer.Store(false)
	f.echo.current.Store(&change)
	defer f.echo.current.Store(nil)
	if _, err := fmt.Fprintf(requests, "%d %d %q\n", change.echo, change.mode, path); err != nil {
		return err
	}
	_, err := answers.Read(make([]byte, 1))
	return err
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
