package guard

import (
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/proc"
)

// A process gets at most maxRefusalNotices, all different, in one refusalSpan.
const (
	maxRefusalNotices = 20
	refusalSpan       = 5 * time.Second
)

// Refusal is the error for a protected or secret path. It is EACCES to errors.Is.
type Refusal struct {
	Path string
	// Guarded is the path that the rule names: Path, another name of it, or one below it.
	Guarded string
	Rule    *paths.Rule
}

func (r *Refusal) Error() string { return r.Guarded + " is " + r.Rule.Reason + ". " + r.Rule.Instead }
func (r *Refusal) Unwrap() error { return syscall.EACCES }

// refuse records a refusal and returns it.
func (g *Gate) refuse(c *Caller, action string, r *Refusal) error {
	reason := fmt.Sprintf("cannot %s %s: it is %s", action, r.Path, r.Rule.Reason)
	if r.Guarded != r.Path {
		reason = fmt.Sprintf("cannot %s %s because of %s, which is %s", action, r.Path, r.Guarded, r.Rule.Reason)
	}
	if !c.refusals.admit(reason) {
		return r
	}
	_ = g.within(c, "", func(op *operation) error {
		n := g.report(op, c.process, notice.Notice{Kind: notice.Refused, Path: r.Guarded, Reason: reason, Instead: r.Rule.Instead})
		if hearsRefusals(c.Program()) {
			tell(c.process, n, false)
		}
		return nil
	})
	return r
}

// hearsRefusals holds for shells and common tools. Other programs may have
// their own use for standard error, or expect the failure.
func hearsRefusals(program proc.Program) bool {
	switch program.Name {
	case "mv", "ln", "touch", "mkdir", "truncate", "chmod", "chown", "chgrp":
		return true
	}
	return program.Is(proc.Printer | proc.Echo | proc.Copier | proc.Deleter | proc.Shell | proc.Inline | proc.Git)
}

// refusalLimit keeps a program that retries, or walks a protected tree, from flooding the log.
type refusalLimit struct {
	mu      sync.Mutex
	since   time.Time
	reasons []string
}

func (l *refusalLimit) admit(reason string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > refusalSpan {
		l.since, l.reasons = time.Now(), nil
	}
	if len(l.reasons) == maxRefusalNotices || slices.Contains(l.reasons, reason) {
		return false
	}
	l.reasons = append(l.reasons, reason)
	return true
}
