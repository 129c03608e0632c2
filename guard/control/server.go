package control

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// Server answers requests for one mount and keeps it in the registry.
type Server struct {
	mux      *Mux
	log      *log.Logger
	entry    *entry
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup
	closed   sync.Once
}

// Listen answers requests in the background until Close. Of the mount it needs Source, Point
// and Store. It must come before the mounting, which covers the point and may hide the source.
func Listen(mount Mount, mux *Mux, logger *log.Logger) (*Server, error) {
	mount, err := mount.placed()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("unix", mount.Socket)
	if err != nil {
		return nil, fmt.Errorf("open the control socket: %w", err)
	}
	entry, err := draftEntry(mount)
	if err := errors.Join(err, os.Chmod(mount.Socket, 0o600)); err != nil {
		listener.Close()
		return nil, fmt.Errorf("register the mount: %w", err)
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{mux: mux, log: logger, entry: entry, listener: listener, stop: stop}
	s.running.Go(func() { s.accept(ctx) })
	return s, nil
}

// Register makes the mount known. From then on the hook leaves the keeping of files to it.
func (s *Server) Register() error {
	if err := os.Rename(s.entry.file.Name(), s.Mount().EntryPath()); err != nil {
		return fmt.Errorf("register the mount: %w", err)
	}
	return nil
}

// Mount returns the server's entry in the registry.
func (s *Server) Mount() Mount { return s.entry.mount }

// Renew marks the registry's files as in use. Call it at least daily: systems
// clear old files out of their temporary folder.
func (s *Server) Renew() error {
	now := time.Now()
	return errors.Join(os.Chtimes(s.Mount().EntryPath(), now, now), os.Chtimes(s.Mount().Socket, now, now))
}

// Close leaves the registry, cancels the requests under way and waits until
// they have answered. A handler must not wait for it.
func (s *Server) Close() (err error) {
	s.closed.Do(func() {
		err = s.entry.remove()
		s.listener.Close()
		s.stop()
		s.running.Wait()
		s.entry.held.close() // only now, as each request looks at them
	})
	return err
}

func (s *Server) accept(ctx context.Context) {
	for {
		conn, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // Out of descriptors, which passes.
			s.log.Printf("control socket: %v", err)
			time.Sleep(100 * time.Millisecond)
		default:
			s.running.Go(func() { s.serve(ctx, conn) })
		}
	}
}

func (s *Server) serve(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	// A client that has stopped reading, such as a pager's, must not delay Close.
	defer context.AfterFunc(ctx, func() {
		_ = conn.SetReadDeadline(time.Now())
		time.AfterFunc(heartbeat, func() { conn.Close() })
	})()
	answer := &answer{encoder: gob.NewEncoder(conn)}
	var call boundCall
	pid, err := ownPeer(conn)
	if err == nil {
		call, err = s.read(conn)
	}
	if err != nil {
		answer.finish(nil, err)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	go answer.beat(ctx)
	answer.finish(s.run(ctx, call, Peer{pid, Stream{answer, answer.progress}}))
}

func (s *Server) read(conn net.Conn) (boundCall, error) {
	_ = conn.SetReadDeadline(time.Now().Add(silenceLimit))
	defer func() { _ = conn.SetReadDeadline(time.Time{}) }()
	decoder := gob.NewDecoder(conn)
	var h hello
	if err := decoder.Decode(&h); err != nil {
		return nil, fmt.Errorf("read the request: %w", err)
	}
	route, known := s.mux.routes[h.Request]
	if !known || h.Version != versionOf(h.Request) && h.Request != string(UnmountRequest) {
		return nil, fmt.Errorf("%s was mounted by another version of guardian (protocol %d; this is a %q request of protocol %d): unmount it and mount it again",
			s.Mount().Point, versionOf(h.Request), h.Request, h.Version)
	}
	if err := s.entry.checkSource(h.Source); err != nil && h.Request != string(UnmountRequest) {
		return nil, err
	}
	return route.decode(decoder)
}

// run survives a handler's panic, which would otherwise take the mount down.
func (s *Server) run(ctx context.Context, call boundCall, peer Peer) (reply any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Printf("control request: %v\n%s", cause, debug.Stack())
			err = fmt.Errorf("internal error in the daemon (%v); its log has the details", cause)
		}
	}()
	return call(ctx, peer)
}

// answer is the daemon's side of one connection.
type answer struct {
	mu           sync.Mutex
	encoder      *gob.Encoder
	lastProgress time.Time
}

func (a *answer) send(values ...any) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, value := range values {
		if err := a.encoder.Encode(value); err != nil {
			return err
		}
	}
	return nil
}

func (a *answer) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, maxChunk) {
		if err := a.send(frame{Output: chunk}); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, nil
}

func (a *answer) progress(done, total int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now := time.Now(); done == total || now.Sub(a.lastProgress) >= progressInterval {
		a.lastProgress = now
		_ = a.encoder.Encode(frame{Progress: true, Done: done, Total: total})
	}
}

func (a *answer) beat(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = a.send(frame{})
		}
	}
}

// finish has nobody left to tell when sending fails.
func (a *answer) finish(reply any, err error) {
	if reply == nil {
		_ = a.send(frame{Failure: failureOf(err)})
		return
	}
	_ = a.send(frame{Failure: failureOf(err), Reply: true}, reply)
}
