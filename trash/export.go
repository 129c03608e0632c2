package trash

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/journal"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Export copies an item to a new path anywhere. The item stays in the store.
func (r Reader) Export(id, destination string) (total Tally, err error) {
	v := r.view
	defer v.close()
	item, err := v.find(id)
	if err != nil {
		return total, err
	}
	if _, err := os.Lstat(destination); err == nil {
		return total, fmt.Errorf("%s: %w", destination, ErrOccupied)
	}
	if err := os.MkdirAll(filepath.Dir(destination), 0o777); err != nil {
		return total, err
	}
	root, err := fsys.OpenReal(filepath.Dir(destination))
	if err != nil {
		return total, fsys.PathError("open", filepath.Dir(destination), err)
	}
	defer root.Close()
	list, err := v.flatten(item, filepath.Base(destination))
	if err != nil {
		return total, err
	}
	total, err = v.copyOut(list, &fsys.Cursor{Root: root})
	return total, fsys.PathError("copy to", destination, err)
}

// flatten lists each file and folder of an item, parents first.
func (v *view) flatten(item *found, to string) (list []wanted, err error) {
	parts, err := v.partsOf(item)
	seen := map[string]bool{}
	for i := 0; i < len(parts); i++ {
		part := parts[i]
		rest, _ := subpath.Relative(part.fullPath(), item.fullPath())
		if part.Has(journal.FlagTree) && part.current().IsDir() {
			parts, part = append(parts, v.childrenOf(part)...), part.asFolder()
		}
		if !seen[rest] && v.present(part) {
			seen[rest], list = true, append(list, wanted{found: part, to: subpath.Join(to, rest)})
		}
	}
	sortWanted(list)
	return list, err
}

func (v *view) copyOut(list []wanted, out *fsys.Cursor) (total Tally, err error) {
	defer out.Reset()
	for _, w := range list {
		parent, name, err := out.At(w.to)
		if err == nil && w.isFolder() {
			err = parent.Mkdir(name, 0o700)
		} else if err == nil {
			var ver *version
			ver, err = v.versionOfItem(w.found)
			if err == nil {
				total.Add(Tally{Files: 1, Bytes: ver.stat.Size})
				err = v.writeVersion(ver, parent, name)
			}
		}
		if err != nil {
			return total, err
		}
	}
	for _, w := range slices.Backward(list) {
		if parent, name, failure := out.At(w.to); failure == nil && w.isFolder() {
			err = errors.Join(err, parent.SetAttrs(name, w.earliest()))
		}
	}
	return total, err
}
