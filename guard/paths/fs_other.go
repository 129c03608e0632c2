//go:build !linux || likemac

package paths

import (
	"io/fs"
	"os"
)

// OpenFS is NewFS for a view that is asked often. Call release when it is no longer needed.
func OpenFS(root *os.Root) (fsys fs.FS, release func()) { return NewFS(root), func() {} }
