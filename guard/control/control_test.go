//go:build unix

package control

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	echoRequest  Request[string, string] = "echo"
	failRequest  Request[None, string]   = "fail"
	panicRequest Request[None, None]     = "panic"
	waitRequest  Request[None, None]     = "wait"
	errTest      Code                    = "test"
)

func testMux() *Mux {
	mux := &Mux{}
	echoRequest.Handle(mux, func(_ context.Context, peer Peer, in string) (string, error) {
		peer.Progress(3, 3)
		_, err := io.WriteString(peer.Output, strings.Repeat(in, 100_000))
		return fmt.Sprint(in, peer.PID), err
	})
	failRequest.Handle(mux, func(context.Context, Peer, None) (string, error) {
		return "a part", fmt.Errorf("%w: %w", errTest.Errorf("no \xff"), syscall.ENOENT)
	})
	panicRequest.Handle(mux, func(context.Context, Peer, None) (None, error) { panic("broken") })
	return mux
}

func startServer(t *testing.T, mux *Mux) *Server {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	server, err := Listen(Mount{Source: "/src/caf\xe9\n", Point: "/mnt/" + strings.Repeat("long/", 100)}, mux, log.New(io.Discard, "", 0))
	if err == nil {
		err = server.Register()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Close(), os.RemoveAll(filepath.Dir(server.Mount().Socket)) })
	return server
}

func TestRequestsBehaveAlikeHereAndOverTheSocket(t *testing.T) {
	mux := testMux()
	for _, to := range []Endpoint{mux, startServer(t, mux).Mount()} {
		var output bytes.Buffer
		var done int64
		got, err := echoRequest.Stream(t.Context(), to, "caf\xe9", Stream{&output, func(d, _ int64) { done = d }})
		if want := fmt.Sprint("caf\xe9", os.Getpid()); err != nil || got != want || done != 3 || output.String() != strings.Repeat("caf\xe9", 100_000) {
			t.Errorf("%T: got %q, %v, progress %d, %d bytes", to, got, err, done, output.Len())
		}
		got, err = failRequest.Call(t.Context(), to, None{})
		if got != "a part" {
			t.Errorf("%T: beside the error it got %q", to, got)
		}
		if !errors.Is(err, errTest) || !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "no \xff: ") {
			t.Errorf("%T: the error became %q", to, err)
		}
	}
}

func TestDaemonSurvivesPanicAndGarbage(t *testing.T) {
	mount := startServer(t, testMux()).Mount()
	if _, err := panicRequest.Call(t.Context(), mount, None{}); err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
	conn, err := net.Dial("unix", mount.Socket)
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(conn, "\x03not a gob")
	conn.Close()
	if _, err := echoRequest.Call(t.Context(), mount, "x"); err != nil {
		t.Error(err)
	}
}

func TestOtherVersionIsNamedButMayUnmount(t *testing.T) {
	mux := testMux()
	UnmountRequest.Handle(mux, func(context.Context, Peer, bool) (None, error) { return None{}, nil })
	mount := startServer(t, mux).Mount()
	ask := func(request string, in any) error {
		conn, err := net.Dial("unix", mount.Socket)
		if err != nil {
			return err
		}
		defer conn.Close()
		return errors.Join(send(conn, hello{Version: 99, Request: request}, in), mount.receive(t.Context(), conn, &None{}, Stream{}.filled()))
	}
	if err := ask("echo", "x"); err == nil || !strings.Contains(err.Error(), "protocol 99") {
		t.Errorf("got %v", err)
	}
	if err := ask("unmount", true); err != nil {
		t.Error(err)
	}
}

func TestTimeOutCancelsTheHandler(t *testing.T) {
	mux, cancelled := &Mux{}, make(chan struct{})
	waitRequest.Handle(mux, func(ctx context.Context, _ Peer, _ None) (None, error) {
		<-ctx.Done()
		close(cancelled)
		return None{}, nil
	})
	mount := startServer(t, mux).Mount()
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := waitRequest.Call(ctx, mount, None{}); !errors.Is(err, ErrUnreachable) {
		t.Errorf("got %v", err)
	}
	<-cancelled
}

func TestRegistryFollowsTheDaemon(t *testing.T) {
	server := startServer(t, testMux())
	only := func() Mount {
		t.Helper()
		mounts, err := Mounts()
		if err != nil || len(mounts) != 1 {
			t.Fatalf("got %v, %v", mounts, err)
		}
		return mounts[0]
	}
	if m := only(); !m.Live || m.Source != "/src/caf\xe9\n" || m.PID != os.Getpid() || m.Forget() == nil {
		t.Errorf("a running daemon reads as %+v", m)
	}
	if info, err := os.Stat(only().Socket); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("socket: %v, %v", info, err)
	}
	server.entry.file.Close() // As its death would.
	if m := only(); m.Live || m.Forget() != nil {
		t.Errorf("a dead daemon reads as %+v", m)
	}
	if mounts, _ := Mounts(); len(mounts) != 0 {
		t.Errorf("still listed: %v", mounts)
	}
}

func TestUnmountWaitsForTheDaemonToLeave(t *testing.T) {
	mux, asked := &Mux{}, make(chan bool, 1)
	UnmountRequest.Handle(mux, func(_ context.Context, _ Peer, force bool) (None, error) {
		asked <- force
		return None{}, nil
	})
	server := startServer(t, mux)
	go func() {
		if <-asked {
			_ = server.Close()
		}
	}()
	if err := server.Mount().Unmount(true); err != nil || server.Mount().running() {
		t.Errorf("got %v", err)
	}
}

func TestAround(t *testing.T) {
	mounts := []Mount{{Source: "/a", Point: "/m", PID: 1}, {Source: "/a", Point: "/n", PID: 2, Live: true}, {Source: "/a/b", Point: "/a/b", PID: 3}}
	for path, want := range map[string]int{"/m/x": 1, "/a": 2, "/a/bc": 2, "/a/b/c": 3, "/ab": 0, "/": 0} {
		if got, found := Around(mounts, path); got.PID != want || found != (want != 0) {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}
