// Package e2e tests the built binary, one topic to a file.
package e2e

import (
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func mustSucceed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
