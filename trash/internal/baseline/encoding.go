package baseline

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/guardian-fs/guardian/trash/internal/fsys"
)

// ErrDamaged is for a manifest that cannot be read back.
var ErrDamaged = errors.New("the baseline's manifest is damaged")

// key places an entry in the manifest, where the names of one folder follow each other.
type key struct{ folder, name string }

func (k key) compare(other key) int {
	if k.folder != other.folder {
		return strings.Compare(k.folder, other.folder)
	}
	return strings.Compare(k.name, other.name)
}

// row is an entry under its key. In the log, one that does not exist deletes the key.
type row struct {
	key
	Entry
}

const (
	flagRecheck = 1 << iota
	flagPinned
	flagAdded
	flagTouched
)

func flagIf(set bool, flag int64) int64 {
	if set {
		return flag
	}
	return 0
}

func appendNumbers(b []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		b = binary.AppendVarint(b, n)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// appendRow leaves out the folder if it is that of the row before.
func appendRow(b []byte, k key, e *Entry, previousFolder string) []byte {
	if k.folder == previousFolder {
		k.folder = ""
	}
	b = binary.AppendVarint(appendText(appendText(b, k.folder), k.name), int64(e.Mode))
	if !e.Exists() {
		return b
	}
	flags := flagIf(e.Recheck, flagRecheck) | flagIf(e.Pinned, flagPinned) | flagIf(e.Added, flagAdded) | flagIf(e.Touched, flagTouched)
	b = appendNumbers(b, int64(e.Ino), int64(e.Nlink), int64(e.UID), int64(e.GID), e.Size, e.Mtime, e.Atime-e.Mtime, e.Ctime-e.Mtime)
	b = appendNumbers(b, int64(e.Rdev), int64(e.Gap), flags, int64(len(e.Xattrs)))
	for _, x := range e.Xattrs {
		b = appendText(appendText(b, x.Name), x.Value)
	}
	if e.HasContent() {
		return append(b, e.Hash[:]...)
	}
	return appendText(b, e.Target)
}

// decoder reads what the append functions wrote. After a failure it gives zeros.
type decoder struct {
	data   []byte
	text   string // a copy of data, which all names share
	at     int
	failed bool
}

func newDecoder(data []byte) *decoder { return &decoder{data: data, text: string(data)} }

func (d *decoder) more() bool { return !d.failed && d.at < len(d.data) }

func (d *decoder) err() error {
	if d.failed {
		return ErrDamaged
	}
	return nil
}

func (d *decoder) number() int64 {
	n, length := binary.Varint(d.data[d.at:])
	if length <= 0 {
		d.failed = true
		return 0
	}
	d.at += length
	return n
}

func (d *decoder) take(length int64) string {
	if length < 0 || length > int64(len(d.data)-d.at) {
		d.failed = true
		return ""
	}
	d.at += int(length)
	return d.text[d.at-int(length) : d.at]
}

func (d *decoder) string() string { return d.take(d.number()) }

// rows reads to the end.
func (d *decoder) rows(expected int) ([]row, error) {
	rows, folder := make([]row, 0, expected), ""
	for d.more() {
		if next := d.string(); next != "" {
			folder = next
		}
		rows = append(rows, row{key: key{folder, d.string()}})
		d.entry(&rows[len(rows)-1].Entry)
	}
	return rows, d.err()
}

func (d *decoder) entry(e *Entry) {
	e.Mode = uint32(d.number())
	if !e.Exists() {
		return
	}
	e.Ino, e.Nlink, e.UID, e.GID = uint64(d.number()), uint32(d.number()), uint32(d.number()), uint32(d.number())
	e.Size, e.Mtime = d.number(), d.number()
	e.Atime, e.Ctime = e.Mtime+d.number(), e.Mtime+d.number()
	e.Rdev, e.Gap = uint64(d.number()), Gap(d.number())
	flags := d.number()
	e.Recheck, e.Pinned, e.Added, e.Touched = flags&flagRecheck != 0, flags&flagPinned != 0, flags&flagAdded != 0, flags&flagTouched != 0
	for count := d.number(); count > 0 && !d.failed; count-- {
		e.Xattrs = append(e.Xattrs, fsys.Xattr{Name: d.string(), Value: d.string()})
	}
	if e.HasContent() {
		copy(e.Hash[:], d.take(int64(len(e.Hash))))
	} else {
		e.Target = d.string()
	}
}

// frameHeader is the size of a frame's length and checksum.
const frameHeader = 8

func appendFrame(b, payload []byte) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(len(payload)))
	return append(binary.LittleEndian.AppendUint32(b, fsys.Checksum(payload)), payload...)
}

// cutFrame takes the first frame off data. No frame is empty, so the zeros that a power cut leaves are none.
func cutFrame(data []byte) (payload, rest []byte, ok bool) {
	if len(data) < frameHeader {
		return nil, data, false
	}
	length, sum := int64(binary.LittleEndian.Uint32(data)), binary.LittleEndian.Uint32(data[4:])
	if length == 0 || length > int64(len(data)-frameHeader) {
		return nil, data, false
	}
	payload = data[frameHeader : frameHeader+length]
	if fsys.Checksum(payload) != sum {
		return nil, data, false
	}
	return payload, data[frameHeader+length:], true
}
