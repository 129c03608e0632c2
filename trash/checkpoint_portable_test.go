package trash

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestCheckpointOnEverySystem(t *testing.T) {
	top := t.TempDir()
	at := func(path string) string { return filepath.Join(top, "work", path) }
	files := map[string]string{"same-time": "old", "dir/README": "b", "moved/c": "c", "read-only": "d"}
	files["dir/deleted"] = strings.Repeat("large enough to be a read-only object ", 2000)
	for path, content := range files {
		sure(0, errors.Join(os.MkdirAll(filepath.Dir(at(path)), 0o755), os.WriteFile(at(path), []byte(content), 0o644)))
	}
	then := time.Unix(1e9, 0)
	sure(0, errors.Join(os.Chtimes(at("same-time"), then, then), os.Chmod(at("read-only"), 0o444)))
	s := sure(Open(at("."), Folders{Data: filepath.Join(top, "data")}))
	defer func() { sure(0, s.Close()) }()
	time.Sleep(50 * time.Millisecond) // so that the files are not read again for being new
	sure(s.Checkpoint(t.Context(), CheckpointOptions{Begin: true}))
	otherCase := sure(s.Checkpoint(t.Context(), CheckpointOptions{Paths: []string{"dir/readme"}}))
	equal(t, "operations for a name in another case", len(otherCase.Operations), 0)

	sure(0, errors.Join(
		os.WriteFile(at("same-time"), []byte("new"), 0o644), os.Chtimes(at("same-time"), then, then),
		os.Remove(at("dir/deleted")), os.Remove(at("read-only")), os.Rename(at("moved"), at("there")), os.WriteFile(at("made"), nil, 0o644)))
	op := sure(s.Checkpoint(t.Context(), CheckpointOptions{})).Operations[0]
	equal(t, "changes", len(sure(s.Changes(op.ID))), 5)
	sure(s.Undo(t.Context(), UndoOptions{Op: op.ID}))
	for path, content := range files {
		equal(t, path, string(sure(os.ReadFile(at(path)))), content)
	}
	equal(t, "names", len(sure(os.ReadDir(at(".")))), 4)
	equal(t, "the time", sure(os.Stat(at("same-time"))).ModTime().Unix(), then.Unix())
	equal(t, "operations after the undo", len(sure(s.Checkpoint(t.Context(), CheckpointOptions{})).Operations), 0)
	sure(0, sure(s.Baseline()).Drop(t.Context()))
	equal(t, "the status", sure(s.Baseline()).Status, BaselineNone)
}
