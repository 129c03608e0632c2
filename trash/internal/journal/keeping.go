package journal

import (
	"strconv"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// KeptPlace says where in its operation's folder a kept file lies.
type KeptPlace uint8

const (
	Nowhere      KeptPlace = iota
	underPath              // files/<path>
	underPathSeq           // files/<path>.~7~
	InExtra                // extra/7
	InRanges               // ranges/7
)

// encoding says how a kept file gives the old content.
type encoding uint8

const (
	NoFile          encoding = iota
	wholeFile                // it is the old file or tree, or a copy
	Overwritten              // it has the blocks that were written over, and a later state has the rest
	UnknownEncoding          // a newer program wrote it
)

// keeping is how a record's old content is kept.
type keeping struct {
	Place    KeptPlace
	Encoding encoding
}

var (
	KeptNothing  = keeping{Nowhere, NoFile}
	KeptPlain    = keeping{underPath, wholeFile}
	KeptNumbered = keeping{underPathSeq, wholeFile}
	KeptExtra    = keeping{InExtra, wholeFile}
	KeptRanges   = keeping{InRanges, Overwritten}
	KeptUnknown  = keeping{InExtra, UnknownEncoding}
)

// keepings has the journal's name for each way of keeping. A new encoding also needs a case in view.versionOf and view.absorb.
var keepings = [...]struct {
	name string
	keeping
}{{"", KeptNothing}, {"plain", KeptPlain}, {"numbered", KeptNumbered}, {"extra", KeptExtra}, {"ranges", KeptRanges}}

func (k keeping) String() string {
	for _, known := range keepings {
		if known.keeping == k {
			return known.name
		}
	}
	return "unknown"
}

func parseKeeping(name string) keeping {
	for _, known := range keepings {
		if known.name == name {
			return known.keeping
		}
	}
	return KeptUnknown
}

// KeptName is where something is kept.
type KeptName struct {
	Op, Path string
	Seq      int
	Place    KeptPlace
	Class    Class
	Packed   bool
}

// PackedFolder holds the journals and kept files of the operations that no longer have a folder of their own.
const PackedFolder = "packed"

// longestPackedName leaves room for a suffix within the 255 bytes that a name may have.
const longestPackedName = 230

// Parts returns the area of the operation's folder, the parent within that, and the name.
func (k KeptName) Parts() (area, parent, base string) {
	switch k.Place {
	case InExtra:
		return "extra", ".", strconv.Itoa(k.Seq)
	case InRanges:
		return "ranges", ".", strconv.Itoa(k.Seq)
	}
	parent, base = subpath.Split(k.Path)
	if k.Place == underPathSeq {
		base += ".~" + strconv.Itoa(k.Seq) + "~"
	}
	return "files", parent, base
}

// String returns the path relative to the store.
func (k KeptName) String() string {
	if k.Packed {
		return k.packedName()
	}
	area, parent, base := k.Parts()
	return "ops/" + k.Op + "/" + subpath.Join(area, parent) + "/" + base
}

func (k KeptName) packedName() string {
	item := k.Op + "." + strconv.Itoa(k.Seq)
	switch _, base := subpath.Split(k.Path); {
	case k.Place == InRanges:
		return PackedFolder + "/ranges/" + item
	case k.Place == InExtra || len(base) > longestPackedName:
		return PackedFolder + "/extra/" + item
	}
	return PackedFolder + "/files/" + k.Path + ".~" + item + "~"
}

// OwnerOf reads what a name in the store tells of itself: its operation, and the first element of the path that is kept there.
// Either may be "". It spares a walk of the store from reading the journals.
func OwnerOf(name string) (op, top string) {
	first, rest, _ := strings.Cut(name, "/")
	if first == "ops" {
		op, rest, _ = strings.Cut(rest, "/")
	}
	area, path, _ := strings.Cut(rest, "/")
	top, _, isBelow := strings.Cut(path, "/")
	item := path
	if area != "files" {
		top = ""
	} else if i := strings.LastIndex(path, ".~"); i >= 0 && strings.HasSuffix(path, "~") {
		item = path[i+len(".~"):]
		if !isBelow {
			top = path[:i]
		}
	}
	if first == PackedFolder {
		op, _, _ = strings.Cut(item, ".")
	}
	return op, top
}
