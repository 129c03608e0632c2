//go:build !darwin

package subpath

import "path/filepath"

// Real resolves a path's links. On Windows that also spells it as the volume does.
func Real(path string) (string, error) { return filepath.EvalSymlinks(path) }
