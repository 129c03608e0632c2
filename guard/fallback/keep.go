// Package fallback keeps files where no mount would, for the hook and for MCP.
//
// Before a call, [NewPlan] picks the files that the screen expects it to change,
// and [Plan.Keep] copies them. After the call, [Ticket.Settle] records what
// became of them and drops the copies of those that did not change. An operation
// that is never settled keeps all its copies, so in doubt it is not settled.
package fallback

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/screen"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

const (
	// maxFiles is about as many as can be copied before a client gives up on the call.
	maxFiles = 50_000
	// A move or an append loses nothing, and is kept only so that it can be undone.
	// Past these sizes that is not worth the wait.
	losslessBytes = 16 << 20
	losslessFiles = 1000
)

// Plan is what to copy before a call.
type Plan struct {
	// Fingerprint is the same for two plans if they would copy the same files in the same state.
	Fingerprint string

	paths []string
	moves *Moves
}

// NewPlan picks the paths to copy. It fails if they hold too much.
func NewPlan(effects []screen.Effect, maxBytes int64) (Plan, error) {
	paths, moves := worthKeeping(effects)
	fingerprint, fits := survey(paths, maxFiles, maxBytes)
	if !fits {
		return Plan{}, fmt.Errorf("it is more than %s (max_bytes) or %d files", humanize.Bytes(uint64(maxBytes)), maxFiles)
	}
	return Plan{fingerprint, paths, moves}, nil
}

// Keep copies the files, as one operation in each workspace. commandLine is what
// a shell is about to run, or "" for a file tool. Beside an error, the ticket
// names what was kept.
func (p Plan) Keep(info trash.Info, commandLine string) (Ticket, error) {
	kept, err := workspace.Keep(info, p.paths)
	ticket := Ticket{Kept: kept, Moves: p.moves, Lingers: detaches(commandLine)}
	if p.moves != nil {
		p.moves.Info = info
	}
	if commandLine != "" && len(kept) > 0 {
		ticket.Began = proc.Self().ID
	}
	return ticket, err
}

// NotKept makes a call whose files cannot be kept need a person, and tells them why.
func NotKept(verdict screen.Result, cause error) screen.Result {
	if verdict.Verdict == screen.Allow {
		verdict = screen.Result{Verdict: screen.Confirm, Rule: "not-kept", Changes: verdict.Changes}
	}
	verdict.Reason = strings.TrimSpace(verdict.Reason + " No copy could be kept of what this changes: " + display.Text(cause.Error()) + ".")
	return verdict
}

func worthKeeping(effects []screen.Effect) (paths []string, uncopied *Moves) {
	lossless := pathsOf(effects, func(e screen.Effect) bool { return e.Lossless && e.Kind != screen.Creates })
	if _, fits := survey(lossless, losslessFiles, losslessBytes); fits {
		return pathsOf(effects, func(screen.Effect) bool { return true }), nil
	}
	// Creations go unrecorded too, or an undo would remove the new name of what it cannot put back.
	return pathsOf(effects, func(e screen.Effect) bool { return !e.Lossless && e.Kind != screen.Creates }), expectMoves(effects)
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

// survey returns a fingerprint of the trees at the paths, unless they pass a limit.
func survey(paths []string, files int, bytes int64) (fingerprint string, fits bool) {
	hash := sha256.New()
	for _, root := range paths {
		// What cannot be read is left for the copy to report.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				fmt.Fprintln(hash, path, info.Mode(), info.Size(), info.ModTime().UnixNano())
				files--
				if !info.IsDir() {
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
