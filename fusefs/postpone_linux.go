package fusefs

import (
	"time"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// longestPostponement is how long a RELEASE waits for a request that may go before it.
const longestPostponement = 8 * time.Microsecond

// postponedReleases are the RELEASE requests that a reader has yet to answer.
// No process waits for one, and a program that closes a file is about to ask
// for the next. So that request goes first, and the RELEASE is served while the
// program wakes.
type postponedReleases struct {
	requests [2]fuse.ReleaseIn
	count    int
}

// mayOvertake admits only what is quick and does not care whether the files are closed.
func (p *postponedReleases) mayOvertake(request []byte) bool {
	switch header := headerOf(request); header.Opcode {
	case opLookup:
		return true
	case opOpen:
		for i := range p.count {
			if p.requests[i].NodeId == header.NodeId {
				return false
			}
		}
		in, _ := requestAs[fuse.OpenIn](request)
		return !openFlags(in.Flags).writes()
	}
	return false
}

// answerInTurn answers request, if there is one, and what was postponed.
func (r *reader) answerInTurn(request []byte) {
	p := &r.postponed
	if len(request) == 0 {
		r.answerPostponed()
		return
	}
	header := headerOf(request)
	r.noteCaller(header.Pid)
	if header.Opcode == opRelease && p.count < len(p.requests) {
		in, _ := requestAs[fuse.ReleaseIn](request)
		p.requests[p.count] = *in
		p.count++
		return
	}
	if p.count > 0 && !p.mayOvertake(request) {
		r.answerPostponed()
	}
	r.answer(request)
	r.answerPostponed()
}

func (r *reader) answerPostponed() {
	p := &r.postponed
	for i := range p.count {
		r.answer(unsafe.Slice((*byte)(unsafe.Pointer(&p.requests[i])), unsafe.Sizeof(p.requests[i])))
	}
	p.count = 0
}
