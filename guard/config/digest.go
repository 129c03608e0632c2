package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
)

// Digest stands for the settings files of the user, of source and of these folders in it.
func Digest(source string, projects []string) string {
	digest := sha256.New()
	add := func(name, file string) {
		if text, err := readFile(file); err == nil {
			fmt.Fprintf(digest, "%q%q", name, text)
		}
	}
	if file, err := UserFile(); err == nil {
		add("", file)
	}
	for _, inside := range append([]string{"."}, projects...) {
		add(inside, filepath.Join(source, inside, WorkspaceFile))
	}
	return hex.EncodeToString(digest.Sum(nil))
}
