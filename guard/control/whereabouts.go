package control

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// A daemon serves the folders that it has open, wherever they are moved. So it holds a descriptor of each and lists
// those in its entry, and whoever reads the entry asks the kernel where they lead now. That touches no mount.

// deletedSuffix is what Linux adds to the path of a folder that has been deleted.
const deletedSuffix = " (deleted)"

// heldFolders are a daemon's source, mount point and store, in the order of Mount.folders. It is nil if they are not followed.
type heldFolders []*os.File

func (m *Mount) folders() []*string { return []*string{&m.Source, &m.Point, &m.Store} }

// holdFolders must come before the mount, which covers its point. A run's folders have names of their own inside it.
func holdFolders(m Mount) (held heldFolders) {
	if m.Run != "" {
		return nil
	}
	for _, path := range m.folders() {
		folder, err := os.OpenFile(*path, holdFlags, 0)
		if err != nil {
			held.close()
			return nil
		}
		held = append(held, folder)
	}
	return held
}

func (h heldFolders) close() {
	for _, folder := range h {
		folder.Close()
	}
}

// field returns the entry's field: the descriptor of the entry itself, then those of the folders.
func (h heldFolders) field(entry *os.File) string {
	if h == nil {
		return ""
	}
	return fmt.Sprint(entry.Fd(), h[0].Fd(), h[1].Fd(), h[2].Fd())
}

// follow gives m the paths that its folders have now. Where this process may not see them, the daemon checks each request.
func (m *Mount) follow(field string) {
	descriptors := strings.Fields(field)
	if !m.Live || len(descriptors) != 1+len(m.folders()) {
		return
	}
	// In another pid namespace, the number is some other process's.
	if filepath.Base(pathOfDescriptor(m.PID, descriptors[0])) != filepath.Base(m.EntryPath()) {
		return
	}
	for i, path := range m.folders() {
		*path = cmp.Or(pathOfDescriptor(m.PID, descriptors[1+i]), *path)
	}
}

// pathOfDescriptor returns "" where there is no /proc.
func pathOfDescriptor(pid int, descriptor string) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", pid, descriptor))
	return path
}

// SourceMoved reports whether the source has been renamed or deleted since it was mounted.
func (m Mount) SourceMoved() bool { return m.Source != m.MountedAs }

// SourceDeleted reports whether the daemon serves a folder that no longer exists.
func (m Mount) SourceDeleted() bool {
	return m.SourceMoved() && strings.HasSuffix(m.Source, deletedSuffix)
}

// StoreDeleted reports whether the daemon's store is known to be gone.
func (m Mount) StoreDeleted() bool { return strings.HasSuffix(m.Store, deletedSuffix) }

// checkSource refuses a request about the folder that is now at the source's old path.
func (e *entry) checkSource(asked string) error {
	if e.held == nil || asked == "" {
		return nil
	}
	now := subpath.OfDescriptor(e.held[0].Fd())
	if now == e.firstPath || now == asked {
		return nil
	}
	return fmt.Errorf("the folder that was mounted as %s is now %s, so its daemon does nothing for that path: run 'guardian unmount %s' and mount again",
		asked, now, e.mount.Point)
}
