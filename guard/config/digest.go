package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
)

// Digest stands for the settings files of the user, of source and of these folders in it. It begins with UserDigest.
func Digest(source string, projects []string) string {
	digest := sha256.New()
	for _, inside := range append([]string{"."}, projects...) {
		if text, err := readFile(filepath.Join(source, inside, WorkspaceFile)); err == nil {
			fmt.Fprintf(digest, "%q%q", inside, text)
		}
	}
	return UserDigest() + hex.EncodeToString(digest.Sum(nil))
}

// UserDigest stands for the user's settings file.
func UserDigest() string {
	var text []byte
	if file, err := UserFile(); err == nil {
		text, _ = readFile(file)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}
