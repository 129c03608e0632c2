//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// shadowGit takes snapshots of a folder with the git calls that OpenCode makes, in a repository outside it.
type shadowGit struct {
	dir, repository string
	env             []string // nil for this process's own
}

// create makes the repository. If borrowed is not "", it is a folder of objects that need not be stored again.
func (s shadowGit) create(borrowed string) error {
	_, err := s.git("", "init", "-q")
	for _, setting := range []string{"core.autocrlf false", "core.fsmonitor false", "feature.manyFiles true", "index.version 4", "core.untrackedCache true"} {
		_, configErr := s.git("", strings.Fields("config "+setting)...)
		err = errors.Join(err, configErr)
	}
	if err != nil || borrowed == "" {
		return err
	}
	return os.WriteFile(filepath.Join(s.repository, "objects", "info", "alternates"), []byte(borrowed), 0o644)
}

// firstSnapshot adds the tree without naming each file, which is quicker than what OpenCode does.
func (s shadowGit) firstSnapshot() error {
	_, addErr := s.git("", "add", "--all")
	_, err := s.git("", "write-tree")
	return errors.Join(addErr, err)
}

func (s shadowGit) snapshot() error {
	_, excludeErr := s.git("", "rev-parse", "--git-path", "info/exclude")
	var untracked string
	listed := make(chan error)
	go func() {
		var err error
		untracked, err = s.git("", "ls-files", "--others", "--exclude-standard", "-z")
		listed <- err
	}()
	changed, diffErr := s.git("", "diff-files", "--name-only", "-z")
	listErr := <-listed
	var addErr error
	if paths := changed + untracked; paths != "" {
		_, _ = s.git(paths, "check-ignore", "--no-index", "--stdin", "-z") // It fails where none is ignored.
		_, addErr = s.git(paths, "add", "--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
	}
	_, writeErr := s.git("", "write-tree")
	return errors.Join(excludeErr, diffErr, listErr, addErr, writeErr)
}

// git starts no shell, whose own start would be timed too.
func (s shadowGit) git(input string, args ...string) (string, error) {
	command := exec.Command("git", append([]string{"--git-dir", s.repository, "--work-tree", s.dir}, args...)...)
	command.Dir, command.Env, command.Stdin = s.dir, s.env, strings.NewReader(input)
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w", strings.Join(args, " "), err)
	}
	return string(printed), nil
}
