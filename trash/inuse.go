package trash

import (
	"errors"
	"fmt"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// ErrInUse marks a change that Windows refused because a program has the file open.
var ErrInUse = errors.New("another program has it open; close it there and try again")

// explainInUse names the open file behind a failure to change path, if there is one.
// For a folder, Windows says only that access is denied.
func (e *editor) explainInUse(path string, err error) error {
	if !fsys.MayBeInUse(err) {
		return err
	}
	if open := e.findOpen(path); open != "" {
		return fmt.Errorf("%s: %w", open, ErrInUse)
	}
	return err
}

func (e *editor) findOpen(path string) string {
	parent, name, err := e.near.At(path)
	if err != nil {
		return ""
	}
	if parent.IsHeldOpen(name) {
		return path
	}
	if st, _ := parent.Lstat(name); !st.IsDir() {
		return ""
	}
	children, _ := parent.Names(name) // What cannot be listed cannot be named.
	for _, child := range children {
		if open := e.findOpen(subpath.Join(path, child)); open != "" {
			return open
		}
	}
	return ""
}
