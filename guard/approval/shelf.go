package approval

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
)

// shelf is a folder of records that expire by their files' age. They are gob,
// not JSON, because a folder's name can be any bytes.
type shelf struct {
	open func(create bool) (*os.Root, error)
	life time.Duration // 0 is for ever
}

// passingShelf is in the runtime folder. It is looked up for each use, since
// systems clear their temporary folder while a daemon runs.
func passingShelf(name string, life time.Duration) shelf {
	return shelf{life: life, open: func(create bool) (*os.Root, error) {
		find := config.FindRuntimeDir
		if create {
			find = config.RuntimeDir
		}
		runtime, err := find()
		if err != nil {
			return nil, err
		}
		return openFolder(filepath.Join(runtime, name), create)
	}}
}

func openFolder(dir string, create bool) (*os.Root, error) {
	if create {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	return os.OpenRoot(dir)
}

func (s shelf) put(name string, r record) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(r); err != nil {
		return err
	}
	root, err := s.open(true)
	if err != nil {
		return err
	}
	defer root.Close()
	temporary := "." + rand.Text()
	if err = root.WriteFile(temporary, content.Bytes(), 0o600); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary)
	}
	return err
}

// with calls use if the record exists, and removes one that has expired.
func (s shelf) with(name string, use func(*os.Root) error) error {
	if name == "" || strings.ContainsAny(name, `./\`) {
		return fs.ErrNotExist
	}
	root, err := s.open(false)
	if err != nil {
		return fs.ErrNotExist
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil {
		return fs.ErrNotExist
	}
	if s.life > 0 && time.Since(info.ModTime()) > s.life {
		_ = root.Remove(name)
		return fs.ErrNotExist
	}
	return use(root)
}

func (s shelf) has(name string) bool { return s.with(name, func(*os.Root) error { return nil }) == nil }

// take removes the record. Of several processes that try, one succeeds.
func (s shelf) take(name string) bool {
	return s.with(name, func(root *os.Root) error { return root.Remove(name) }) == nil
}

func (s shelf) get(name string) (r record, err error) {
	err = s.with(name, func(root *os.Root) error {
		content, err := root.ReadFile(name)
		if err == nil && gob.NewDecoder(bytes.NewReader(content)).Decode(&r) != nil {
			return errors.Join(fmt.Errorf("the record of %s is damaged; run the command again", name), root.Remove(name))
		}
		return err
	})
	return r, err
}

// list leaves out what it cannot read, so that one bad record hides no other.
func (s shelf) list() (records []record) {
	root, err := s.open(false)
	if err != nil {
		return nil
	}
	defer root.Close()
	entries, _ := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if r, err := s.get(entry.Name()); err == nil {
			records = append(records, r)
		}
	}
	return records
}
