//go:build !linux

package baseline

import (
	"context"
	"errors"
	"time"
)

// AskWatcher returns the whole tree: only Linux has a watcher.
func (b *Baseline) AskWatcher(string) (scope *Scope, unwatched bool) {
	return &Scope{whole: true}, false
}

// LacksWatcher reports that none could run.
func (b *Baseline) LacksWatcher(string) bool { return false }

// Watch is for Linux only.
func Watch(context.Context, string, string, string, time.Duration) error {
	return errors.ErrUnsupported
}
