package workspace

import "testing"

// LimitBaselineFiles lowers the limit for one test.
func LimitBaselineFiles(t *testing.T, limit int) {
	usual := maxBaselineFiles
	maxBaselineFiles = limit
	t.Cleanup(func() { maxBaselineFiles = usual })
}
