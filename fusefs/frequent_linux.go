//go:build !likemac

package fusefs

import (
	"bytes"
	"runtime/debug"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// The most frequent requests that nothing interrupts. go-fuse's ProtocolServer
// allocates for each request, which costs as much as the quickest of them do:
// unpacking or copying a tree takes about 6% longer through it.
const (
	opLookup    = 1
	opForget    = 2
	opGetAttr   = 3
	opSetAttr   = 4
	opLink      = 13
	opOpen      = 14
	opWrite     = 16
	opRelease   = 18
	opGetXAttr  = 22
	opSetLock   = 32
	opAccess    = 34
	opCreate    = 35
	opInterrupt = 36
	opIoctl     = 39
	opCopyRange = 47
)

const replyHeaderSize = int(unsafe.Sizeof(fuse.OutHeader{}))

// requestAs returns the request's fixed part, and what follows it.
func requestAs[In any](request []byte) (*In, []byte) {
	var in *In
	return (*In)(unsafe.Pointer(&request[0])), request[unsafe.Sizeof(*in):]
}

// replyAs clears the room for a reply's body, and returns that and its size.
func replyAs[Out any](reply []byte) (*Out, int) {
	out := (*Out)(unsafe.Pointer(&reply[replyHeaderSize]))
	*out = *new(Out)
	return out, int(unsafe.Sizeof(*out))
}

func nameIn(payload []byte) string { return string(payload[:bytes.IndexByte(payload, 0)]) }

// handleFrequent returns the size of the reply's body, or false for another kind of request.
func (r *reader) handleFrequent(request []byte) (size int, status fuse.Status, handled bool) {
	defer func() {
		if cause := recover(); cause != nil {
			r.fs.Log.Printf("panic in a request: %v\n%s", cause, debug.Stack())
			status, handled = fuse.EIO, true
		}
	}()
	switch f := r.fs; headerOf(request).Opcode {
	case opLookup:
		in, name := requestAs[fuse.InHeader](request)
		out, size := replyAs[fuse.EntryOut](r.reply)
		return size, f.Lookup(nil, in, nameIn(name), out), true
	case opGetAttr:
		in, _ := requestAs[fuse.GetAttrIn](request)
		out, size := replyAs[fuse.AttrOut](r.reply)
		return size, f.GetAttr(nil, in, out), true
	case opSetAttr:
		in, _ := requestAs[fuse.SetAttrIn](request)
		out, size := replyAs[fuse.AttrOut](r.reply)
		return size, f.SetAttr(nil, in, out), true
	case opOpen:
		in, _ := requestAs[fuse.OpenIn](request)
		out, size := replyAs[fuse.OpenOut](r.reply)
		return size, f.Open(nil, in, out), true
	case opCreate:
		in, name := requestAs[fuse.CreateIn](request)
		out, size := replyAs[fuse.CreateOut](r.reply)
		return size, f.Create(nil, in, nameIn(name), out), true
	case opWrite:
		in, data := requestAs[fuse.WriteIn](request)
		out, size := replyAs[fuse.WriteOut](r.reply)
		out.Size, status = f.Write(nil, in, data)
		return size, status, true
	case opRelease:
		in, _ := requestAs[fuse.ReleaseIn](request)
		f.Release(nil, in)
		return 0, fuse.OK, true
	case opSetLock:
		in, _ := requestAs[fuse.LkIn](request)
		return 0, f.SetLk(nil, in), true
	case opForget:
		in, _ := requestAs[fuse.ForgetIn](request)
		f.Forget(in.NodeId, in.Nlookup)
		return 0, fuse.OK, true
	case opLink:
		in, name := requestAs[fuse.LinkIn](request)
		out, size := replyAs[fuse.EntryOut](r.reply)
		return size, f.Link(nil, in, nameIn(name), out), true
	case opAccess:
		in, _ := requestAs[fuse.AccessIn](request)
		return 0, f.Access(nil, in), true
	case opIoctl:
		return 0, fuse.Status(unix.ENOTTY), true
	case opCopyRange:
		in, _ := requestAs[fuse.CopyFileRangeIn](request)
		out, size := replyAs[fuse.WriteOut](r.reply)
		out.Size, status = f.CopyFileRange(nil, in)
		return size, status, true
	case opGetXAttr:
		// The kernel asks this before a file's first write, to see if capabilities must be dropped.
		if in, name := requestAs[fuse.GetXAttrIn](request); in.Size == 0 {
			out, size := replyAs[fuse.GetXAttrOut](r.reply)
			out.Size, status = f.GetXAttr(nil, &in.InHeader, nameIn(name), nil)
			return size, status, true
		}
	}
	return 0, fuse.OK, false
}

// finishReply writes the header before a body of this size, and returns the reply's length.
func (r *reader) finishReply(request []byte, size int, status fuse.Status) int {
	header := headerOf(request)
	if header.Opcode == opForget {
		return 0
	}
	if status != fuse.OK {
		size = 0
	}
	length := replyHeaderSize + size
	*(*fuse.OutHeader)(unsafe.Pointer(&r.reply[0])) = fuse.OutHeader{Length: uint32(length), Status: -int32(status), Unique: header.Unique}
	return length
}
