//go:build darwin || likemac

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

func TestMacChangesTheFolderThatTheCallerIsIn(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"notes.md": "precious", "sub/a": "1"})
	before := rig.Snapshot(t, m.Source)
	r.Sh("rm notes.md && touch new && mkdir made && cd sub && mv a b").OK()
	r.Guardian("undo").OK()
	before.Equal(t, rig.Snapshot(t, m.Source))
}

func TestMacLearnsTheFolderOfAHeldCommand(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, rig.Numbered("sub/%d.txt", 300), "--max-files", "250", "--hold-timeout", "100ms")
	r.In(m.Point + "/sub").Sh("rm ./*").Fails()
	r.Guardian("status").OK().Says("guarded/sub")
}

func TestMacRefusesAMountInPlace(t *testing.T) {
	t.Parallel()
	rig.NeedFUSE(t)
	r := rig.New(t)
	r.Guardian("mount", r.Dir("work")).Fails("over itself", "~/work-guarded", "checkpoints")
}

func TestMacChangesTheModeOfWhatCannotBeOpened(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"file": "1", "folder/a": "2"})
	socket, err := net.Listen("unix", filepath.Join(m.Source, "socket"))
	mustSucceed(t, err)
	defer socket.Close()
	r.Sh(`set -e; chmod 000 file folder socket; sleep 0.1; ls -ld folder; chmod 750 file folder socket; cat file folder/a; ls -l socket`).
		OK().Says("d---------", "12", "srwxr-x---")
}

func TestMacChecksTheSecondOpenerOfAFile(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"draft": "KEY=hunter2hunter2\n"})
	for _, access := range []int{os.O_RDONLY, os.O_WRONLY, os.O_RDWR} {
		first, err := os.OpenFile(filepath.Join(m.Point, "draft"), access, 0)
		mustSucceed(t, err)
		defer first.Close()
	}
	r.Sh("cat draft").OK().Says("hunter2")
	r.In(m.Source).Sh("mv draft .env").OK()
	for _, script := range []string{"cat .env", "echo lost > .env", "echo lost >> .env", "echo lost 1<> .env"} {
		r.Sh(script).Fails("Permission denied").Omits("hunter2")
	}
	r.Guardian("why").OK().Says("read .env", "write .env")
	r.Sh(`. ./.env; test "$KEY" = hunter2hunter2`).OK()
}

func TestMacHoldBlocksNoPathThroughItsFolder(t *testing.T) {
	s := newHoldScene(t, 130)
	s.Write(s.mount.Source, map[string]string{"src/deep/er/note": "below"})
	command := s.StartSh("rm src/*.txt")
	id := s.awaitHold().ID
	s.Sh("cat src/deep/er/note && echo new > src/deep/new && echo new > src/new && cd src && ls").OK().Says("below", "deep")
	s.Guardian("deny", id).OK().Says("is back")
	command.Wait().Fails()
	s.Sh("cat src/new src/deep/new && rm -r src/new src/deep").OK()
	if s.left() != 130 {
		t.Errorf("%d files are left", s.left())
	}
}

func TestMacAppendsAtTheEndThatTheSourceHasNow(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"log": ""})
	var want strings.Builder
	for round := range 200 {
		if round == 100 { // From here on, an append in the mount gets no OPEN.
			first, err := os.OpenFile(filepath.Join(m.Point, "log"), os.O_WRONLY, 0)
			mustSucceed(t, err)
			defer first.Close()
		}
		for _, side := range []string{m.Source, m.Point} {
			file, err := os.OpenFile(filepath.Join(side, "log"), os.O_WRONLY|os.O_APPEND, 0)
			mustSucceed(t, err)
			_, err = fmt.Fprintln(io.MultiWriter(file, &want), round, side)
			mustSucceed(t, errors.Join(err, file.Close()))
		}
	}
	if got := r.Read(m.Source, "log"); got != want.String() {
		t.Errorf("the log has %d of %d bytes:\n%s", len(got), want.Len(), got)
	}
}

// macFUSE does not say that a write appends, so one through a descriptor that stays open goes to the end that it knew.
func TestMacKeepsWhatAnAppendWritesOver(t *testing.T) {
	t.Parallel()
	r, m := mountWith(t, map[string]string{"log": "start\n"})
	r.Sh(`exec >> log; echo source >> "$1/log"; echo mount`, m.Source).OK()
	r.Guardian("undo").OK()
	if got := r.Read(m.Source, "log"); got != "start\nsource\n" {
		t.Errorf("undo left %q", got)
	}
}
