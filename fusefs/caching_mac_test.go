//go:build darwin || likemac

package fusefs

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
)

func TestAnEditOfEqualSizeInTheSourcePurgesThePages(t *testing.T) {
	const purgePages = 1 << 31 // macFUSE's FOPEN_PURGE_UBC
	f := newFixture(t, "a")
	id := f.find("a").NodeId
	f.readNode(id)
	path := filepath.Join(f.Source, "a")
	f.must(os.WriteFile(path, []byte("b"), 0o644))
	f.must(os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	opened, status := f.openNode(id, os.O_RDONLY)
	f.expect("open", status, fuse.OK)
	if opened.OpenFlags&purgePages == 0 {
		t.Errorf("the flags are %#x", opened.OpenFlags)
	}
}
