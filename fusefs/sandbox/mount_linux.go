package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/guardian-fs/guardian/fusefs/daemon"
)

// isolateMounts keeps what is mounted outside later from appearing inside,
// writable. It also shows whether the system lets this process mount.
func isolateMounts() error {
	return unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Propagation: unix.MS_PRIVATE})
}

func (p *plan) mountAll() error {
	scratch := filepath.Dir(p.Marker)
	// Every layer is taken from the view outside, before any covers another.
	trees, err := p.takeTrees(scratch)
	if err != nil {
		return err
	}
	marker, err := cloneTree(scratch, unix.MOUNT_ATTR_RDONLY)
	if err == nil {
		err = unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	if err != nil {
		return fmt.Errorf("make the system read-only: %w", err)
	}
	for i, each := range p.Layers {
		if err := p.lay(each, trees[i]); err != nil && !each.lacking(err) {
			return fmt.Errorf("mount %s in the run: %w", each.Path, err)
		}
	}
	return attach(marker, scratch)
}

func (l layer) lacking(err error) bool {
	return l.Optional && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) || errors.Is(err, unix.ENOTCONN))
}

// takeTrees returns a descriptor for each layer: a detached mount, or the FUSE
// device, or -1. It puts a small filesystem on scratch for what it has to make.
func (p *plan) takeTrees(scratch string) ([]int, error) {
	empty := filepath.Join(scratch, "empty")
	err := unix.Mount("guardian", scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=700")
	if err == nil {
		err = errors.Join(os.WriteFile(p.Marker, []byte(p.Run), 0o400), os.Mkdir(empty, 0o500))
	}
	if err != nil {
		return nil, fmt.Errorf("mark the run: %w", err)
	}
	trees := make([]int, len(p.Layers))
	for i, each := range p.Layers {
		switch each.Kind {
		case guarded:
			// The kernel mounts only a device that was opened in the same user namespace.
			trees[i], err = unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
		case native:
			trees[i], err = cloneTree(cmp.Or(each.From, each.Path), 0)
		case shallow:
			trees[i], err = cloneTop(each.Path)
		case readOnly:
			trees[i], err = cloneTree(each.Path, unix.MOUNT_ATTR_RDONLY)
		case hidden:
			trees[i], err = cloneTree(empty, unix.MOUNT_ATTR_RDONLY)
		case ownCopy:
			trees[i], err = cloneCopy(each.Path, filepath.Join(scratch, strconv.Itoa(i)))
		}
		if each.lacking(err) {
			trees[i] = -1
		} else if err != nil {
			return nil, fmt.Errorf("take %s into the run: %w", each.Path, err)
		}
	}
	return trees, nil
}

// cloneTree detaches a copy of what is at path, even a symbolic link.
func cloneTree(path string, attributes uint64) (int, error) {
	tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && attributes != 0 {
		err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	}
	return tree, err
}

// cloneTop leaves only the topmost mount writable, if it is so outside.
func cloneTop(path string) (int, error) {
	var outside unix.Statfs_t
	tree, err := cloneTree(path, unix.MOUNT_ATTR_RDONLY)
	if err == nil && unix.Statfs(path, &outside) == nil && outside.Flags&unix.ST_RDONLY == 0 {
		err = unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_clr: unix.MOUNT_ATTR_RDONLY})
	}
	return tree, err
}

func cloneCopy(original, name string) (int, error) {
	content, err := os.ReadFile(original)
	if err == nil {
		err = os.WriteFile(name, content, 0o444)
	}
	if err != nil {
		return -1, err
	}
	return cloneTree(name, unix.MOUNT_ATTR_RDONLY)
}

func attach(tree int, path string) error {
	defer unix.Close(tree)
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func (p *plan) lay(l layer, tree int) error {
	switch {
	case tree < 0:
		return nil
	case l.Kind == guarded:
		return daemon.MountConfined(l.Path, tree, p.Devices[l.Path])
	}
	views := map[string]int{}
	for _, name := range l.Guarded {
		path := filepath.Join(l.Path, name)
		if view, err := cloneTree(path, 0); err == nil {
			views[path] = view
		} else if !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	if err := attach(tree, l.Path); err != nil {
		return err
	}
	for path, view := range views {
		if err := attach(view, path); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return nil
}
