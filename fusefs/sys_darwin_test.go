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
	_, err := os.Lstat(filepath.Join(f.source, "A"))
	if got := ignoresCase(f.dirs.root); got != (err == nil) {
		t.Errorf("ignoresCase = %v, and the other spelling gives %v", got, err)
	}
}
