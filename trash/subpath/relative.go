package subpath

import (
	"iter"
	"path"
	"path/filepath"
	"strings"
)

// Split is path.Split for clean relative paths, with "." as the topmost parent.
func Split(name string) (parent, base string) {
	if i := strings.LastIndexByte(name, '/'); i >= 0 {
		return name[:i], name[i+1:]
	}
	return ".", name
}

// Join is the reverse of Split. Either part may be ".".
func Join(parent, name string) string {
	switch {
	case parent == ".":
		return name
	case name == ".":
		return parent
	}
	return parent + "/" + name
}

// Ancestors yields the folders above name, topmost first, without the root.
func Ancestors(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(name) {
			if name[i] == '/' && !yield(name[:i]) {
				return
			}
		}
	}
}

// Nearest looks up a name, and then each folder above it up to ".".
func Nearest[T any](byPath map[string]T, name string) (value T, found bool) {
	value, found = byPath[name]
	for !found && len(byPath) > 0 && name != "." {
		name, _ = Split(name)
		value, found = byPath[name]
	}
	return value, found
}

// Covers reports whether a name or a folder above it is a key of the map.
func Covers[T any](byPath map[string]T, name string) bool {
	_, found := Nearest(byPath, name)
	return found
}

// IsLocal reports whether name is clean and stays inside the folder that it is relative to.
func IsLocal(name string) bool {
	return filepath.IsLocal(name) && path.Clean(name) == name && filepath.ToSlash(name) == name
}

// Relative is Below with "." for the folder itself, as Join takes it.
func Relative(name, folder string) (string, bool) {
	rest, inside := Below(name, folder)
	if inside && rest == "" {
		return ".", true
	}
	return rest, inside
}

// GitFolder returns the topmost .git that a name is or lies in, or "".
func GitFolder(name string) string {
	end := 0
	for part := range strings.SplitSeq(name, "/") {
		if part == ".git" {
			return name[:end+len(part)]
		}
		end += len(part) + 1
	}
	return ""
}

// InGit reports whether a name is a .git file or folder, or lies in one.
func InGit(name string) bool { return GitFolder(name) != "" }
