// Package control connects guardian's commands, hooks and MCP servers to its
// daemons: a registry of the user's mounts, and typed requests over a Unix
// socket that only that user can reach. Nothing here touches a mount.
//
// A request is one declaration, served with Handle and made with Call:
//
//	const deny control.Request[DenyArgs, DenyReply] = "deny"
//
// Arguments and replies travel as gobs, in which a string is any bytes.
package control

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// Request names one kind of request and fixes its argument and reply types.
type Request[In, Out any] string

// None is the argument or reply of a request that has none.
type None struct{}

// Endpoint is where a request goes: a Mount, whose daemon answers it, or a
// *Mux, which answers it in this process.
type Endpoint interface{ endpoint() }

func (Mount) endpoint() {}
func (*Mux) endpoint()  {}

// Stream carries what a handler sends ahead of its reply. A caller may leave
// either field nil; a handler gets both.
type Stream struct {
	Output   io.Writer
	Progress func(done, total int64)
}

func (s Stream) filled() Stream {
	if s.Output == nil {
		s.Output = io.Discard
	}
	if s.Progress == nil {
		s.Progress = func(int64, int64) {}
	}
	return s
}

// Peer is the process that made a request.
type Peer struct {
	// PID comes from the kernel. It is 0 for a process outside the daemon's pid namespace.
	PID int
	Stream
}

// Handler answers a request. Its context ends when the caller goes away. The caller gets its reply beside its error too.
type Handler[In, Out any] func(ctx context.Context, peer Peer, in In) (Out, error)

// Mux holds the handlers of a daemon. Fill it before it serves; the zero value is empty.
type Mux struct{ routes map[string]route }

type route struct {
	handler any
	decode  func(*gob.Decoder) (boundCall, error)
}

type boundCall func(context.Context, Peer) (any, error)

// Handle makes handler answer the request.
func (r Request[In, Out]) Handle(mux *Mux, handler Handler[In, Out]) {
	if mux.routes == nil {
		mux.routes = map[string]route{}
	}
	mux.routes[string(r)] = route{handler, func(decoder *gob.Decoder) (boundCall, error) {
		var in In
		err := decoder.Decode(&in)
		return func(ctx context.Context, peer Peer) (any, error) {
			out, err := handler(ctx, peer, in)
			return &out, err
		}, err
	}}
}

// Call makes the request and waits for its reply, for as long as ctx allows
// and the daemon shows signs of life.
func (r Request[In, Out]) Call(ctx context.Context, to Endpoint, in In) (Out, error) {
	return r.Stream(ctx, to, in, Stream{})
}

// Stream is Call for a request that sends content or progress.
func (r Request[In, Out]) Stream(ctx context.Context, to Endpoint, in In, stream Stream) (out Out, err error) {
	if mount, remote := to.(Mount); remote {
		err = mount.exchange(ctx, string(r), &in, &out, stream.filled())
		return out, err
	}
	handler, known := to.(*Mux).routes[string(r)].handler.(Handler[In, Out])
	if !known {
		return out, fmt.Errorf("the request %q needs a mounted workspace", string(r))
	}
	return handler(ctx, Peer{os.Getpid(), stream.filled()}, in)
}

// Code is a sentinel error that errors.Is still finds after the error has
// crossed the socket. So it does a syscall.Errno.
type Code string

func (c Code) Error() string { return string(c) }

// Errorf returns an error with this code and a message of its own.
func (c Code) Errorf(format string, args ...any) error {
	return &failure{Message: fmt.Sprintf(format, args...), Code: c}
}

// failure is an error as it travels.
type failure struct {
	Message string
	Code    Code
	Errno   syscall.Errno
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Message: err.Error()}
	errors.As(err, &f.Code)
	errors.As(err, &f.Errno)
	return f
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() (causes []error) {
	if f.Code != "" {
		causes = append(causes, f.Code)
	}
	if f.Errno != 0 {
		causes = append(causes, f.Errno)
	}
	return causes
}
