package workspace

import (
	"path"

	"github.com/guardian-fs/guardian/trash"
)

// ownSwapFile reports whether an operation is an editor's, and file one that vim
// or nano keeps beside a file for as long as that is open. A session spans several
// operations, so an undo that took these back would leave a stale one.
func ownSwapFile(op trash.Operation, file string) bool {
	return isSwapFile(file) && op.Role == trash.RoleEditor
}

func isSwapFile(file string) bool {
	isSwap, _ := path.Match(".?*.sw[a-px]", path.Base(file))
	return isSwap
}
