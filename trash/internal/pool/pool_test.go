package pool

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPool(t *testing.T) *Pool {
	p := must(Open(filepath.Join(t.TempDir(), "pool")))
	t.Cleanup(p.Close)
	return p
}

func add(t *testing.T, s *Session, content []byte) Hash {
	name := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(name, content, 0o600))
	f := must(os.Open(name))
	defer f.Close()
	h := must(s.Add(fsys.HandleOf(f), int64(len(content)), nil))
	if want := must(HashOf(fsys.HandleOf(f))); h != want {
		t.Fatalf("added as %s, but the file's hash is %s", h, want)
	}
	return h
}

func nothingInUse(func(Hash)) error { return nil }

func TestContentIsHeldOnce(t *testing.T) {
	p := newPool(t)
	for _, size := range []int{0, 10, smallFile, 3 * smallFile} {
		content := bytes.Repeat([]byte("x"), size)
		first, second := must(p.Begin()), must(p.Begin())
		h := add(t, first, content)
		add(t, second, content)
		check(t, errors.Join(first.Commit(), second.Commit()))
		first.Close()
		second.Close()
		if got := must(p.root.ReadFile(h.name())); !bytes.Equal(got, content) {
			t.Errorf("%d bytes came back as %d", size, len(got))
		}
	}
	if objects, left := len(must(p.list())), p.leftovers(); objects != 4 || len(left) > 0 {
		t.Errorf("%d objects and the leftovers %v, want 4 and none", objects, left)
	}
}

func TestSweepSparesWhatIsUsed(t *testing.T) {
	p := newPool(t)
	s := must(p.Begin())
	inBaseline, linked, unused := add(t, s, []byte("a")), add(t, s, []byte("b")), add(t, s, []byte("secret"))
	check(t, s.Commit())
	check(t, s.Link(linked, p.root, "kept"))
	inUse := func(use func(Hash)) error { use(inBaseline); return nil }
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.Sweep(ended, inUse); !errors.Is(err, ErrBusy) || !s.Has(unused, 6) {
		t.Fatalf("a sweep beside a session gave %v", err)
	}
	s.Close()
	check(t, p.Sweep(ended, inUse))
	if !s.Has(inBaseline, 1) || !s.Has(linked, 1) || s.Has(unused, 6) {
		t.Errorf("the pool holds %v", must(p.list()))
	}
}

func TestKilledSessionLeavesNothing(t *testing.T) {
	p := newPool(t)
	killed := must(p.Begin())
	small := add(t, killed, []byte("half done"))
	add(t, killed, make([]byte, smallFile))
	killed.unlock()
	must(p.Begin()).Close()
	counts := p.Has(small, 9)
	check(t, p.Sweep(t.Context(), nothingInUse))
	if counts || len(must(p.list())) > 0 {
		t.Error("what was not committed counts, or stays")
	}
	if left := p.leftovers(); len(left) > 0 {
		t.Errorf("left over: %v", left)
	}
}

func TestSpoiltObjectIsReplaced(t *testing.T) {
	p := newPool(t)
	s := must(p.Begin())
	defer s.Close()
	h := add(t, s, []byte("right"))
	check(t, s.Commit())
	check(t, errors.Join(p.root.Chmod(h.name(), 0o600), p.root.Write(h.name(), 0, []byte("wrong"))))
	add(t, s, []byte("right"))
	check(t, s.Commit())
	if got := string(must(p.root.ReadFile(h.name()))); got != "right" {
		t.Errorf("the object holds %q", got)
	}
}

func TestSharedFilesAreOneInode(t *testing.T) {
	p := newPool(t)
	s := must(p.Begin())
	h := add(t, s, []byte("same"))
	check(t, s.Commit())
	for _, name := range []string{"one", "two"} {
		check(t, p.root.Write(name, os.O_CREATE, []byte("same")))
		check(t, s.Share(h, p.root, name))
	}
	s.Close()
	if st := must(p.root.Lstat("two")); st.Nlink != 3 || !IsObject(st) {
		t.Errorf("the second file is %+v", st)
	}
	check(t, errors.Join(p.root.Unlink("one"), p.root.Unlink("two")))
	check(t, p.Sweep(t.Context(), nothingInUse))
	if left := must(p.list()); len(left) > 0 {
		t.Errorf("the pool holds %v", left)
	}
}
