package journal

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

const (
	IDLength = 8
	// idAlphabet leaves out characters that are easily mistaken. Its digits come last.
	idAlphabet = "abcdefghijkmnpqrstuvwxyz23456789"
	idLetters  = 24
)

// NewID starts with a letter and a digit, so that it reads as neither a number nor a word.
func NewID() string { return spellID(rand.Uint64()) }

// IDFor returns an id like NewID's, which is always the same for one name.
func IDFor(name string) string {
	sum := sha256.Sum256([]byte(name))
	return spellID(binary.BigEndian.Uint64(sum[:]))
}

func spellID(number uint64) string {
	var id [IDLength]byte
	for i := range id {
		characters := idAlphabet
		switch i {
		case 0:
			characters = idAlphabet[:idLetters]
		case 1:
			characters = idAlphabet[idLetters:]
		}
		id[i] = characters[number%uint64(len(characters))]
		number /= uint64(len(characters))
	}
	return string(id[:])
}

func IsOpID(text string) bool {
	return len(text) == IDLength && strings.Trim(text, idAlphabet) == "" && strings.IndexByte(idAlphabet, text[1]) >= idLetters
}

// ID is a parsed id of an operation or item. Seq is 0 for an operation, and Member is "" but for a path in a kept tree.
type ID struct {
	Op     string
	Seq    int
	Member string
}

func ParseID(text string) (id ID, ok bool) {
	head, member, inTree := strings.Cut(text, "/")
	op, number, isItem := strings.Cut(head, ".")
	if !isItem {
		return ID{Op: op}, IsOpID(op) && !inTree
	}
	seq, err := strconv.ParseUint(number, 10, 31)
	return ID{op, int(seq), member}, IsOpID(op) && err == nil && seq > 0 && (!inTree || subpath.IsLocal(member))
}
