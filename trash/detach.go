package trash

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/catalog"
	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// detach replaces each kept name of a file by a copy, since the file is about to change.
func (op *Op) detach(f *file, st Stat, nameless bool, interrupt Interrupt) error {
	if !st.IsRegular() || st.Nlink == 0 || st.Nlink == 1 && !nameless {
		return nil
	}
	s := op.store
	links, err := s.linked.of(f.key)
	if err != nil {
		return err
	}
	shared := !nameless || int(st.Nlink) > len(links)
	if nameless && shared && !f.detached {
		kept, found, err := s.findRemoved(f.key)
		if err != nil {
			return err
		}
		if name := kept.String(); found && !slices.ContainsFunc(links, func(l keptLink) bool { return l.name == name }) {
			links, shared = append(slices.Clone(links), keptLink{f.key, name, kept.Class}), false
		}
	}
	for _, link := range links {
		if link.isAnchor() {
			continue
		}
		if err := op.withRoom(func() error { return s.replaceByCopy(link, shared, interrupt) }); err != nil {
			return fmt.Errorf("copy the kept name of a file that is about to change: %w", err)
		}
	}
	f.detached = nameless
	return nil
}

// replaceByCopy leaves an anchor if the file still has names in the source, so that undo can link to it again.
func (s *Store) replaceByCopy(link keptLink, anchor bool, interrupt Interrupt) error {
	kept := fsys.Cursor{Root: s.root}
	defer kept.Reset()
	st, err := kept.Lstat(link.name)
	if err == nil && st.Inode() == link.key {
		parent, base, _ := kept.At(link.name)
		err = s.swapInCopy(link, parent, base, st, anchor, interrupt)
		if err != nil {
			// A purge or restore may have taken it meanwhile.
			kept.Reset()
			if st, failure := kept.Lstat(link.name); failure == nil && st.Inode() != link.key {
				err = nil
			}
		}
	}
	if err == nil {
		s.unlist(link.key, link.name)
	}
	return err
}

func (s *Store) swapInCopy(link keptLink, parent fsys.Dir, base string, st Stat, anchor bool, interrupt Interrupt) error {
	folder, orderJournal := "ops/"+link.op(), func() error { return s.barrier(journal.KeptName{Op: link.op()}) }
	if subpath.Within(link.name, journal.PackedFolder) {
		folder, orderJournal = journal.PackedFolder, func() error { return nil } // it was synced when it was packed
	}
	temporary, err := s.newName(folder)
	if err == nil {
		err = parent.CopyEntry(base, readable(st), s.root, temporary, interrupt)
	}
	// The kept file may have been safe on disk for long, and its copy must be no less so.
	// Afterwards only its record tells which inode it was, and so which versions rest on it.
	if err == nil && link.class == Precious && st.Size > 0 {
		err = errors.Join(s.root.Sync(temporary), orderJournal())
	}
	if err == nil && anchor {
		err = s.addAnchor(link, parent, base)
	}
	if err == nil {
		err = fsys.Step("detach")
	}
	if err == nil {
		err = parent.Unnoticed(func() error { return s.root.Rename(temporary, parent, base, Replace) })
	}
	if err != nil {
		_ = s.root.Unlink(temporary)
		return err
	}
	// Until the rename is on disk, a write to the old inode would show under the kept name.
	if link.class == Precious && st.Size > 0 {
		return parent.SyncFolder(".")
	}
	return nil
}

// newName returns an unused name for a file being written in an operation's folder.
func (s *Store) newName(opDir string) (string, error) {
	return opDir + "/new/" + journal.NewID(), fsys.IgnoreExisting(s.root.Mkdir(opDir+"/new", 0o700))
}

func (s *Store) addAnchor(link keptLink, parent fsys.Dir, base string) error {
	anchor := keptLink{link.key, anchorOf(link.name), link.class}
	folder, _ := subpath.Split(anchor.name)
	if err := fsys.IgnoreExisting(s.root.Mkdir(folder, 0o700)); err != nil {
		return err
	}
	if err := s.linked.add(anchor); err != nil {
		return err
	}
	if fsys.IgnoreExisting(parent.Link(base, s.root, anchor.name)) != nil {
		s.linked.drop(anchor) // undo then gives a copy
	}
	return nil
}

// anchorOf returns the anchor's name for a kept file.
func anchorOf(kept string) string {
	opDir := kept[:len("ops/")+journal.IDLength]
	return fmt.Sprintf("%s/links/%016x", opDir, catalog.HashKey(strings.TrimPrefix(kept, opDir)))
}

// unlist takes a name off the list of kept links, if it is on it.
func (s *Store) unlist(key fsys.Inode, name string) {
	links, _ := s.linked.of(key)
	for _, link := range links {
		if link.name == name {
			s.linked.drop(link)
		}
	}
}

// findRemoved returns where an inode went when it last lost a name.
func (s *Store) findRemoved(key fsys.Inode) (kept journal.KeptName, found bool, err error) {
	kept, found = s.removed.get(key)
	if found {
		return s.followPacking(kept), true, nil
	}
	v := s.newView()
	defer v.close()
	history, err := v.history(key, 0)
	for _, r := range history {
		if r.Kind == journal.KindRemove && r.KeptWhole() {
			kept, found = r.KeptName(), true
		}
	}
	return kept, found, err
}

// OpenRemoved opens what was kept of a file that was removed in the state st.
func (op *Op) OpenRemoved(st Stat) (*os.File, error) {
	kept, found, err := op.store.findRemoved(st.Inode())
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, ErrNotFound
	}
	c := fsys.Cursor{Root: op.store.root}
	defer c.Reset()
	return c.Open(kept.String())
}
