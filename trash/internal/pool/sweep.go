package pool

import (
	"context"
	"errors"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// ErrBusy is for a sweep whose context ended while sessions were still open.
var ErrBusy = errors.New("a checkpoint is using the pool")

// InUse passes each hash that a baseline refers to. It must fail if it cannot tell.
type InUse func(use func(Hash)) error

// Sweep removes the objects that have no other name and that no baseline uses, and the temporary files of killed
// processes. It looks for them beside the sessions, and keeps those out only while it checks again and removes.
// It tries for that lock until ctx ends, and at least once.
func (p *Pool) Sweep(ctx context.Context, inUse InUse) error {
	unused, err := p.list()
	if err == nil {
		err = inUse(func(h Hash) { delete(unused, h) })
	}
	if err != nil {
		return err
	}
	for h := range unused {
		if st, _ := p.root.Lstat(h.name()); st.Nlink > 1 {
			delete(unused, h)
		}
	}
	if len(unused) == 0 && len(p.leftovers()) == 0 {
		return nil
	}
	unlock, err := fsys.AwaitLock(ctx, ErrBusy, func() (func(), error) { return p.lock(fsys.LockTry) })
	if err != nil {
		return err
	}
	defer unlock()
	p.removeLeftovers()
	if err := inUse(func(h Hash) { delete(unused, h) }); err != nil {
		return err
	}
	for h := range unused {
		st, _ := p.root.Lstat(h.name())
		if st.Nlink != 1 {
			continue
		}
		if err := errors.Join(fsys.Step("sweep"), p.root.Unlink(h.name())); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pool) list() (map[Hash]struct{}, error) {
	all := map[Hash]struct{}{}
	folders, err := p.root.Names(objectsName)
	if err != nil {
		return all, fsys.IgnoreMissing(err)
	}
	for _, folder := range folders {
		names, err := p.root.Names(objectsName + "/" + folder)
		if fsys.IgnoreMissing(err) != nil {
			return all, err
		}
		for _, name := range names {
			if h, ok := ParseHash(name); ok {
				all[h] = struct{}{}
			}
		}
	}
	return all, nil
}

// leftovers lists the temporary files. They are left over if no session is open.
func (p *Pool) leftovers() []string {
	names, _ := p.root.Names(incomingName)
	return names
}

// clearLeftovers removes what killed processes left, unless a session is open.
func (p *Pool) clearLeftovers() {
	if len(p.leftovers()) == 0 {
		return
	}
	if unlock, _ := p.lock(fsys.LockTry); unlock != nil {
		defer unlock()
		p.removeLeftovers()
	}
}

func (p *Pool) removeLeftovers() {
	for _, name := range p.leftovers() {
		_ = p.root.Unlink(incomingName + "/" + name) // the next sweep tries again
	}
}
