//go:build unix

package guard

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestClosingLeavesToTheNextMountARollBackThatCannotHaveTheStore(t *testing.T) {
	files := []string{"a", "b", "c", "d"}
	f := newFixture(t, nil, files...)
	held := f.held(f.removeAll(f.as("rm -rf ."), files...))
	lock, err := os.OpenFile(filepath.Join(f.store.Dir(), "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	f.must(err)
	f.must(unix.Flock(int(lock.Fd()), unix.LOCK_EX))
	f.Close()
	f.wantEPERM(held.Wait(nil))
	f.must(lock.Close())

	root, err := os.OpenRoot(f.dir)
	f.must(err)
	t.Cleanup(func() { root.Close() })
	f.Gate = New(Options{Source: f.dir, Root: root, Store: f.store, Settings: f.settings.Load()})
	f.Recover()
	f.wantPresent(files...)
}
