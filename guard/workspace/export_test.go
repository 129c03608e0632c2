package workspace

import (
	"testing"

	"github.com/guardian-fs/guardian/trash"
)

// LimitBaselineFiles lowers the limit for one test.
func LimitBaselineFiles(t *testing.T, limit int) {
	usual := maxBaselineFiles
	maxBaselineFiles = limit
	t.Cleanup(func() { maxBaselineFiles = usual })
}

// CheckpointOptions returns those that a checkpoint has before it waits for its turn.
func (w *Workspace) CheckpointOptions() trash.CheckpointOptions { return w.checkpointOptions(w.owners) }
