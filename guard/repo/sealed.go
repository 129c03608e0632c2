package repo

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"path"
	"strings"
)

// A sealed file is never written again and comes with its own checksum: a pack and its index end
// with one, and git-lfs names an object by one.

// IsSealed goes by a file's path, with slashes.
func IsSealed(file string) bool { return nameSum(file) != nil }

// nameSum returns the hash in a sealed file's name, or nil.
func nameSum(file string) []byte {
	name, extension, _ := strings.Cut(path.Base(file), ".")
	name, isPack := strings.CutPrefix(name, "pack-")
	isPack = isPack && (extension == "pack" || extension == "idx") && strings.HasSuffix(path.Dir(file), "/objects/pack")
	isLFS := extension == "" && strings.Contains(file, "/lfs/objects/")
	if !isPack && !isLFS || !strings.Contains(file, ".git/") {
		return nil
	}
	sum, err := hex.DecodeString(name)
	if err != nil || len(sum) != sha1.Size && len(sum) != sha256.Size {
		return nil
	}
	return sum
}

// MatchesItsSeal reads all of a sealed file, and reports whether it is as git wrote it.
func MatchesItsSeal(file string, content *io.SectionReader) bool {
	seal, sealed := nameSum(file), content.Size()
	hash := sha1.New()
	if len(seal) == sha256.Size {
		hash = sha256.New()
	}
	if isPack := path.Ext(file) != ""; isPack {
		sealed -= int64(len(seal))
		if _, err := content.ReadAt(seal, sealed); err != nil {
			return false
		}
	}
	_, err := io.CopyN(hash, content, sealed)
	return err == nil && bytes.Equal(hash.Sum(nil), seal)
}
