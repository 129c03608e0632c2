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
// The zero value is empty, and fails to write.
type records struct{ store *os.Root }

func openRecords(storeDir string) records {
	root, _ := os.OpenRoot(storeDir)
	return records{root}
}

func (r records) read(name string) []byte {
	if r.store == nil {
		return nil
	}
	content, _ := r.store.ReadFile(name)
	return content
}

func (r records) list(folder string) (entries []fs.DirEntry) {
	if r.store != nil {
		entries, _ = fs.ReadDir(r.store.FS(), folder)
	}
	return entries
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

// movedLog appends to the file movedName.
type movedLog struct{ records }

func (l movedLog) Write(line []byte) (int, error) {
	if err := l.append(movedName, line); err != nil {
		return 0, err
	}
	return len(line), nil
}
