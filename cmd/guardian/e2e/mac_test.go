//go:build darwin || likemac

package e2e

import (
	"net"
	"path/filepath"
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
