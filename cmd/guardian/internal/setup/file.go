package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/paths"
)

// settingsFile is a file as it was read.
type settingsFile struct {
	path    string      // behind any links, which dotfile managers make
	info    fs.FileInfo // nil if there is none
	content []byte
}

func readSettings(path string) (settingsFile, error) {
	f := settingsFile{path: filepath.FromSlash(paths.Resolve(path))}
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return f, err
	case !info.Mode().IsRegular():
		return f, errors.New("not a regular file")
	}
	f.info = info
	f.content, err = os.ReadFile(f.path)
	if err == nil && bytes.IndexByte(f.content, 0) >= 0 {
		err = errors.New("saved as UTF-16 or not text, which the agent cannot read either: save it as UTF-8")
	}
	return f, err
}

func (f settingsFile) checkUnchanged() error {
	now, err := readSettings(f.path)
	if err == nil && !bytes.Equal(now.content, f.content) {
		return errChanged
	}
	return err
}

// replace puts content in the file's place in one step.
func (f settingsFile) replace(content []byte) error {
	mode := fs.FileMode(0o600)
	if f.info != nil {
		mode = f.info.Mode().Perm()
		if mode&0o200 == 0 {
			return errors.New("read-only: make it writable, or make the change that --dry-run shows where the file is managed")
		}
	}
	if bytes.HasPrefix(content, []byte("#!")) {
		mode |= 0o100
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(f.path), ".guardian-setup-")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name()) //nolint:errcheck // Gone once renamed.
	_, err = temporary.Write(content)
	if err := errors.Join(err, temporary.Chmod(mode), keepOwner(temporary, f.info), temporary.Sync(), temporary.Close()); err != nil {
		return fmt.Errorf("write the new version: %w", err)
	}
	if err := f.checkUnchanged(); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), f.path)
}

// delete removes the file, and that many of its parent folders if they are empty.
func (f settingsFile) delete(folders int) error {
	if err := f.checkUnchanged(); err != nil {
		return err
	}
	if err := os.Remove(f.path); err != nil {
		return err
	}
	for dir := filepath.Dir(f.path); folders > 0 && os.Remove(dir) == nil; folders-- {
		dir = filepath.Dir(dir)
	}
	return nil
}
