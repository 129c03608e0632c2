package fusefs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func TestChflagsFailsUnlessItChangesNothing(t *testing.T) {
	f := newFixture(t, "a")
	var in fuse.SetAttrIn
	in.NodeId, in.Valid = f.find("a").NodeId, fuse.FATTR_FLAGS
	f.expect("keep the flags", f.SetAttr(nil, &in, &fuse.AttrOut{}), fuse.OK)
	in.Flags_ = unix.UF_IMMUTABLE
	f.expect("lock the file", f.SetAttr(nil, &in, &fuse.AttrOut{}), fuse.Status(unix.ENOTSUP))
}

func TestIgnoresCaseAgreesWithTheVolume(t *testing.T) {
	f := newFixture(t, "a")
	_, err := os.Lstat(filepath.Join(f.Source, "A"))
	if got := ignoresCase(f.dirs.root); got != (err == nil) {
		t.Errorf("ignoresCase = %v, and the other spelling gives %v", got, err)
	}
}

func TestAFullSyncSucceedsAndReportsABadDescriptor(t *testing.T) {
	f := newFixture(t, "a")
	opened, status := f.openNode(f.find("a").NodeId, os.O_RDWR)
	f.expect("open", status, fuse.OK)
	f.expect("sync", f.Fsync(nil, &fuse.FsyncIn{Fh: opened.Fh}), fuse.OK)
	f.expect("sync nothing", f.status(syncFile(-1, false)), fuse.EBADF)
}
