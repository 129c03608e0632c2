package control

import (
	"slices"

	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Remembered is a mount that was started and has not been unmounted. It outlives a crash and a reboot, which the registry does not.
type Remembered struct {
	Source, Point string
	// Args and Variables start it again as it was.
	Args, Variables []string
}

var remembered = records.Folder[Remembered]{Name: "mounts", Lasting: true}

// Remember calls start and, if that succeeds, notes the mount until Forget, in place of an earlier one of its source.
func (r Remembered) Remember(start func() error) error {
	folder := remembered
	defer folder.Pin()() // A mount over the home folder would refuse the record.
	err := start()
	if err == nil {
		_ = folder.Put(trash.IDFor(r.Source), r) // The mount works without it.
	}
	return err
}

// Forget ends the remembering of source's mount.
func Forget(source string) { remembered.Take(trash.IDFor(source)) }

// Holds reports whether an absolute path lies in the mount point or the source.
func (r Remembered) Holds(path string) bool {
	return subpath.Within(path, r.Point) || subpath.Within(path, r.Source)
}

// Lapsed returns the remembered mounts that are not running. It reads no record while all are.
func Lapsed() (lapsed []Remembered) {
	names := remembered.Names()
	if len(names) == 0 {
		return nil
	}
	mounts, _ := Mounts()
	for _, name := range names {
		if slices.ContainsFunc(mounts, func(m Mount) bool { return m.Live && trash.IDFor(m.MountedAs) == name }) {
			continue
		}
		if r, _, err := remembered.Get(name); err == nil {
			lapsed = append(lapsed, r)
		}
	}
	return lapsed
}
