package workspace

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"

	"github.com/aymanbagabas/go-udiff"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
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
}

// DiffOptions says what a diff includes.
type DiffOptions struct {
	All     bool // disposable paths too
	Content bool
}

type diffArgs struct {
	Op string
	DiffOptions
}

// Diff calls visit for each path that the operation changed. The diffs are
// streamed, since a bulk delete's is as large as what it deleted.
func (op Operation) Diff(ctx context.Context, options DiffOptions, visit func(FileDiff) error) error {
	endpoint := op.In.endpoint()
	reader, writer := io.Pipe()
	var streaming sync.WaitGroup
	streaming.Go(func() {
		_, err := diffRequest.Stream(ctx, endpoint, diffArgs{op.ID, options}, control.Stream{Output: writer})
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
			err = visit(diff)
		}
		if err != nil {
			return err
		}
	}
}

func (w *Workspace) diff(ctx context.Context, peer control.Peer, args diffArgs) (none control.None, err error) {
	store, err := w.history(peer)
	if err != nil {
		return none, err
	}
	rules, err := w.rules()
	if err != nil {
		return none, err
	}
	changes, err := store.Changes(args.Op)
	if err != nil {
		return none, coded(err)
	}
	output := bufio.NewWriterSize(peer.Output, 64<<10)
	encoder, values := gob.NewEncoder(output), w.ownValues()
	for _, change := range changes {
		if change.Class == trash.Disposable && !args.All {
			continue
		}
		diff := FileDiff{Change: change}
		if args.Content && hasContent(change) {
			diff.Hunks, diff.Hidden = w.compare(rules, change)
			diff.Hunks = values.Mask(diff.Hunks) // A program may have copied a secret into an ordinary file.
		}
		if err := errors.Join(ctx.Err(), encoder.Encode(diff)); err != nil {
			return none, err
		}
	}
	return none, output.Flush()
}

func hasContent(change trash.Change) bool {
	changed := change.Content || change.Kind == trash.ChangeCreated || change.Kind == trash.ChangeDeleted
	return changed && (readable(change.Before) || readable(change.After) || change.Kind != trash.ChangeDeleted && !change.After.Exists())
}

func readable(st trash.Stat) bool { return st.IsRegular() || st.IsSymlink() }

func (w *Workspace) compare(rules *paths.Rules, change trash.Change) (hunks, hidden string) {
	var before, after string
	if readable(change.Before) {
		before, hidden = w.readVersion(w.store.Before, rules, change)
	}
	if hidden == "" && change.Kind != trash.ChangeDeleted && (readable(change.After) || !change.After.Exists()) {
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
