package trash

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// ErrInUse marks a change that Windows refused because a program has the file open.
var ErrInUse = errors.New("another program has it open; close it there and try again")

// explainInUse names the open file behind a failure to change path, if there is one.
// For a folder, Windows says only that access is denied.
func (e *editor) explainInUse(path string, err error) error {
	if !fsys.MayBeInUse(err) {
		return err
	}
	inUse := e.near.Visit(path, func(name string, _ Stat, _ error) error { // What cannot be listed cannot be named.
		if parent, base, err := e.near.At(name); err == nil && parent.IsHeldOpen(base) {
			return fmt.Errorf("%s: %w", name, ErrInUse)
		}
		return nil
	})
	return cmp.Or(inUse, err)
}
