package workspace

import (
	"slices"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// A store belongs to a folder, and knows only the path at which it last saw that. This file is the finder's
// part in telling which folder that is now. It looks at no path that a mount covers.

// listStores returns the user's stores. The finder corrects the list as it comes upon folders that have moved.
func (f *finder) listStores() (*trash.Stores, error) {
	// Only the trash folder matters here; whatever else is wrong is reported where it counts.
	settings, _ := config.Load("")
	folders, err := Folders(settings)
	if err != nil {
		return &trash.Stores{}, err
	}
	stores, err := trash.List(folders)
	for i, store := range stores.All {
		if m, served := f.serverOf(store); served {
			stores.All[i].Source = m.Source
		}
	}
	return &stores, err
}

func (f *finder) serverOf(store trash.Location) (control.Mount, bool) {
	for _, m := range f.mounts {
		if m.Live && m.Store == store.Store {
			return m, true
		}
	}
	return control.Mount{}, false
}

func (f *finder) isCovered(path string) bool {
	return slices.ContainsFunc(f.mounts, func(m control.Mount) bool { return subpath.Within(path, m.Point) })
}

// hasStore reports whether an existing folder has a store, and notes its path there.
func (f *finder) hasStore(folder string) bool {
	stores, _ := f.stores()
	own, found := stores.Of(folder)
	if found && !slices.Contains(stores.All, own) {
		stores.All = append(stores.All, own)
	}
	if found {
		stores.All[slices.Index(stores.All, own)].Source = folder
	}
	return found
}

// followAbove finds the stores of the folders at and above a path, under whatever names those had.
func (f *finder) followAbove(path string) {
	if _, mounted := f.mountOf(path); mounted {
		return
	}
	for folder := range foldersAbove(path) {
		f.hasStore(folder)
	}
}

// followAll looks for each folder that is not where it was.
func (f *finder) followAll() {
	stores, _ := f.stores()
	for i := range stores.All {
		f.follow(&stores.All[i])
	}
}

// follow reports whether it knows where a store's folder is.
func (f *finder) follow(store *trash.Location) (found bool) {
	if _, served := f.serverOf(*store); served {
		return true
	}
	if f.isCovered(store.Source) {
		// A daemon of that path with another store serves another folder.
		return !slices.ContainsFunc(f.mounts, func(m control.Mount) bool { return m.Source == store.Source && m.Store != store.Store })
	}
	path, found := store.FindSource()
	if found {
		store.Source = path
	}
	return found
}

// earlier returns a client for each store that its source's path no longer leads to, among those that are wanted.
func (f *finder) earlier(wanted func(trash.Location) bool) (clients []*Client) {
	stores, _ := f.stores()
	for i, store := range stores.All {
		if wanted(store) && !f.isLedTo(&stores.All[i]) {
			clients = append(clients, f.detached(store))
		}
	}
	return clients
}

// isLedTo reports whether a store is that of the folder at its source's path, or of the last one that was there.
func (f *finder) isLedTo(store *trash.Location) bool {
	found := f.follow(store)
	if _, served := f.serverOf(*store); served || f.isCovered(store.Source) {
		return found
	}
	stores, _ := f.stores()
	current, _ := stores.Of(store.Source)
	return current.Store == store.Store
}

// detached returns the client of a store alone.
func (f *finder) detached(store trash.Location) *Client {
	if f.clients[store.Store] == nil {
		f.clients[store.Store] = &Client{Source: store.Source, Detached: &store, base: f.base}
	}
	return f.clients[store.Store]
}

// storeAt returns the store whose own folder this is.
func (f *finder) storeAt(folder string) (trash.Location, bool) {
	stores, _ := f.stores()
	for _, store := range stores.All {
		if store.Store == folder {
			return store, true
		}
	}
	return trash.Location{}, false
}

// Earlier returns the stores of the folders that were once at the path of a selected workspace, and hold something.
func (s *Selection) Earlier() (stores []trash.Location) {
	if data, err := config.DataDir(); err != nil || s.isCovered(data) {
		return nil // A hold may have locked the way there.
	}
	for _, c := range s.earlier(func(store trash.Location) bool { return s.has(store.Source) && !store.IsEmpty() }) {
		if !slices.Contains(s.Clients, c) {
			stores = append(stores, *c.Detached)
		}
	}
	return stores
}
