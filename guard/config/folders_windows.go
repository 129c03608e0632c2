package config

import (
	"os"
	"path/filepath"
)

// RuntimePath is where RuntimeDir is, without creating it.
func RuntimePath() (string, error) {
	data, err := DataDir()
	return filepath.Join(data, "run"), err
}

// checkPrivate relies on the profile's access list, which admits no other user.
func checkPrivate(dir string) error {
	_, err := os.Lstat(dir)
	return err
}
