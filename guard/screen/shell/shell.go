// Package shell is the form that all shells have in common. An interpreter
// works through a command line without running it and hands each program
// call, with its arguments resolved as far as they can be, to a Host.
package shell

import "strings"

// Dialect is a shell language.
type Dialect string

// The dialects. Bash stands for sh and zsh too.
const (
	Bash       Dialect = "bash"
	PowerShell Dialect = "powershell"
	Cmd        Dialect = "cmd"
)

// Host judges what an interpreter finds. Strings are values, and those
// returned are what would be printed or read.
type Host interface {
	// Run is one run of a program, which the first of args names.
	Run(s *Scope, args []string, stdin string) string
	// Interpret runs code in s itself, as eval does.
	Interpret(s *Scope, d Dialect, code string) string
	// Source runs a script file in s itself.
	Source(s *Scope, d Dialect, path string) string
	Read(s *Scope, path string) string
	Write(s *Scope, path, content string, appends bool)
	Chdir(s *Scope, path string)
	// Absolute returns path as seen from the scope's folder.
	Absolute(s *Scope, path string) string
	ForkBomb(s *Scope)
	Budget() *Budget
}

// Limits on a command.
const (
	MaxLength = 1 << 20
	MaxDepth  = 32
	// MaxRounds bounds how often the body of nested loops is looked at.
	MaxRounds = 4096
	// MaxParts bounds the commands and arguments that a parser builds, and so its memory.
	MaxParts = 1 << 17
)

// Budget bounds the work spent on one command.
type Budget struct {
	Left    int // roughly, bytes still to be handled
	TooDeep bool
	depth   int
	rounds  int
}

// Spend takes n from the budget and reports whether work may go on.
func (b *Budget) Spend(n int) bool {
	b.Left -= n
	return b.Left >= 0 && !b.TooDeep
}

// Scan is Spend for one pass over values.
func (b *Budget) Scan(values ...string) bool {
	for _, value := range values {
		b.Left -= 4 + len(value)/4 + 4*strings.Count(value, Separator)
	}
	return b.Spend(0)
}

// Enter goes one level deeper, if that is within the limit. Leave must follow
// when it returns true.
func (b *Budget) Enter() bool {
	if b.depth > MaxDepth { // the command itself is level 0
		b.TooDeep = true
	}
	if !b.Spend(16) {
		return false
	}
	b.depth++
	return true
}

// Leave undoes Enter.
func (b *Budget) Leave() { b.depth-- }

// Each calls body for every item of a loop. Where nested loops would multiply
// past MaxRounds, it calls body once, with an unknown item.
func (b *Budget) Each(items []string, body func(item string)) {
	outer := b.rounds
	if max(outer, 1)*len(items) > MaxRounds {
		b.Scan(items...)
		items = []string{Derived(items...)}
	}
	b.rounds = max(outer, 1) * len(items)
	for _, item := range items {
		if !b.Spend(16) {
			break
		}
		body(item)
	}
	b.rounds = outer
}
