package journal

import (
	"bytes"
	"slices"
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
	case "": // The record has no fields.
	default:
		if i := slices.Index(flagNames[:], key); i >= 0 {
			r.Flags |= 1 << i
			return
		}
		if r.Details == NoDetails {
			r.Details = &Details{}
		}
		p.detail(r.Details, key, value)
	}
}

// detail passes over a key that it does not know.
func (p *parser) detail(d *Details, key, value string) {
	for _, text := range d.texts() {
		if text.key == key {
			*text.value = unescape(value)
		}
	}
	for _, number := range d.numbers() {
		if number.key == key {
			*number.value = int(p.number(value))
		}
	}
	switch key {
	case "other":
		d.Other = p.stat(value)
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
