package baseline

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
	"github.com/guardian-fs/guardian/trash/internal/pool"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// savedAtRandom saves so many rounds of changes, and returns the manifest's bytes and what it should hold.
func savedAtRandom(t testing.TB, rounds, changesEach int) ([]byte, map[string]Entry) {
	p, err := pool.Open(t.TempDir())
	check(t, err)
	defer p.Close()
	random, want := rand.New(rand.NewPCG(1, 0)), map[string]Entry{}
	for range rounds {
		b, err := Lock(t.Context(), p, "test")
		check(t, err)
		var changes []*Change
		for range 1 + random.IntN(changesEach) {
			path := fmt.Sprintf("d%d/f\xff%d", random.IntN(40), random.IntN(300))
			c := &Change{Path: path, Old: want[path]}
			if random.IntN(4) > 0 {
				c.New = Entry{Stat: fsys.Stat{Mode: fsys.ModeRegular, Ino: random.Uint64(), Mtime: -random.Int64()}, Hash: pool.Hash{1}, Recheck: true}
				c.New.Xattrs = []fsys.Xattr{{Name: "user.a", Value: path}}
			}
			changes, want[path] = append(changes, c), c.New
		}
		check(t, b.Save(changes, nil))
		b.Close()
	}
	data, err := os.ReadFile(filepath.Join(p.Path(), baselinesName, "test", manifestName))
	check(t, err)
	return data, want
}

type countingReader struct {
	io.ReaderAt
	bytes int
}

func (c *countingReader) ReadAt(p []byte, offset int64) (int, error) {
	c.bytes += len(p)
	return c.ReaderAt.ReadAt(p, offset)
}

func TestManifestHoldsWhatWasSaved(t *testing.T) {
	data, want := savedAtRandom(t, 20, 1500)
	file := &countingReader{ReaderAt: bytes.NewReader(data)}
	m, err := readManifest(file, int64(len(data)))
	check(t, err)
	_, err = m.lookup(keyOf("d7/absent"))
	check(t, err)
	if file.bytes > 2*maxLog || len(data) < 4*maxLog {
		t.Errorf("one lookup read %d of %d bytes", file.bytes, len(data))
	}
	existing, listed, walked := 0, 0, 0
	for path, entry := range want {
		got, err := m.lookup(keyOf(path))
		if err != nil || !got.equal(&entry) {
			t.Fatalf("%q is %+v, %v; want %+v", path, got, err, entry)
		}
		if entry.Exists() {
			existing++
		}
	}
	for i := range 40 {
		children, err := m.children(fmt.Sprint("d", i))
		check(t, err)
		listed += len(children)
	}
	check(t, m.each(func(key, *Entry) { walked++ }))
	if listed != existing || walked != existing || m.state.Entries != existing {
		t.Errorf("listed %d, walked %d and counted %d of %d", listed, walked, m.state.Entries, existing)
	}
}

func FuzzManifest(f *testing.F) {
	data, _ := savedAtRandom(f, 3, 3)
	f.Add(data)
	f.Add(appendRow(nil, key{"a", "b"}, &Entry{Stat: fsys.Stat{Mode: fsys.ModeSymlink}, Target: "c"}, ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		// Checksums keep a fuzzer out of the frames, so their content is also tried bare.
		_ = newManifest().readIndex(data, 1<<20)
		_ = newManifest().readLog(appendFrame(nil, data))
		if m, err := readManifest(bytes.NewReader(data), int64(len(data))); err == nil {
			_ = m.each(func(k key, _ *Entry) { _, _ = m.children(k.folder) })
		}
		rows, err := newDecoder(data).rows(0)
		for i := 0; i < len(rows) && err == nil; i++ {
			again, err := newDecoder(appendRow(nil, rows[i].key, &rows[i].Entry, "")).rows(1)
			if err != nil || again[0].key != rows[i].key || !again[0].equal(&rows[i].Entry) {
				t.Fatalf("%+v came back as %+v, %v", rows[i], again, err)
			}
		}
	})
}
