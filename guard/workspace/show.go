package workspace

import (
	"context"
	"errors"
	"io"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash"
)

const showRequest control.Request[showArgs, Shown] = "show"

// Shown is what can be said of an item's content.
type Shown struct {
	Secret, Binary bool
	Members        []trash.Item // of a folder
}

// ShowOptions says how much of an item to send.
type ShowOptions struct {
	Binary   bool  // send content that is not text
	MaxBytes int64 // send no content that is longer; 0 is no limit
	Members  int   // of a folder; 0 is all
}

type showArgs struct {
	ID string
	ShowOptions
}

// Show writes the item's content to output, unless it is a secret's.
func (i Item) Show(ctx context.Context, options ShowOptions, output io.Writer) (Shown, error) {
	return showRequest.Stream(ctx, i.In.endpoint(), showArgs{i.ID, options}, control.Stream{Output: output})
}

func (w *Workspace) show(_ context.Context, peer control.Peer, args showArgs) (shown Shown, err error) {
	kept := w.store.Reader()
	item, err := kept.Item(args.ID)
	if err != nil {
		return shown, err
	}
	if item.Stat.IsDir() {
		shown.Members, err = kept.Members(item.ID, args.Members)
		return shown, err
	}
	if !item.Stat.IsRegular() && !item.Stat.IsSymlink() {
		return Shown{Binary: true}, nil
	}
	rules, err := w.rules()
	if err != nil {
		return shown, err
	}
	content, err := kept.Content(item.ID)
	if err != nil {
		return shown, err
	}
	defer func() { _ = content.Close() }()
	shown = Shown{Secret: w.isSecret(rules, item.Path, content), Binary: isBinary(content)}
	fits := args.MaxBytes == 0 || content.Size() <= args.MaxBytes
	if fits && !shown.Secret && (args.Binary || !shown.Binary) {
		err = w.send(peer, io.NewSectionReader(content, 0, content.Size()))
	}
	return shown, err
}

// send gives a person an ordinary file byte for byte, and anyone else without the secret values that were copied into it.
func (w *Workspace) send(peer control.Peer, content io.Reader) error {
	values := w.ownValues()
	if proc.CheckPerson(peer.PID) == nil {
		values = secrets.NewFinder()
	}
	output := known.NewWriter(peer.Output, values)
	_, err := io.CopyBuffer(output, content, make([]byte, 256<<10))
	return errors.Join(err, output.Flush())
}
