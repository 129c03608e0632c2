package baseline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A checkpoint sends the watcher its mark and the root that it sees. The answer is a new mark, and the paths
// that have changed since the old one. It counts only if both marks are of one epoch.

// answerWithin is how long either side waits for the other.
const answerWithin = 250 * time.Millisecond

// watcherAddress is a socket with no file, so that it goes with its process and only one can have it.
func watcherAddress(poolPlace, name string) *net.UnixAddr {
	sum := sha256.Sum256([]byte(poolPlace + "\x00" + name))
	return &net.UnixAddr{Net: "unix", Name: fmt.Sprintf("@guardian-watcher-1-%d-%x", os.Geteuid(), sum[:12])}
}

// checkPeer is needed because any user can use such a socket.
func checkPeer(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := errors.Join(controlErr, err); err != nil {
		return err
	}
	if int(peer.Uid) != os.Geteuid() {
		return os.ErrPermission
	}
	return conn.SetDeadline(time.Now().Add(answerWithin))
}

func send(conn *net.UnixConn, message []byte) error {
	_, err := conn.Write(appendFrame(nil, message))
	return errors.Join(err, conn.CloseWrite())
}

func receive(conn *net.UnixConn) (*decoder, error) {
	data, err := io.ReadAll(conn)
	message, _, ok := cutFrame(data)
	if err == nil && !ok {
		err = io.ErrUnexpectedEOF
	}
	return newDecoder(message), err
}

// AskWatcher returns the part of the tree at source that may have changed, which on any doubt is all of it.
// Call MarkUsed first: the watcher has to have heard of that. unwatched says that none runs, and one could.
func (b *Baseline) AskWatcher(source string) (scope *Scope, unwatched bool) {
	whole := &Scope{whole: true}
	root, err := statLocalRoot(source)
	if err != nil {
		return whole, false
	}
	conn, err := net.DialUnix("unix", nil, watcherAddress(b.pool.Path(), b.name))
	if err != nil {
		return whole, errors.Is(err, unix.ECONNREFUSED)
	}
	defer func() { _ = conn.Close() }()
	since := b.state.Watched
	if checkPeer(conn) != nil || send(conn, appendNumbers(nil, since.Epoch, since.Count, int64(root.Dev), int64(root.Ino))) != nil {
		return whole, false
	}
	answer, err := receive(conn)
	if err != nil {
		return whole, false
	}
	b.answered = mark{answer.number(), answer.number()}
	scope, err = b.scopeOf(answer)
	if err != nil || b.answered.Epoch != since.Epoch || !b.Exists() {
		return whole, false
	}
	return scope, false
}

// LacksWatcher reports whether none runs, and one could. One that does run stays, as it would for a question.
func (b *Baseline) LacksWatcher(source string) bool {
	conn, err := net.DialUnix("unix", nil, watcherAddress(b.pool.Path(), b.name))
	if err == nil {
		_ = conn.Close()
		return false
	}
	_, rootErr := statLocalRoot(source)
	return errors.Is(err, unix.ECONNREFUSED) && rootErr == nil
}

// statLocalRoot fails for a filesystem that can change without the kernel's knowing.
func statLocalRoot(source string) (fsys.Stat, error) {
	root, err := fsys.OpenDir(source)
	if err != nil {
		return fsys.Stat{}, err
	}
	defer root.Close()
	if !root.HasTrueFolderTimes() {
		return fsys.Stat{}, errors.ErrUnsupported
	}
	return root.Stat()
}

// scopeOf adds to the reported paths those of which a change is not reported: what is left out,
// and the files that can be written through a name outside the tree.
func (b *Baseline) scopeOf(answer *decoder) (*Scope, error) {
	scope := &Scope{}
	for answer.more() {
		path, isTree := answer.string(), answer.number() != 0
		switch {
		case !subpath.IsLocal(path):
			return nil, ErrDamaged
		case isTree:
			scope.AddTree(path)
		default:
			scope.Add(path)
		}
	}
	gapsErr := b.Gaps(func(path string, e *Entry) {
		if e.Gap != Skipped {
			scope.Add(path)
		}
	})
	return scope, errors.Join(answer.err(), gapsErr, b.Linked(func(path string, _ *Entry) { scope.Add(path) }))
}
