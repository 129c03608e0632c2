package control

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADaemonIsFoundUnderItsFoldersNewPath(t *testing.T) {
	top := t.TempDir()
	t.Setenv("HOME", top)
	old, moved := filepath.Join(top, "old"), filepath.Join(top, "moved")
	if err := os.Mkdir(old, 0o755); err != nil {
		t.Fatal(err)
	}
	mux := &Mux{}
	const ping Request[None, None] = "ping"
	ping.Handle(mux, func(context.Context, Peer, None) (None, error) { return None{}, nil })
	server, err := Listen(Mount{Source: old, Point: old, Store: top}, mux, log.Default())
	if err == nil {
		err = server.Register()
	}
	if err != nil {
		t.Fatal(err)
	}
	stale := server.Mount()
	defer os.RemoveAll(filepath.Dir(stale.Socket)) //nolint:errcheck // tidying up
	defer server.Close()                           //nolint:errcheck // tidying up
	if err := os.Rename(old, moved); err != nil {
		t.Fatal(err)
	}

	m, err := readEntry(stale.EntryPath())
	if err != nil || m.Source != moved || m.Point != moved || m.MountedAs != old {
		t.Fatalf("%+v, %v", m, err)
	}
	if _, err := ping.Call(t.Context(), m, None{}); err != nil {
		t.Error(err)
	}
	if _, err := ping.Call(t.Context(), stale, None{}); err == nil || !strings.Contains(err.Error(), "is now "+moved) {
		t.Errorf("a request about the old path: %v", err)
	}
}
