//go:build !likemac

package fusefs

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// mountInfo becomes ready for POLLPRI when the system's mounts change, which inotify does not report.
const mountInfo = "/proc/self/mountinfo"

// followMounts has the names looked at on which something has been mounted or unmounted since the last call.
func (w *watcher) followMounts() {
	f := w.fs
	entries, err := mountinfo.GetMounts(nil)
	if err != nil {
		return
	}
	source := subpath.OfDescriptor(uintptr(f.dirs.root)) // it may have been renamed
	mounts := mountTable{}
	for _, entry := range entries {
		mounts[entry.Mountpoint] += strconv.Itoa(entry.ID) + " "
	}
	nested := mounts.below(source)
	f.mounts.Store(&mounts)
	f.dirs.brief.Store(len(nested) > 0)

	w.reading.Lock()
	defer w.reading.Unlock()
	for _, path := range nested.changedSince(w.nested) {
		if l := f.nearestKnown(path); l.parent != nil {
			w.backlog.queue(l, touched|foreign)
		}
	}
	w.nested = nested
}

// below returns the mounts inside folder, by their paths from it.
func (m mountTable) below(folder string) mountTable {
	inside := mountTable{}
	for point, ids := range m {
		if path, ok := strings.CutPrefix(point, folder+"/"); ok {
			inside[path] = ids
		}
	}
	return inside
}

// changedSince returns the points where something has been mounted or unmounted.
func (m mountTable) changedSince(before mountTable) []string {
	all := maps.Clone(m)
	maps.Copy(all, before)
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), func(point string) bool { return before[point] == m[point] })
}
