//go:build linux && !likemac

package fusefs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func TestTheKernelsOneRetrySucceedsThoughTheFileIsReplacedAgain(t *testing.T) {
	requests := map[string]func(f *fixture, id uint64) fuse.Status{
		"open": func(f *fixture, id uint64) fuse.Status {
			_, status := f.openNode(id, os.O_RDWR|os.O_TRUNC)
			return status
		},
		"stat": func(f *fixture, id uint64) fuse.Status {
			return f.GetAttr(nil, &fuse.GetAttrIn{InHeader: header(id)}, &fuse.AttrOut{})
		},
		"access": func(f *fixture, id uint64) fuse.Status {
			return f.Access(nil, &fuse.AccessIn{InHeader: header(id), Mask: fuse.W_OK})
		},
		"chmod": func(f *fixture, id uint64) fuse.Status {
			in := fuse.SetAttrIn{SetAttrInCommon: fuse.SetAttrInCommon{InHeader: header(id), Valid: fuse.FATTR_MODE, Mode: 0o600}}
			return f.SetAttr(nil, &in, &fuse.AttrOut{})
		},
		"list attributes": func(f *fixture, id uint64) fuse.Status {
			_, status := f.ListXAttr(nil, new(header(id)), nil)
			return status
		},
	}
	for name, request := range requests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "f")
			first := f.find("f")
			f.save("f", "second")
			f.expect("the first try", request(f, first.NodeId), fuse.Status(unix.ESTALE))
			second := f.find("f")
			f.save("f", "third")
			f.expect("the second try", request(f, second.NodeId), fuse.OK)
			if second.EntryTimeout() != 0 {
				t.Error("a later call would find the replaced file")
			}
			if got := f.readNode(f.find("f").NodeId); got != "third" {
				t.Errorf("the latest save reads %q", got)
			}
		})
	}
}

func TestAPinnedSecretStaysProtectedAndItsPinEndsWhenForgotten(t *testing.T) {
	f := newFixture(t, ".env")
	f.find(".env")
	f.save(".env", "KEY=2")
	f.find(".env")
	f.save(".env", "KEY=3")
	pinned := f.find(".env").NodeId
	f.save(".env", "KEY=4")
	f.find(".env")
	_, status := f.openNode(pinned, os.O_WRONLY)
	f.expect("open", status, fuse.EACCES)

	n := f.nodes.get(pinned)
	f.Forget(pinned, n.lookups)
	if _, still := f.nodes.borrowPin(n); still {
		t.Error("the replaced file is still held open")
	}
}

func TestAFileThatChangedInTheSourceIsReadPastTheCache(t *testing.T) {
	f := newFixture(t, "edited", "untouched")
	edited, untouched := f.find("edited"), f.find("untouched")
	f.must(os.WriteFile(filepath.Join(f.Source, "edited"), []byte("much longer than before"), 0o644))
	f.find("edited") // the kernel may ignore this reply
	for id, want := range map[uint64]uint32{edited.NodeId: fuse.FOPEN_DIRECT_IO, untouched.NodeId: fuse.FOPEN_KEEP_CACHE} {
		opened, status := f.openNode(id, os.O_RDONLY)
		f.expect("open", status, fuse.OK)
		if got := opened.OpenFlags & (fuse.FOPEN_DIRECT_IO | fuse.FOPEN_KEEP_CACHE); got != want {
			t.Errorf("%s: flags %#x, want %#x", f.nodes.path(f.nodes.get(id)), got, want)
		}
	}
}
