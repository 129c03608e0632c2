package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Home returns the user's home folder.
func Home() (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set it to your home folder", err)
	}
	return filepath.Abs(home)
}

// ExpandHome replaces a leading ~ with the home folder.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		if home, err := Home(); err == nil {
			return home + rest
		}
	}
	return path
}

// Dir returns the folder of the user's settings. It may not exist.
func Dir() (string, error) {
	if runtime.GOOS == "windows" {
		return ownFolder("APPDATA", "AppData/Roaming")
	}
	return ownFolder("XDG_CONFIG_HOME", ".config")
}

// UserFile returns the path of the user's config.toml.
func UserFile() (string, error) {
	dir, err := Dir()
	return filepath.Join(dir, "config.toml"), err
}

// DataDir returns the folder of stores and other lasting state. It may not exist.
func DataDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return ownFolder("LOCALAPPDATA", "AppData/Local")
	case "darwin":
		return ownFolder("XDG_DATA_HOME", "Library/Application Support")
	}
	return ownFolder("XDG_DATA_HOME", ".local/share")
}

func ownFolder(variable, belowHome string) (string, error) {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "guardian"), nil
	}
	home, err := Home()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, belowHome, "guardian"), nil
}

// RuntimeDir returns the folder of sockets, registrations and requests, for a
// caller that is about to write there. It creates the folder, and fails unless it is the user's alone.
func RuntimeDir() (string, error) {
	dir, err := FindRuntimeDir()
	if !errors.Is(err, fs.ErrNotExist) {
		return dir, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return dir, fmt.Errorf("cannot make guardian's runtime folder: %w", err)
	}
	return dir, checkPrivate(dir)
}

// FindRuntimeDir is RuntimeDir for a reader, which must leave no folder behind.
// If there is none, it returns the path with fs.ErrNotExist.
func FindRuntimeDir() (string, error) {
	dir, err := RuntimePath()
	if err != nil {
		return "", err
	}
	return dir, checkPrivate(dir)
}
