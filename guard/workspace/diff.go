package workspace

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
	"github.com/guardian-fs/guardian/trash/subpath"
)

const diffRequest control.Request[diffArgs, control.None] = "diff"

// maxDiffBytes is the largest version whose lines are compared.
const maxDiffBytes = 8 << 20

// Why a FileDiff has no hunks although the content changed.
const (
	HiddenSecret = "secret"
	HiddenBinary = "binary"
	HiddenLarge  = "too large"
)

// FileDiff is an operation's net effect on one path.
type FileDiff struct {
	trash.Change
	Hunks  string // a unified diff without its two header lines
	Hidden string // one of the constants above, or why a version cannot be read
	// Git is set for a .git folder that stands for all changes in it, and says what happened: "committed 1a2b3c4".
	Git string
}

// DiffOptions says what a diff includes.
type DiffOptions struct {
	All      bool // disposable paths too
	Content  bool
	SumUpGit bool
	// ByFile adds the files that went with a folder, as a patch needs them.
	ByFile bool
}

type diffArgs struct {
	Ops, Paths []string
	Since      time.Time
	DiffOptions
}

// Diff calls visit for each path that the operations changed, in each workspace with working files before git's own.
// The diffs are streamed, since a bulk delete's is as large as what it deleted.
func (c Chosen) Diff(ctx context.Context, options DiffOptions, visit func(*Client, FileDiff) error) error {
	for _, found := range c.byWorkspace() {
		if err := found.in.diff(ctx, diffArgs{found.ids, found.paths, c.since, options}, visit); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) diff(ctx context.Context, args diffArgs, visit func(*Client, FileDiff) error) error {
	endpoint := c.endpoint()
	reader, writer := io.Pipe()
	var streaming sync.WaitGroup
	streaming.Go(func() {
		_, err := diffRequest.Stream(ctx, endpoint, args, control.Stream{Output: writer})
		writer.CloseWithError(err)
	})
	defer streaming.Wait()
	defer func() { _ = reader.Close() }()
	for decoder := gob.NewDecoder(reader); ; {
		var diff FileDiff
		err := decoder.Decode(&diff)
		if err == io.EOF { //nolint:errorlint // A failure that wraps io.EOF is not the end.
			return nil
		}
		if err == nil {
			err = visit(c, diff)
		}
		if err != nil {
			return err
		}
	}
}

func (w *Workspace) diff(ctx context.Context, peer control.Peer, args diffArgs) (none control.None, err error) {
	rules, err := w.rules()
	if err != nil {
		return none, err
	}
	changes, err := w.store.ChangesSince(args.Since, args.Ops...)
	if err != nil {
		return none, err
	}
	output := bufio.NewWriterSize(peer.Output, 64<<10)
	encoder, values := gob.NewEncoder(output), w.ownValues()
	if args.ByFile {
		changes = withFiles(w.store, changes)
	}
	var working, inGit []trash.Change
	for _, change := range changes {
		switch {
		case !args.includes(change):
		case subpath.InGit(change.Path) && !args.namesGit():
			inGit = append(inGit, change)
		default:
			working = append(working, change)
		}
	}
	if !args.SumUpGit {
		working, inGit = append(working, inGit...), nil
	}
	for _, change := range working {
		diff := FileDiff{Change: change}
		if args.Content && hasContent(change) {
			diff.Hunks, diff.Hidden = w.compare(rules, change)
			diff.Hunks = values.Mask(diff.Hunks) // A program may have copied a secret into an ordinary file.
		}
		if err := errors.Join(ctx.Err(), encoder.Encode(diff)); err != nil {
			return none, err
		}
	}
	for _, summary := range w.sumUpGit(inGit) {
		if err := encoder.Encode(summary); err != nil {
			return none, err
		}
	}
	return none, output.Flush()
}

func withFiles(store *trash.Store, changes []trash.Change) []trash.Change {
	listed := map[string]bool{}
	for _, change := range changes {
		listed[change.Path] = true
	}
	// An inner folder comes first, since it may have had a rename of its own.
	for _, change := range slices.Backward(slices.Clone(changes)) {
		if change.Class == trash.Disposable {
			continue
		}
		for _, file := range store.FilesOf(change) {
			if !listed[file.Path] {
				changes, listed[file.Path] = append(changes, file), true
			}
		}
	}
	return changes
}

func (args diffArgs) includes(change trash.Change) bool {
	isAskedFor := slices.ContainsFunc(args.Paths, func(path string) bool {
		return subpath.Within(change.Path, path) || change.From != "" && subpath.Within(change.From, path)
	})
	return (args.Paths == nil || isAskedFor) && (args.All || change.Class == trash.Precious)
}

func (args diffArgs) namesGit() bool {
	return slices.ContainsFunc(args.Paths, subpath.InGit)
}

// ProjectPath returns the function that names a workspace's path from the top of the project, if it lies there.
func (s *Selection) ProjectPath(ctx context.Context) func(c *Client, path string) (string, bool) {
	root := s.projectRoot(ctx)
	return func(c *Client, path string) (string, bool) {
		if root == "" {
			return "", false
		}
		return subpath.InRoot(filepath.Join(c.Source, filepath.FromSlash(path)), root)
	}
}

// hasContent reports whether a change has lines to compare. What a change left may not be on record yet.
func hasContent(change trash.Change) bool {
	changed := change.Content || change.Kind == trash.ChangeCreated || change.Kind == trash.ChangeDeleted
	return changed && (readable(change.Before) || mayLeaveContent(change))
}

func mayLeaveContent(change trash.Change) bool {
	return change.Kind != trash.ChangeDeleted && (readable(change.After) || !change.After.Exists())
}

func readable(st trash.Stat) bool { return st.IsRegular() || st.IsSymlink() }

func (w *Workspace) compare(rules *paths.Rules, change trash.Change) (hunks, hidden string) {
	var before, after string
	if readable(change.Before) {
		before, hidden = w.readVersion(w.store.Before, rules, change)
	}
	if hidden == "" && mayLeaveContent(change) {
		after, hidden = w.readVersion(w.store.After, rules, change)
	}
	if hidden != "" {
		return "", hidden
	}
	const header = "--- a\n+++ b\n"
	if unified := udiff.Unified("a", "b", before, after); len(unified) > len(header) {
		hunks = unified[len(header):]
	}
	return hunks, ""
}

func (w *Workspace) readVersion(open func(trash.Change) (*trash.Content, error), rules *paths.Rules, change trash.Change) (text, hidden string) {
	content, err := open(change)
	if err != nil {
		return "", err.Error()
	}
	defer func() { _ = content.Close() }()
	switch {
	case w.isSecret(rules, change.Path, content) || change.From != "" && w.isSecret(rules, change.From, content):
		return "", HiddenSecret
	case isBinary(content):
		return "", HiddenBinary
	case content.Size() > maxDiffBytes:
		return "", HiddenLarge
	}
	data := make([]byte, content.Size())
	if _, err := io.ReadFull(content, data); err != nil {
		return "", err.Error()
	}
	return string(data), ""
}
