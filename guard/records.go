package guard

import (
	"errors"
	"io/fs"
	"os"
	"path"
)

// The gate's own files in the store; see docs/store-format.md.
const (
	// movedName lists the precious paths that were moved among disposable ones, so that they stay precious after a restart.
	movedName = "moved"
	// heldFolder has a file for each hold that is unanswered.
	heldFolder = "held"
)

// records reaches those files by a descriptor, since a mount may cover the store.
// With the zero value, every call fails.
type records struct{ store *os.Root }

func openRecords(storeDir string) records {
	root, _ := os.OpenRoot(storeDir)
	return records{root}
}

func (r records) read(name string) ([]byte, error) {
	if r.store == nil {
		return nil, os.ErrClosed
	}
	return r.store.ReadFile(name)
}

// list takes a missing folder for an empty one.
func (r records) list(folder string) ([]fs.DirEntry, error) {
	if r.store == nil {
		return nil, os.ErrClosed
	}
	entries, err := fs.ReadDir(r.store.FS(), folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// save is append for a file that must outlast a power cut.
func (r records) save(name string, content []byte) error {
	if err := r.append(name, content); err != nil {
		return err
	}
	for _, each := range []string{name, path.Dir(name), "."} {
		file, err := r.store.Open(each)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (r records) append(name string, content []byte) error {
	if r.store == nil {
		return os.ErrClosed
	}
	if err := r.store.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := r.store.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

func (r records) remove(name string) {
	if r.store != nil {
		_ = r.store.Remove(name) // It may never have been written.
	}
}

func (r records) close() {
	if r.store != nil {
		r.store.Close()
	}
}
