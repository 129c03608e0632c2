// Package records has the small files through which guardian's processes tell each other things.
//
// A [Folder] holds one file for each record. Each change is one system call, so no
// process takes a lock. [Append] and [LogFault] add lines to a file in the data folder.
package records

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
)

// Folder holds records of one type. They are gob, not JSON, because a path can be any bytes.
// Only writing makes the folder, and one that cannot be reached holds no record.
type Folder[T any] struct {
	// Name is that of a folder in the user's runtime folder or, if Lasting, in the data folder.
	Name    string
	Lasting bool
	// Life is the age at which a record expires; 0 is never.
	Life time.Duration
	// Plain is for the records that the hook reads at each call, and replaces gob with a quicker encoding.
	// They are made of strings, integers, booleans, times, lists, maps and structs.
	Plain bool

	pinned func() (*os.Root, error)
}

// open looks the folder up for each use, since systems clear their temporary folder while a daemon runs.
func (f Folder[T]) open(create bool) (*os.Root, error) {
	find := config.FindRuntimeDir
	switch {
	case f.pinned != nil:
		return f.pinned()
	case f.Lasting:
		find = config.DataDir
	case create:
		find = config.RuntimeDir
	}
	parent, err := find()
	if err == nil && create {
		err = os.MkdirAll(filepath.Join(parent, f.Name), 0o700)
	}
	if err != nil {
		return nil, err
	}
	return os.OpenRoot(filepath.Join(parent, f.Name))
}

// Pin holds the folder open until release, for a daemon whose mount may cover it.
// If the folder cannot be made, the calls that write to it fail.
func (f *Folder[T]) Pin() (release func()) {
	root, err := f.open(true)
	if err != nil {
		f.pinned = func() (*os.Root, error) { return nil, err }
		return func() {}
	}
	f.pinned = func() (*os.Root, error) { return root.OpenRoot(".") }
	return func() { root.Close() }
}

// Put writes a record in place of any earlier one of that name.
func (f Folder[T]) Put(name string, record T) error {
	content, err := f.encode(record)
	if err != nil {
		return err
	}
	root, err := f.open(true)
	if err != nil {
		return err
	}
	defer root.Close()
	temporary := "." + rand.Text()
	err = root.WriteFile(temporary, content, 0o600)
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = remove(root, temporary)
	}
	return err
}

// Overwrite is Put for a Plain record of a few bytes that changes at every call. It spares making a file.
func (f Folder[T]) Overwrite(name string, record T) error {
	content := appendPlain(nil, reflect.ValueOf(record))
	err := f.with(name, func(root *os.Root, _ time.Duration) error {
		file, err := root.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		_, err = file.Write(content) // The record states its length, so what is left of a longer one does no harm.
		return errors.Join(err, file.Close())
	})
	if err != nil {
		return f.Put(name, record)
	}
	return nil
}

func (f Folder[T]) encode(record T) ([]byte, error) {
	if f.Plain {
		return appendPlain(nil, reflect.ValueOf(record)), nil
	}
	var content bytes.Buffer
	err := gob.NewEncoder(&content).Encode(record)
	return content.Bytes(), err
}

func (f Folder[T]) decode(content []byte, record *T) error {
	if f.Plain {
		_, err := readPlain(content, reflect.ValueOf(record).Elem())
		return err
	}
	return gob.NewDecoder(bytes.NewReader(content)).Decode(record)
}

// Stamp makes an empty record, or fails with fs.ErrExist if there is one. Of several processes that try, one succeeds.
func (f Folder[T]) Stamp(name string) error {
	f.Expire()
	root, err := f.open(true)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// with calls use if the record exists, and removes one that has expired.
func (f Folder[T]) with(name string, use func(root *os.Root, age time.Duration) error) error {
	root, err := f.open(false)
	if err != nil {
		return fs.ErrNotExist
	}
	defer root.Close()
	return f.withOpen(root, name, use)
}

// withOpen is with in a folder that is open already.
func (f Folder[T]) withOpen(root *os.Root, name string, use func(root *os.Root, age time.Duration) error) error {
	if name == "" || strings.ContainsAny(name, `./\`) {
		return fs.ErrNotExist
	}
	info, err := root.Lstat(name)
	if err != nil {
		return fs.ErrNotExist
	}
	age := time.Since(info.ModTime())
	if f.Life > 0 && age.Abs() > f.Life {
		_ = remove(root, name)
		return fs.ErrNotExist
	}
	return use(root, age)
}

// Has reports whether the record exists.
func (f Folder[T]) Has(name string) bool {
	return f.with(name, func(*os.Root, time.Duration) error { return nil }) == nil
}

// Take removes the record. Of several processes that try, one succeeds.
func (f Folder[T]) Take(name string) bool {
	return f.with(name, func(root *os.Root, _ time.Duration) error { return remove(root, name) }) == nil
}

// Get returns a record and its age, or else the zero value. The error for a missing one is fs.ErrNotExist.
func (f Folder[T]) Get(name string) (record T, age time.Duration, err error) {
	err = f.with(name, func(root *os.Root, found time.Duration) (err error) {
		record, err = f.read(root, name)
		if err == nil {
			age = found
		}
		return err
	})
	return record, age, err
}

func (f Folder[T]) read(root *os.Root, name string) (T, error) {
	var record, none T
	content, err := root.ReadFile(name)
	if err != nil {
		return none, err
	}
	if f.decode(content, &record) != nil {
		return none, errors.Join(fmt.Errorf("the record of %s is damaged; run the command again", name), remove(root, name))
	}
	return record, nil
}

// List leaves out what it cannot read, so that one bad record hides no other.
func (f Folder[T]) List() (all []T) {
	root, err := f.open(false)
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, name := range f.Names() {
		_ = f.withOpen(root, name, func(*os.Root, time.Duration) error {
			record, err := f.read(root, name)
			if err == nil {
				all = append(all, record)
			}
			return err
		})
	}
	return all
}

// Expire removes the records that are past their life, and that nobody has asked for since.
func (f Folder[T]) Expire() {
	for _, name := range f.Names() {
		f.Has(name)
	}
}

// Names lists the records in order, without reading them. Some may have expired.
func (f Folder[T]) Names() []string {
	listing := f.OpenListing()
	defer listing.Close()
	return listing.Names()
}

// Listing is a folder held open, for one goroutine that looks at it very often.
type Listing struct{ folder *os.File }

// OpenListing returns a listing that stays empty if the folder cannot be reached.
func (f Folder[T]) OpenListing() *Listing {
	root, err := f.open(false)
	if err != nil {
		return &Listing{}
	}
	defer root.Close()
	folder, _ := root.Open(".")
	return &Listing{folder}
}

// Names is [Folder.Names].
func (l *Listing) Names() []string {
	if _, err := l.folder.Seek(0, io.SeekStart); err != nil {
		return nil
	}
	names, _ := l.folder.Readdirnames(-1)
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, ".") }) // Put's drafts
}

// Close releases the folder.
func (l *Listing) Close() { l.folder.Close() }

// remove goes by path on Windows, where a Root deletes with a call that not every filesystem has, nor Wine.
func remove(root *os.Root, name string) error {
	if runtime.GOOS == "windows" {
		return os.Remove(filepath.Join(root.Name(), name))
	}
	return root.Remove(name)
}
