package mcp

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/guard/workspace"
)

const (
	// The bytes that a result gives to the start, and again to the end, of a stream.
	stdoutShare = 8 << 10
	stderrShare = 4 << 10
	// margin is kept beyond each share until secrets are masked, so that one that a cut would split is still found.
	margin = 4 << 10
)

// capture keeps the start and the end of a stream of any length.
type capture struct {
	keep       int
	head, tail []byte
	total      int64
}

func newCapture(share int) *capture { return &capture{keep: share + margin} }

func (c *capture) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(len(p), c.keep-len(c.head))
	c.head = append(c.head, p[:n]...)
	c.tail = append(c.tail, p[max(n, len(p)-c.keep):]...)
	if len(c.tail) > 2*c.keep {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-c.keep:])]
	}
	return len(p), nil
}

func (c *capture) whole() bool { return c.total <= int64(2*c.keep) }

// parts returns the texts to mask: all of the stream, or its start and its end,
// each with and without the margin.
func (c *capture) parts() []string {
	if c.whole() {
		return []string{string(c.head) + string(c.tail)}
	}
	head, tail := string(c.head), string(c.tail[len(c.tail)-c.keep:])
	return []string{head, head[:c.keep-margin], tail, tail[margin:]}
}

// join puts the masked parts together. Where a cut splits a secret, the masked
// texts with and without the margin differ, so only what they share is shown.
func (c *capture) join(masked []string) string {
	if c.whole() {
		return readable(masked[0])
	}
	return fmt.Sprintf("%s\n[... about %s left out ...]\n%s", readable(sharedStart(masked[0], masked[1])),
		workspace.Size(c.total-int64(2*(c.keep-margin))), readable(sharedEnd(masked[2], masked[3])))
}

func sharedStart(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return a[:n]
}

func sharedEnd(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	for n > 0 && !utf8.RuneStart(a[len(a)-n]) {
		n--
	}
	return a[len(a)-n:]
}

func readable(text string) string { return display.Lines(strings.ReplaceAll(text, "\r\n", "\n")) }

func (c *call) render(dir string, stdout, stderr *capture) (string, string) {
	first := stdout.parts()
	masked, err := c.mask(dir, append(first, stderr.parts()...)...)
	if err != nil {
		return "", withheld(err)
	}
	return stdout.join(masked[:len(first)]), stderr.join(masked[len(first):])
}

func withheld(err error) string {
	return fmt.Sprintf("[guardian withheld the output, since it could not look for secrets in it: %v]", err)
}

// colours matches a terminal's colour codes, which a highlighted match puts inside a secret.
var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[mK]`) })

// mask hides the secrets of the environment, of the user's logins, of the server's workspace and of the one around dir.
func (c *call) mask(dir string, texts ...string) ([]string, error) {
	if strings.Join(texts, "") == "" {
		return texts, nil
	}
	for i, text := range texts {
		texts[i] = colours().ReplaceAllString(text, "")
	}
	c.say("looking for secrets in the output")
	done := ""
	for _, folder := range [...]string{c.Base(), dir} {
		client, err := c.Around(folder)
		if err != nil {
			return nil, err
		}
		if client.Source != done {
			known.Around(client.Source) // It tells the workspace which values are ordinary words.
			texts, err = client.Mask(c.cancelled, texts...)
			if err != nil {
				return nil, err
			}
			done = client.Source
		}
	}
	values := secrets.Variables()
	if home, err := config.Home(); err == nil {
		settings, _ := config.Load("") // The workspace has reported what is wrong with them.
		values = append(values, paths.LoginValues(c.ctx, settings, paths.Resolve(home))...)
	}
	return secrets.MaskEach(texts, values), nil
}
