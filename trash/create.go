package trash

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

func openOrCreate(source string, root fsys.Dir, folders Folders) (*Store, error) {
	folder := look(source)
	l, found := folders.locate(folder)
	if !found {
		// Processes whose settings differ would each make a store in a place of their own.
		if unlock := folders.lockCreating(); unlock != nil {
			defer unlock()
		}
		l, found = folders.locate(folder)
	}
	if found {
		return openBound(l, folder, folders)
	}
	place, err := create(folder, root, folders)
	if err != nil {
		return nil, err
	}
	s, err := openBound(Location{Source: source, Store: place}, folder, folders)
	if err == nil {
		s.later(func(u *upkeep) { u.fresh = true })
	}
	return s, err
}

func openBound(l Location, folder sighting, folders Folders) (*Store, error) {
	s, err := openStore(folder.path, l.Store)
	if err == nil {
		s.bind(l, folder, folders)
		s.reserve.place = folders.reservePlace(s.dev, s.path)
		s.poolPlace = folders.poolPlace(s.path)
	}
	return s, err
}

// lockCreating gives nil where the data folder cannot be written, as in an agent's sandbox.
func (f Folders) lockCreating() (unlock func()) {
	if f.Data == "" || os.MkdirAll(f.stores(), 0o700) != nil {
		return nil
	}
	if file, err := os.OpenFile(filepath.Join(f.stores(), ".creating"), os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		unlock, _ = fsys.LockFile(file, fsys.LockWait)
	}
	return unlock
}

func create(folder sighting, root fsys.Dir, folders Folders) (string, error) {
	var err error
	source := folder.path
	for i, place := range candidates(source, folders) {
		err = errors.New("it is on another filesystem or mount")
		if sameMount(root, place) {
			place = freeName(place, folder)
			err = initialise(place, source)
			if fsys.IsFull(err) {
				err = initialiseOnFullDisk(place, folder, folders)
			}
		}
		if err == nil {
			return place, nil
		}
		if i == 0 && folders.Trash != "" {
			return "", fmt.Errorf("the trash folder %s cannot serve %s: %w; choose one on the same filesystem, or unset it", folders.Trash, source, err)
		}
	}
	return "", fmt.Errorf("cannot make a trash for %s: %w; set GUARDIAN_TRASH_DIR to a writable folder on the same filesystem", source, err)
}

func initialiseOnFullDisk(place string, folder sighting, folders Folders) error {
	shared := reserve{place: folders.reservePlace(folder.dev, place)}
	defer shared.close()
	for {
		if err := initialise(place, folder.path); !fsys.IsFull(err) || !shared.release() {
			return err
		}
	}
}

// freeName passes over the stores of earlier folders that had the same path.
func freeName(usual string, folder sighting) string {
	for n, place := 2, usual; ; n, place = n+1, usual+"-"+strconv.Itoa(n) {
		if !isStore(place) || readLocation(fsys.ResolvedOr(place)).belongsTo(folder) {
			return place
		}
	}
}

// sameMount reports whether a rename could lead from root to a place that may not exist yet.
func sameMount(root fsys.Dir, place string) bool {
	parent, err := fsys.OpenReal(filepath.Dir(place))
	if err != nil {
		return fsys.IsMissing(err) && filepath.Dir(place) != place && sameMount(root, filepath.Dir(place))
	}
	defer parent.Close()
	return root.SharesMount(parent)
}

// initialise replaces no file, since another process may be using the store already, and waits for no disk.
// The format file comes last and makes it a store.
func initialise(place, source string) error {
	if err := errors.Join(fsys.Step("create"), os.MkdirAll(place, 0o700)); err != nil {
		return err
	}
	if !isOwnFolder(place) {
		return fmt.Errorf("%s is not a folder of yours", place)
	}
	root, err := fsys.OpenReal(place)
	if err != nil {
		return err
	}
	defer root.Close()
	return furnish(root, source)
}

// furnish makes whichever of a store's files are missing.
func furnish(d fsys.Dir, source string) error {
	err := errors.Join(d.Chmod(".", 0o700), fsys.IgnoreExisting(d.Mkdir("ops", 0o700)), fsys.IgnoreExisting(d.Mkdir("writers", 0o700)))
	// These could not be made on a full disk, when a purge needs them.
	for _, name := range []string{lockName, replacingName, linkedName, catalog.FileName} {
		err = errors.Join(err, d.Write(name, os.O_CREATE, nil))
	}
	// A store inside a repository must not be committed.
	if err := errors.Join(err, d.SetLine(".gitignore", "*"), d.SetLine("source", source)); err != nil {
		return err
	}
	return fsys.IgnoreExisting(d.Write(formatFile, os.O_CREATE|os.O_EXCL, []byte(formatLine()+"\n")))
}

// ErrStoreDeleted is for a store that was deleted while it was open. It wraps no errno,
// since `rm -f` and its like would take ENOENT to mean that the user's file is gone.
var ErrStoreDeleted = errors.New("has been deleted, so nothing can be kept or changed")

// refurnish lets work go on after a person has emptied the store by hand.
func (s *Store) refurnish() error {
	err := furnish(s.root, s.source)
	if fsys.IsMissing(err) {
		return fmt.Errorf("the trash at %s %w: unmount the workspace and mount it again", s.path, ErrStoreDeleted)
	}
	return err
}

// explain gives the true cause if something is missing from the store, not from the source.
func (op *Op) explain(err error) error {
	if !fsys.IsMissing(err) {
		return err
	}
	if st, _ := op.store.root.Lstat(op.dir()); st.Exists() {
		return err
	}
	if lost := op.store.refurnish(); lost != nil {
		return lost
	}
	// Only the operation's folder is gone, so its caller can go on in another.
	return fmt.Errorf("%w, since its folder in the trash was deleted", ErrEnded)
}

// openOwn opens or makes one of the files at the top of the store.
func (s *Store) openOwn(name string, flag int) (*os.File, error) {
	f, err := s.root.Open(name, flag, 0o600)
	if fsys.IsMissing(err) {
		err = cmp.Or(s.refurnish(), err)
	}
	return f, err
}
