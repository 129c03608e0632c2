package control

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// The registry is one entry and one socket for each daemon, in the runtime
// folder. A daemon locks its entry while it lives. An entry is NUL-terminated
// fields; later versions may add more at the end.

const (
	entrySuffix  = ".mount"
	socketSuffix = ".sock"
	entryFields  = 5
)

// Daemons returns all of this user's registered mounts, oldest first, those of
// other runs included. To learn what is guarded for this process, use Mounts.
func Daemons() ([]Mount, error) {
	if runtime.GOOS == "windows" {
		return nil, nil
	}
	dir, err := config.FindRuntimeDir()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("list the mounts: %w", err)
	}
	var mounts []Mount
	for _, file := range files {
		if strings.HasSuffix(file.Name(), entrySuffix) {
			if m, err := readEntry(filepath.Join(dir, file.Name())); err == nil {
				mounts = append(mounts, m)
			}
		}
	}
	slices.SortFunc(mounts, func(a, b Mount) int { return a.Started.Compare(b.Started) })
	return mounts, nil
}

// EntryPath returns the file that registers the mount.
func (m Mount) EntryPath() string { return strings.TrimSuffix(m.Socket, socketSuffix) + entrySuffix }

func readEntry(path string) (Mount, error) {
	file, err := os.Open(path)
	if err != nil {
		return Mount{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return Mount{}, err
	}
	fields := strings.Split(string(data), "\x00")
	if len(fields) <= entryFields {
		return Mount{}, fmt.Errorf("%s is damaged", path)
	}
	pid, pidErr := strconv.Atoi(fields[3])
	started, startedErr := strconv.ParseInt(fields[4], 10, 64)
	var optional [3]string // a daemon of another version may have fewer, and uses the second for something else
	copy(optional[:], fields[entryFields+1:])
	m := Mount{
		Source: fields[0], MountedAs: fields[0], Point: fields[1], Store: fields[2], PID: pid, Started: time.Unix(0, started),
		Socket: strings.TrimSuffix(path, entrySuffix) + socketSuffix, Live: locked(file), Run: fields[entryFields],
		Version: optional[0],
	}
	m.follow(optional[2])
	return m, errors.Join(pidErr, startedErr)
}

// placed completes the entry of this process's daemon.
func (m Mount) placed() (Mount, error) {
	dir, err := config.RuntimeDir()
	if err != nil {
		return m, err
	}
	if subpath.Within(dir, m.Point) {
		return m, fmt.Errorf("a mount on %s would cover guardian's own %s: mount a folder below it instead", m.Point, dir)
	}
	m.PID, m.Started, m.Live, m.MountedAs = os.Getpid(), time.Now(), true, m.Source
	m.Socket = filepath.Join(dir, strconv.FormatUint(rand.Uint64(), 36)+socketSuffix)
	return m, nil
}

// entry is a running daemon's locked file.
type entry struct {
	mount     Mount
	file      *os.File
	held      heldFolders
	firstPath string // of the source, as the kernel spells it
}

// draftEntry locks and fills the entry under a name that readers pass over, so that
// none finds it partial, takes it for stale, or relies on a mount that does not serve yet.
func draftEntry(m Mount) (*entry, error) {
	file, err := os.OpenFile(m.EntryPath()+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	e := &entry{mount: m, file: file, held: holdFolders(m)}
	if e.held != nil {
		e.firstPath = subpath.OfDescriptor(e.held[0].Fd())
	}
	_, err = fmt.Fprintf(file, "%s\x00%s\x00%s\x00%d\x00%d\x00%s\x00%s\x00\x00%s\x00",
		m.Source, m.Point, m.Store, m.PID, m.Started.UnixNano(), m.Run, m.Version, e.held.field(file))
	if err := errors.Join(err, lock(file)); err != nil {
		e.held.close()
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return e, nil
}

func (e *entry) remove() error {
	err := os.Remove(e.mount.EntryPath())
	if errors.Is(err, fs.ErrNotExist) {
		err = os.Remove(e.file.Name()) // It was never published.
	}
	return errors.Join(err, e.file.Close())
}
