package hook

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

// A move or an append loses nothing, and is kept only so that it can be undone.
// Past these sizes that is not worth the wait.
const (
	losslessBytes = 16 << 20
	losslessFiles = 1000
)

// keep copies the files that the call would change.
func (c *call) keep(j judgement) error {
	if len(j.Effects) == 0 {
		return nil
	}
	_, err := within(keepLimit, func() (any, error) { return nil, c.snapshot(worthKeeping(j.Effects), j.settings.MaxBytes) })
	if err != nil {
		logFault("could not keep files before "+c.tool, err)
	}
	return err
}

func worthKeeping(effects []screen.Effect) []string {
	lossless := pathsOf(effects, func(e screen.Effect) bool { return e.Lossless && e.Kind != screen.Creates })
	if _, fits := survey(lossless, losslessFiles, losslessBytes); fits {
		return pathsOf(effects, func(screen.Effect) bool { return true })
	}
	// Nor may an undo then remove the new name of what it cannot put back.
	return pathsOf(effects, func(e screen.Effect) bool { return !e.Lossless && e.Kind != screen.Creates })
}

func pathsOf(effects []screen.Effect, wanted func(screen.Effect) bool) []string {
	var paths []string
	for _, effect := range effects {
		if wanted(effect) {
			paths = append(paths, effect.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (c *call) snapshot(paths []string, maxBytes int64) error {
	const maxFiles = 50_000 // more could not be copied in time
	state, fits := survey(paths, maxFiles, maxBytes)
	if !fits {
		return fmt.Errorf("it is more than %s (max_bytes) or %d files", humanize.Bytes(uint64(maxBytes)), maxFiles)
	}
	if c.hasTwin(state) {
		return nil
	}
	info := trash.Info{Command: c.caption(), Dir: c.workDir(), Agent: string(c.client), PID: os.Getppid()}
	kept, err := workspace.Keep(info, paths)
	if len(kept) > 0 {
		t := ticket{Kept: kept, Lingers: c.mayLinger()}
		if err == nil { // A twin must not trust what is incomplete.
			t.State = state
		}
		if err := c.leaveTicket(t); err != nil {
			logFault("could not leave a ticket for "+c.tool, err)
		}
	}
	return err
}

// survey returns a fingerprint of the trees at the paths, unless they pass a limit.
func survey(paths []string, files int, bytes int64) (state string, fits bool) {
	hash := sha256.New()
	for _, root := range paths {
		// What cannot be read is left for the copy to report.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				fmt.Fprintln(hash, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
				if files--; !info.IsDir() {
					bytes -= info.Size()
				}
			}
			if files < 0 || bytes < 0 {
				return filepath.SkipAll
			}
			return nil
		})
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), files >= 0 && bytes >= 0
}
