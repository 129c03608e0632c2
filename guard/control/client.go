package control

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// ErrUnreachable marks a daemon that has gone or does not answer.
const ErrUnreachable Code = "daemon unreachable"

func (m Mount) exchange(ctx context.Context, request string, in, out any, stream Stream) error {
	dialer := net.Dialer{Timeout: silenceLimit}
	conn, err := dialer.DialContext(ctx, "unix", m.Socket)
	if err != nil {
		return m.unreachable(ctx, err)
	}
	defer conn.Close()
	if _, err := ownPeer(conn); err != nil {
		return m.unreachable(ctx, err)
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	// A daemon that refuses the hello hangs up without reading the argument,
	// so a failed send is reported only when no answer explains it.
	_ = conn.SetWriteDeadline(time.Now().Add(silenceLimit))
	sendErr := send(conn, hello{versionOf(request), request, m.Source}, in)
	if _, broken := errors.AsType[*net.OpError](sendErr); sendErr != nil && !broken {
		return fmt.Errorf("encode the request %q: %w", request, sendErr)
	}
	return m.receive(ctx, conn, out, stream)
}

func send(conn net.Conn, values ...any) error {
	buffer := bufio.NewWriter(conn)
	encoder := gob.NewEncoder(buffer)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return err
		}
	}
	return buffer.Flush()
}

func (m Mount) receive(ctx context.Context, conn net.Conn, out any, stream Stream) error {
	decoder := gob.NewDecoder(conn)
	for {
		var f frame
		_ = conn.SetReadDeadline(time.Now().Add(silenceLimit))
		if err := decoder.Decode(&f); err != nil {
			return m.unreachable(ctx, err)
		}
		if f.Reply {
			if err := decoder.Decode(out); err != nil {
				return m.unreachable(ctx, err)
			}
		}
		switch {
		case f.Failure != nil:
			return f.Failure
		case f.Reply:
			return nil
		case f.Progress:
			stream.Progress(f.Done, f.Total)
		case len(f.Output) > 0:
			if _, err := stream.Output.Write(f.Output); err != nil {
				return err
			}
		}
	}
}

func (m Mount) unreachable(ctx context.Context, err error) error {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded):
		return ErrUnreachable.Errorf("the daemon of %s (process %d) does not answer; if it was stopped, continue it with 'kill -CONT %[2]d'", m.Point, m.PID)
	default:
		return ErrUnreachable.Errorf("lost the daemon of %s (process %d): %v; 'guardian status' shows whether it still runs", m.Point, m.PID, err)
	}
}
