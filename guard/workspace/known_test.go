package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
)

// allocatedForKeptValues deletes that many differently named secrets in one operation, and reads their values back.
func allocatedForKeptValues(t *testing.T, count int) uint64 {
	source := t.TempDir()
	store, err := trash.Open(source, trash.Folders{Data: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close() //nolint:errcheck // Only what it reads matters.
	op := store.Begin(trash.Info{})
	var files []string
	for i := range count {
		file := fmt.Sprintf("host%d.pem", i)
		key := fmt.Sprintf("-----BEGIN PRIVATE KEY-----\nMIIEvQ%dIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n-----END PRIVATE KEY-----\n", i)
		err = errors.Join(err, os.WriteFile(filepath.Join(source, file), []byte(key), 0o600))
		_, removeErr := op.RemoveTree(trash.Precious, file)
		files, err = append(files, file), errors.Join(err, removeErr)
	}
	if err := errors.Join(err, op.End()); err != nil {
		t.Fatal(err)
	}
	rules := paths.New(config.Defaults(), paths.Workspace{Source: source, FS: paths.DirFS(source)})
	project := known.Project{Root: source, FS: paths.DirFS(source), Rules: func() *paths.Rules { return rules }}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	values := keptValues(store, project, files, time.Time{})
	runtime.ReadMemStats(&after)

	found := map[string]bool{}
	for _, value := range values {
		found[value.File] = true
	}
	if len(found) != count {
		t.Errorf("it found values in %d of %d files", len(found), count)
	}
	return after.TotalAlloc - before.TotalAlloc
}

func TestReadingKeptSecretsGrowsNoFasterThanTheirNumber(t *testing.T) {
	few, many := allocatedForKeptValues(t, 10), allocatedForKeptValues(t, 50)
	if many > 10*few {
		t.Errorf("five times the secrets took %d times the memory", many/few)
	}
}
