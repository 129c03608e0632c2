package daemon

import (
	"os"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// emptyVolume has no blocks, and gives one answer for every name.
type emptyVolume struct {
	fuse.RawFileSystem
	answer unix.Errno
}

func (v emptyVolume) StatFs(<-chan struct{}, *fuse.InHeader, *fuse.StatfsOut) fuse.Status {
	return fuse.OK
}

func (v emptyVolume) Lookup(<-chan struct{}, *fuse.InHeader, string, *fuse.EntryOut) fuse.Status {
	return fuse.Status(v.answer)
}

func TestDisconnectedSeesThroughAFakedStatfs(t *testing.T) {
	for answer, isDead := range map[unix.Errno]bool{unix.ENXIO: true, unix.ENOENT: false} {
		point := t.TempDir()
		server, err := fuse.NewServer(emptyVolume{fuse.NewDefaultRawFileSystem(), answer}, point, nil)
		if err != nil && os.Getenv("CI") == "" {
			t.Skip("cannot mount:", err)
		} else if err != nil {
			t.Fatal(err)
		}
		go server.Serve()
		if got := Disconnected(point); got != isDead {
			t.Errorf("where every name gives %v, Disconnected = %v", answer, got)
		}
		if err := server.Unmount(); err != nil {
			t.Fatal(err)
		}
	}
}
