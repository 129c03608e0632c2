package trash

import (
	"errors"
	"io/fs"
	"os"
	"sync/atomic"
	"syscall"
)

func wrapPath(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: verb, Path: path, Err: err}
}

// isMissing also holds for a path that leads through a file or a link.
func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func isOutOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func isNotFound(err error) bool { return errors.Is(err, ErrNotFound) }

func ignoreMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}

func ignoreExisting(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

func ignoreNotFound(err error) error {
	if isNotFound(err) {
		return nil
	}
	return err
}

// ignoreFull is for a note that readers can do without.
func ignoreFull(err error) error {
	if isFull(err) {
		return nil
	}
	return err
}

var failStep atomic.Pointer[func(name string) error]

// step marks a point at which tests can fail, stop or kill the process.
func step(name string) error {
	if fail := failStep.Load(); fail != nil {
		return (*fail)(name)
	}
	return nil
}
