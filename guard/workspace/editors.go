package workspace

import (
	"path"
	"slices"

	"github.com/guardian-fs/guardian/trash"
)

// ownSwapFile reports whether an operation is an editor's, and file one that vim
// or nano keeps beside a file for as long as that is open. A session spans several
// operations, so an undo that took these back would leave a stale one.
func ownSwapFile(op trash.Operation, file string) bool {
	return isSwapFile(file) && op.Role == trash.RoleEditor
}

// onlySwapped reports whether an operation changed nothing but its editor's swap files.
func onlySwapped(op trash.Operation) bool {
	changes := op.Deleted.Files + op.Changed.Files + op.Created.Files + op.Renamed.Files
	return changes > 0 && changes == len(op.Paths) && !slices.ContainsFunc(op.Paths, func(file string) bool { return !ownSwapFile(op, file) })
}

func isSwapFile(file string) bool {
	isSwap, _ := path.Match(".?*.sw[a-px]", path.Base(file))
	return isSwap
}
