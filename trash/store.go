package trash

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/internal/pack"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Store holds what was kept of one source folder.
type Store struct {
	source, path, inside string
	poolPlace            string
	root                 fsys.Dir
	dev                  uint64
	folder               folderID // of the source
	detached             bool     // opened without its source

	handles  handles
	files    fileTable
	linked   linkedTable
	removed  recent[fsys.Inode, journal.KeptName]
	rewrites recent[rewriteKey, *rewrites]
	reserve  reserve
	upkeep   upkeep
	sequence sequence
	growth   growth
	packs    pack.Set

	newMask    atomic.Pointer[func() func(string) string]
	onError    atomic.Pointer[func(error)]
	summed     [mostSummed]atomic.Pointer[summed]
	lastSummed atomic.Uint32
	upgraded   atomic.Bool // it is in the present format
	noClones   atomic.Bool
	noExchange atomic.Bool
	noRoomAt   atomic.Int64 // when dropping disposable content last freed nothing

	replacing   sync.Mutex
	replaceLock *os.File

	mu           sync.Mutex
	sourceDir    fsys.Dir
	sourceOpen   bool
	token        string // names a file that is locked while this process may have operations open
	unlockWriter func()
	open         map[*Op]struct{} // those with a journal
	closed       bool
}

func openStore(source, place string) (*Store, error) {
	place = fsys.ResolvedOr(place)
	root, err := fsys.OpenDir(place)
	if err != nil {
		return nil, fsys.PathError("open", place, err)
	}
	st, err := root.Stat()
	var format int
	if err == nil {
		format, err = readFormat(root, place)
	}
	if err != nil {
		root.Close()
		return nil, err
	}
	s := &Store{source: source, path: place, root: root, dev: st.Dev, open: map[*Op]struct{}{}}
	s.poolPlace = Folders{}.poolPlace(place)
	s.upgraded.Store(format == formatVersion)
	s.readSkippedTime()
	s.growth.alarm = make(chan struct{}, 1)
	s.linked.store, s.packs.Root = s, root
	s.upkeep.copies = unsyncedCopies{}
	s.files.byKey = map[fsys.Inode]*file{}
	s.handles.byKey = map[handleKey]*cached{}
	if relative, err := filepath.Rel(source, place); err == nil && filepath.IsLocal(relative) {
		s.inside = filepath.ToSlash(relative)
	}
	return s, nil
}

// Source returns the source's real path.
func (s *Store) Source() string { return s.source }

// Dir returns the store's path.
func (s *Store) Dir() string { return s.path }

// Inside returns the store's relative path if it lies inside the source, else "".
func (s *Store) Inside() string { return s.inside }

func (s *Store) openSource() (fsys.Dir, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sourceOpen {
		return s.sourceDir, nil
	}
	root, err := fsys.OpenDir(s.source)
	if err == nil && s.hasLostSource() {
		root.Close()
		err = fs.ErrNotExist
	}
	if err == nil {
		s.sourceDir, s.sourceOpen = root, true
	}
	return root, fsys.PathError("open", s.source, err)
}

// hasLostSource reports whether what is at the source's path is some other folder.
func (s *Store) hasLostSource() bool {
	now := look(s.source).id
	return s.detached || s.folder.known() && now.known() && now != s.folder
}

// Close ends the open operations and syncs what was kept. No other call may be under way.
func (s *Store) Close() error {
	s.mu.Lock()
	closed := s.closed
	s.closed = true
	s.mu.Unlock()
	if closed {
		return nil
	}
	var err error
	for _, op := range s.openOps() {
		err = errors.Join(err, op.End())
	}
	err = errors.Join(err, s.stopUpkeep())
	s.handles.closeAll(nil)
	s.linked.close()
	s.reserve.close()
	if s.token != "" {
		_ = s.root.Unlink("writers/" + s.token)
		s.unlockWriter()
	}
	if s.replaceLock != nil {
		s.replaceLock.Close()
	}
	if s.sourceOpen {
		s.sourceDir.Close()
	}
	s.root.Close()
	return err
}

func (s *Store) openOps() []*Op {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.open))
}

// checkPath cleans a path that a caller gave.
func (s *Store) checkPath(name string) (string, error) {
	clean := path.Clean(filepath.ToSlash(name))
	if name == "" || !subpath.IsLocal(clean) {
		return "", fmt.Errorf("%s is not a path inside %s", name, s.source)
	}
	if s.inside != "" && subpath.Within(clean, s.inside) {
		return "", fmt.Errorf("%s is part of the trash itself", name)
	}
	return clean, nil
}

// OnError has the store pass to handle each failure that no call can return, such as that of a
// background sync. Without it they go to the standard logger.
func (s *Store) OnError(handle func(error)) { s.onError.Store(&handle) }

// report passes on a failure that the caller cannot return. It does nothing with nil.
func (s *Store) report(doing string, err error) {
	if err == nil {
		return
	}
	err = fmt.Errorf("%s: %w", doing, err)
	if handle := s.onError.Load(); handle != nil {
		(*handle)(err)
	} else {
		log.Printf("guardian: %q", err)
	}
}
