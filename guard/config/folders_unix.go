//go:build unix

package config

import (
	"fmt"
	"hash/fnv"
	"os"
	"syscall"
)

// RuntimePath is where RuntimeDir is, without creating or checking it.
//
// It depends on the user and HOME alone, because agents strip XDG_RUNTIME_DIR
// and TMPDIR from their children. It lies outside the home folder, which may
// be mounted, and is short enough for a socket's address.
func RuntimePath() (string, error) {
	home, err := Home()
	if err != nil {
		return "", err
	}
	return RuntimePathOf(home), nil
}

// RuntimePathOf is RuntimePath for a process with this HOME.
func RuntimePathOf(home string) string {
	hash := fnv.New64a()
	hash.Write([]byte(home))
	return fmt.Sprintf("/tmp/guardian-%d-%016x", os.Geteuid(), hash.Sum64())
}

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return fmt.Errorf("%s is not a folder of yours with mode 0700, so others could confirm for you; remove it", dir)
	}
	return nil
}
