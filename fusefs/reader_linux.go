//go:build !likemac

package fusefs

import (
	"errors"
	"slices"
	"time"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// backlogRun is how many requests, each already waiting and from another
// thread than the last, show that one reader is too few.
const backlogRun = 8

var errNotNeeded = errors.New("another reader is listening")

// reader takes requests from the kernel and answers them, one at a time.
type reader struct {
	*Server
	memory         []byte
	request, reply []byte
	in, out        [1][]byte
	backlog        int
	lastCaller     uint32
	polling        polling
}

func newReader(s *Server) *reader {
	const size = largestWrite + 4096
	// Outside the Go heap, only the pages in use cost memory.
	memory, err := unix.Mmap(-1, 0, 2*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return &reader{Server: s, request: make([]byte, size), reply: make([]byte, size)}
	}
	return &reader{Server: s, memory: memory, request: memory[:size], reply: memory[size:]}
}

func (r *reader) free() { _ = unix.Munmap(r.memory) } // fails only for heap memory

func headerOf(request []byte) *fuse.InHeader { return (*fuse.InHeader)(unsafe.Pointer(&request[0])) }

func (r *reader) run() {
	defer r.free()
	pool := &r.readers
	for {
		size, err := r.next()
		switch {
		case err == nil:
			pool.listening.Add(-1)
			pool.taken.Add(1)
			r.noteCaller(headerOf(r.request).Pid)
			r.answer(r.request[:size])
			pool.listening.Add(1)
		case !errors.Is(err, errNotNeeded):
			if !errors.Is(err, unix.ENODEV) {
				r.fs.Log.Printf("read a request: %v", err)
			}
			pool.end()
			return
		case !pool.park():
			return
		}
	}
}

func (r *reader) noteCaller(caller uint32) {
	if caller == 0 {
		return // nobody waits for it
	}
	if caller != r.lastCaller {
		r.lastCaller = caller
		r.backlog++
		if r.backlog >= backlogRun {
			r.backlog = 0
			r.readers.addForBacklog()
		}
	}
}

// next returns the size of the request that it has read.
func (r *reader) next() (int, error) {
	var idleSince time.Duration
	for {
		// The device does not block, so the scheduler need not be told.
		size, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(r.device), uintptr(unsafe.Pointer(&r.request[0])), uintptr(len(r.request)))
		switch errno {
		case 0:
			r.polling.found(headerOf(r.request), idleSince)
			return int(size), nil
		case unix.EINTR, unix.ENOENT:
			continue
		case unix.EAGAIN:
		default:
			return 0, errno
		}
		now := time.Since(started)
		if idleSince == 0 {
			idleSince = now
		}
		r.backlog = 0
		if r.readers.stepBack() {
			return 0, errNotNeeded
		}
		if r.polling.pays(now, idleSince) {
			r.polling.giveWay(now)
		} else {
			r.sleep()
		}
	}
}

func (r *reader) sleep() {
	r.readers.asleep.Store(true)
	device := [1]unix.PollFd{{Fd: int32(r.device), Events: unix.POLLIN}}
	_, _ = unix.Poll(device[:], -1) // the next read reports any failure
	r.readers.wokeUp()
}

func (r *reader) answer(request []byte) {
	var length int
	if r.stopped.Load() {
		length = r.finishReply(request, 0, fuse.Status(unix.ENOTCONN))
	} else if body, status, handled := r.handleFrequent(request); handled {
		length = r.finishReply(request, body, status)
	} else {
		r.in[0], r.out[0] = request, r.reply
		length, _ = r.protocol.HandleRequest(r.in[:], r.out[:])
	}
	if length > 0 && headerOf(request).Opcode == opInterrupt {
		r.replyLater(slices.Clone(r.reply[:length]))
	} else if length > 0 {
		// A reply waits for nothing, and fails only if the request is no longer awaited.
		_, _, _ = unix.RawSyscall(unix.SYS_WRITE, uintptr(r.device), uintptr(unsafe.Pointer(&r.reply[0])), uintptr(length))
	}
}

// replyLater is for an interrupt whose request go-fuse does not know, yet or at all. The kernel
// answers the reply by sending the interrupt again, which would keep a core busy until the request ends.
func (s *Server) replyLater(reply []byte) {
	const pause = 10 * time.Millisecond
	time.AfterFunc(pause, func() { _, _ = unix.Write(s.device, reply) }) // fails if the request has ended
}
