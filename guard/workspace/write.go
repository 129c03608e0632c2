package workspace

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"

	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash"
)

const writeRequest control.Request[writeArgs, Written] = "write"

type writeArgs struct {
	Path, Content string
	Overwrite     bool
	Info          trash.Info
}

// Written reports a write.
type Written struct {
	Op, Path string
	Previous string // the id of the version that it replaced, if any
}

// Write atomically puts content at the user's path, or where that links to. It
// makes missing folders, and keeps the version that it replaces.
func (s *Selection) Write(ctx context.Context, name, content string, overwrite bool, info trash.Info) (*Client, Written, error) {
	target := filepath.FromSlash(paths.Resolve(s.Resolve(name)))
	if err := s.checkSystem(target); err != nil {
		return nil, Written{}, err
	}
	c, relative, err := s.Holder(target)
	if err != nil {
		return nil, Written{}, err
	}
	written, err := writeRequest.Call(ctx, c.endpoint(), writeArgs{relative, content, overwrite, info})
	return c, written, err
}

func (w *Workspace) write(_ context.Context, peer control.Peer, args writeArgs) (Written, error) {
	written := Written{Path: args.Path}
	st, err := w.checkEdit(args.Path)
	switch {
	case err != nil:
		return written, err
	case st.Exists() && !st.IsRegular():
		return written, fmt.Errorf("%s is a folder or special file, which cannot be overwritten: choose another path", args.Path)
	case st.Exists() && !args.Overwrite:
		return written, ErrOccupied.Errorf("%s already exists", args.Path)
	}
	if err := errors.Join(w.checkWritable(path.Dir(args.Path)), w.checkWritable(args.Path)); err != nil {
		return written, err
	}
	class := trash.Precious
	if w.gate.Blast().Disposable(args.Path, false) {
		class = trash.Disposable
	}
	changed := w.missingFolders(args.Path)
	err = w.edit(peer, args.Info, []string{args.Path}, func(op *trash.Op) (err error) {
		defer w.changed(append(changed, args.Path))
		written.Op = op.ID()
		written.Previous, err = op.WriteFile(class, args.Path, args.Content)
		return err
	})
	return written, err
}

func (w *Workspace) missingFolders(file string) (missing []string) {
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		if st, _ := w.gate.Lstat(folder); st.Exists() {
			break
		}
		missing = append(missing, folder)
	}
	return missing
}
