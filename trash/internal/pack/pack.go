// Package pack keeps many small journals in a few zip files, each under its operation's id.
// A journal stays in the pack that it first went into, and a pack is only ever replaced whole, so reading needs no lock.
package pack

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
)

const (
	suffix = ".zip"
	// A pack of fullSize bytes takes no further journals, so that rewriting it stays cheap.
	fullSize = 256 << 10
)

// Set is the packs of one store.
type Set struct {
	Root fsys.Dir

	mu    sync.Mutex
	packs map[int]*pack // by number
	byID  map[string]member
}

type member struct {
	*zip.File
	pack *pack
}

// pack is the list of one file's members. The file is open only while they are read.
type pack struct {
	number  int
	stat    fsys.Stat
	members []*zip.File
	damaged bool
	file    *os.File
}

func (p *pack) ReadAt(data []byte, offset int64) (int, error) { return p.file.ReadAt(data, offset) }

func fileName(number int) string {
	return fmt.Sprintf("%s/%06d%s", journal.PackedFolder, number, suffix)
}

var errReplaced = errors.New("the pack has been replaced")

// opened runs fn while the members can be read.
func (s *Set) opened(p *pack, fn func() error) (err error) {
	p.file, err = s.Root.Open(fileName(p.number), os.O_RDONLY, 0)
	if fsys.IsMissing(err) {
		return errReplaced
	} else if err != nil {
		return err
	}
	defer p.file.Close()
	if now, err := fsys.HandleOf(p.file).Stat(); err != nil || !isSameFile(now, p.stat) {
		return errors.Join(err, errReplaced)
	}
	return fn()
}

func isSameFile(a, b fsys.Stat) bool { return a.Inode() == b.Inode() && fsys.SameContent(a, b) }

// refresh reads the lists of the packs that have changed.
func (s *Set) refresh() error {
	names, err := s.Root.Names(journal.PackedFolder)
	if fsys.IgnoreMissing(err) != nil {
		return err
	}
	packs := map[int]*pack{}
	for _, name := range names {
		number, err := strconv.Atoi(strings.TrimSuffix(name, suffix))
		if err != nil {
			continue
		}
		p, err := s.load(number)
		if err != nil {
			return err
		}
		if p != nil {
			packs[number] = p
		}
	}
	if maps.Equal(packs, s.packs) {
		return nil
	}
	s.packs, s.byID = packs, make(map[string]member, len(s.byID))
	for _, p := range packs {
		for _, file := range p.members {
			s.byID[file.Name] = member{file, p}
		}
	}
	return nil
}

// load returns nil for a pack that has been removed.
func (s *Set) load(number int) (*pack, error) {
	for {
		st, err := s.Root.Lstat(fileName(number))
		if err != nil || !st.IsRegular() {
			return nil, err
		}
		if known := s.packs[number]; known != nil && isSameFile(known.stat, st) {
			return known, nil
		}
		p := &pack{number: number, stat: st}
		err = s.opened(p, func() error {
			list, err := zip.NewReader(p, st.Size)
			p.damaged = err != nil
			if err == nil {
				p.members = list.File
			}
			return nil
		})
		if !errors.Is(err, errReplaced) {
			return p, err
		}
	}
}

// IDs lists the packed operations, in no order.
func (s *Set) IDs() ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.refresh()
	return slices.Collect(maps.Keys(s.byID)), err
}

// Damaged names the packs that the last call could not read. They are left as they are.
func (s *Set) Damaged() (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, number := range slices.Sorted(maps.Keys(s.packs)) {
		if s.packs[number].damaged {
			names = append(names, fileName(number))
		}
	}
	return names
}

// Read returns nil if the journal is in no pack. Of a damaged one it returns what it can, with the error.
func (s *Set) Read(id string) (text []byte, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for isFresh := false; ; isFresh = true {
		m, known := s.byID[id]
		if !known && isFresh {
			return nil, nil
		}
		if known {
			err = s.opened(m.pack, func() error {
				in, err := m.Open()
				if err == nil {
					defer in.Close()
					text, err = io.ReadAll(in)
				}
				return err
			})
			if !errors.Is(err, errReplaced) {
				return text, err
			}
		}
		if err := s.refresh(); err != nil {
			return nil, err
		}
	}
}

// Update adds or replaces journals, and removes those whose text is nil. They are on the disk when it returns.
// The caller holds the store's lock.
func (s *Set) Update(journals map[string][]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.refresh(); err != nil {
		return err
	}
	byPack, newest := map[*pack]map[string][]byte{}, s.packWithRoom()
	for id, text := range journals {
		p := newest
		if m, known := s.byID[id]; known {
			p = m.pack
		} else if text == nil {
			continue
		}
		if byPack[p] == nil {
			byPack[p] = map[string][]byte{}
		}
		byPack[p][id] = text
	}
	for p, changes := range byPack {
		if err := s.rewrite(p, changes); err != nil {
			return err
		}
	}
	return fsys.IgnoreMissing(s.Root.Sync(journal.PackedFolder))
}

func (s *Set) packWithRoom() *pack {
	last := 0
	for number := range s.packs {
		last = max(last, number)
	}
	if p := s.packs[last]; p != nil && !p.damaged && p.stat.Size < fullSize {
		return p
	}
	return &pack{number: last + 1}
}

func (s *Set) rewrite(p *pack, changes map[string][]byte) error {
	var data bytes.Buffer
	out, count := zip.NewWriter(&data), 0
	copyUnchanged := func() (err error) {
		for _, file := range p.members {
			if _, changed := changes[file.Name]; !changed {
				err, count = errors.Join(err, out.Copy(file)), count+1
			}
		}
		return err
	}
	if len(p.members) > 0 {
		if err := s.opened(p, copyUnchanged); err != nil {
			return err
		}
	}
	for _, id := range slices.Sorted(maps.Keys(changes)) {
		if changes[id] == nil {
			continue
		}
		w, err := out.Create(id)
		if err == nil {
			_, err = w.Write(changes[id])
		}
		if err != nil {
			return err
		}
		count++
	}
	if err := errors.Join(out.Close(), fsys.Step("pack")); err != nil {
		return err
	}
	if count == 0 {
		return s.Root.Unlink(fileName(p.number))
	}
	return s.Root.ReplaceFile(fileName(p.number), data.Bytes())
}
