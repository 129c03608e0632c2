//go:build !linux

package fsys

import "errors"

const NoAtime = 0

func (d Dir) HasTrueFolderTimes() bool { return false }

func copyInKernel(_, _ Handle, start, _ int64) int64 { return start }

func (d Dir) SyncFilesystem() bool { return false }

func (d Dir) StartWriteback(string) {}

func (d Dir) FlushAsRenameWould(string) {}

func (d Dir) walkInKernel(string, reach) (Dir, error) { return d, errors.ErrUnsupported }

func (d Dir) Path() string { return "" }

func (h Handle) Allocate(int64) error { return errors.ErrUnsupported }

// UnsyncedMark is none: on macOS only root may make a file sticky, and on Windows a mode has no bit to spare.
const UnsyncedMark = 0

func (h Handle) IsOnlyInMemory(int64) bool { return false }
