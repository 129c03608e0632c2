package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/control"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash"
)

const maskRequest control.Request[[]string, masked] = "mask"

// masked has the texts, and the secret files that are links which the workspace could not follow.
type masked struct{ Texts, Links []string }

// censuses has a *paths.Census for each source and its patterns. They outlast a Workspace, which may serve just one call.
var censuses sync.Map

// rules returns the workspace's rules, also when its source has gone.
func (w *Workspace) rules() (*paths.Rules, error) {
	gate, err := w.openGate()
	switch {
	case err == nil:
		return gate.Rules(), nil
	case errors.Is(err, errGone):
		return paths.New(w.settings(), paths.Workspace{Source: w.source}), w.badSettings
	}
	return nil, err
}

// isSecret judges a version of a file by its own content, where content decides.
func (w *Workspace) isSecret(rules *paths.Rules, path string, content io.ReaderAt) bool {
	return rules.SecretVersion(path, content) != nil || w.secretByLink(path)
}

// secretByLink is false once the source has gone, and its links with it.
func (w *Workspace) secretByLink(path string) bool { return w.gate != nil && w.gate.SecretByLink(path) }

// isBinary applies git's test: a NUL among the first 8,000 bytes.
func isBinary(content io.ReaderAt) bool {
	start := make([]byte, 8000)
	n, _ := content.ReadAt(start, 0)
	return bytes.IndexByte(start[:n], 0) >= 0
}

// Mask hides the values of the workspace's secrets in each text. The texts go
// to the daemon, so that the values never leave it.
func (c *Client) Mask(ctx context.Context, texts ...string) ([]string, error) {
	reply, err := maskRequest.Call(ctx, c.endpoint(), texts)
	var values []secrets.Value
	for _, link := range reply.Links {
		content, _ := paths.ReadFile(paths.DirFS(c.Source), link, secrets.MaxFileSize)
		values = append(values, secrets.Values(link, content)...)
	}
	return secrets.MaskEach(reply.Texts, values), err
}

func (w *Workspace) mask(ctx context.Context, _ control.Peer, texts []string) (masked, error) {
	rules, err := w.rules()
	if w.badSettings != nil { // Commands that only read still run, and the valid settings mask their output.
		rules, err = blast.New(w.settings(), w.source, paths.DirFS(w.source)).Rules(), nil
	}
	if err != nil {
		return masked{}, err
	}
	census, _ := censuses.LoadOrStore(fmt.Sprint(w.source, w.settings().Secret, w.settings().NotSecret), new(paths.Census))
	files, err := census.(*paths.Census).Files(ctx, rules)
	if err != nil {
		return masked{}, err
	}
	values, links, _ := rules.ValuesIn(files) // What guardian may not read, the user's commands cannot print.
	texts = secrets.MaskEach(texts, w.project().WithoutOrdinary(values))
	if store, err := w.openStore(trash.Find); err == nil {
		w.learnSecrets(store)
	}
	earlier := w.ownValues()
	for i, text := range texts {
		texts[i] = earlier.Mask(text)
	}
	return masked{texts, links}, nil
}
