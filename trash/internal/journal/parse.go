package journal

import (
	"bytes"
	"strconv"
	"strings"
	"sync"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// ParseRecord decodes one line, and reports whether it is sound.
func ParseRecord(line []byte, dev uint64) (r Record, ok bool) {
	line = bytes.TrimRight(line, "\x00") // what a power cut leaves of the next write
	end := len(line) - len("\t01234567")
	if end < 0 || line[end] != '\t' {
		return r, false
	}
	if sum, err := strconv.ParseUint(string(line[end+1:]), 16, 32); err != nil || uint32(sum) != fsys.Checksum(line[:end]) {
		return r, false
	}
	p := parser{dev: dev}
	name, rest, _ := strings.Cut(string(line[:end]), "\t")
	seq, rest, _ := strings.Cut(rest, "\t")
	when, rest, _ := strings.Cut(rest, "\t")
	r = Record{Kind: Kind(name), Seq: int(p.number(seq)), Time: p.number(when), Details: NoDetails}
	for field := range strings.SplitSeq(rest, "\t") {
		key, value, _ := strings.Cut(field, "=")
		p.field(&r, key, value)
	}
	r.readFormat1()
	return r, !p.failed && r.Seq >= 0 && r.Stat.Size >= 0
}

type parser struct {
	dev    uint64
	failed bool
}

func (p *parser) field(r *Record, key, value string) {
	switch key {
	case "path":
		r.Path = unescape(value)
	case "to":
		r.To = unescape(value)
	case "by":
		r.Author = unescape(value)
	case "stat":
		r.Stat = p.stat(value)
	case "until":
		r.Until = p.number(value)
	case "ahead":
		r.Ahead = p.number(value)
	case "sum":
		r.Sum = fsys.Sum(p.number(value))
	case "kept":
		r.Kept = parseKeeping(value)
	case "name", "text", "dir", "agent", "role", "call", "session", "prompt", "prompt-text", "run", "from", "twin", "other", "files", "files-gone", "following", "from-command", "first", "last", "sid", "reason", "bytes", "xattr", "pid":
		if r.Details == NoDetails {
			r.Details = &Details{}
		}
		p.detail(r.Details, key, value)
	default:
		for i, name := range flagNames {
			if name == key {
				r.Flags |= 1 << i
			}
		}
	}
}

func (p *parser) detail(d *Details, key, value string) {
	switch key {
	case "name":
		d.Name = unescape(value)
	case "text":
		d.Text = unescape(value)
	case "dir":
		d.Dir = unescape(value)
	case "agent":
		d.Agent = unescape(value)
	case "call":
		d.Call = unescape(value)
	case "session":
		d.Session = unescape(value)
	case "prompt":
		d.Prompt = unescape(value)
	case "prompt-text":
		d.PromptText = unescape(value)
	case "run":
		d.Run = unescape(value)
	case "from":
		d.From = unescape(value)
	case "role":
		d.Role = Role(unescape(value))
	case "twin":
		d.Twin = unescape(value)
	case "other":
		d.Other = p.stat(value)
	case "files":
		d.Files = int(p.number(value))
	case "files-gone":
		d.FilesGone = int(p.number(value))
	case "following":
		d.Following = int(p.number(value))
	case "first":
		d.Part.First = int(p.number(value))
	case "last":
		d.Part.Last = int(p.number(value))
	case "from-command":
		d.FromCommand = int(p.number(value))
	case "sid":
		d.SID = int(p.number(value))
	case "reason":
		d.Reason = unescape(value)
	case "bytes":
		d.Bytes = p.number(value)
	case "pid":
		d.PIDs = append(d.PIDs, int(p.number(value)))
	case "xattr":
		name, content, _ := strings.Cut(unescape(value), "\x00")
		d.Xattrs = append(d.Xattrs, fsys.Xattr{Name: name, Value: content})
	}
}

func (p *parser) number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	p.failed = p.failed || err != nil
	return n
}

func (p *parser) stat(text string) fsys.Stat {
	field, text, _ := strings.Cut(text, ",")
	mode, err := strconv.ParseUint(field, 8, 32)
	p.failed = p.failed || err != nil || mode == 0
	var n [10]int64
	for i := range n {
		field, text, _ = strings.Cut(text, ",")
		n[i] = p.number(field)
	}
	if n[9] == 0 {
		n[9] = int64(p.dev)
	}
	return fsys.Stat{
		Mode: uint32(mode), Ino: uint64(n[0]), Nlink: uint32(n[1]), UID: uint32(n[2]), GID: uint32(n[3]),
		Size: n[4], Atime: n[5], Mtime: n[6], Ctime: n[7], Rdev: uint64(n[8]), Dev: uint64(n[9]),
	}
}

var unescaper = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\\`, `\`) })

func unescape(text string) string {
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	return unescaper().Replace(text)
}
