// Package subpath takes paths apart, and tells whether one lies in a folder. It compares names and touches no file.
//
// Both paths are clean, and both are absolute or both relative. They may be slash-separated or in the system's form.
// The folders "" and "." are the root of relative paths, and hold all. Case counts, except in absolute paths on Windows.
package subpath

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is folder or lies below it.
func Within(path, folder string) bool {
	_, inside := Below(path, folder)
	return inside
}

// Below returns path relative to folder, and "" for the folder itself.
func Below(path, folder string) (rest string, inside bool) {
	if path == folder {
		return "", true
	}
	if folder == "" || folder == "." {
		return path, true
	}
	if !hasPrefix(path, folder) {
		return "", false
	}
	rest = path[len(folder):]
	switch {
	case rest == "" || os.IsPathSeparator(folder[len(folder)-1]):
		return rest, true
	case os.IsPathSeparator(rest[0]):
		return rest[1:], true
	}
	return "", false
}

// Outermost sorts a list by path, and returns it without what is repeated or lies in another's folder.
func Outermost[T any](list []T, pathOf func(T) string) (outer []T) {
	asFolder := func(each T) string { return filepath.ToSlash(pathOf(each)) + "/" }
	slices.SortFunc(list, func(a, b T) int { return strings.Compare(asFolder(a), asFolder(b)) })
	for _, each := range list {
		if len(outer) == 0 || !Within(pathOf(each), pathOf(outer[len(outer)-1])) {
			outer = append(outer, each)
		}
	}
	return outer
}

func hasPrefix(path, folder string) bool {
	if filepath.VolumeName(folder) == "" {
		return strings.HasPrefix(path, folder)
	}
	return len(path) >= len(folder) && strings.EqualFold(path[:len(folder)], folder)
}

// InRoot names an absolute path as a workspace at root does: slash-separated, and "." for
// root itself. Neither path need be clean, and the root "" holds nothing.
func InRoot(path, root string) (relative string, inside bool) {
	if root == "" {
		return "", false
	}
	relative, inside = Relative(filepath.Clean(path), filepath.Clean(root))
	return filepath.ToSlash(relative), inside
}
