// Package config reads guardian's settings and knows where its folders are.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// WorkspaceFile is the name of a workspace's own settings file.
const WorkspaceFile = ".guardian.toml"

// ConfirmBy says who may release what guardian stopped.
type ConfirmBy string

// The values of ConfirmBy.
const (
	Person ConfirmBy = "person"
	Anyone ConfirmBy = "anyone"
)

// Settings is the result of all layers of configuration.
type Settings struct {
	MaxFiles    int
	MaxBytes    int64
	HoldTimeout time.Duration
	ConfirmBy   ConfirmBy
	// StandingConfirmBy is ConfirmBy as the files alone set it. It applies where
	// no mount or server runs, since a caller picks its own environment.
	StandingConfirmBy ConfirmBy
	// Notify is a program and its first arguments, to be run when a hold begins.
	Notify               []string
	DesktopNotifications bool
	// RecordPrompts lets the history show how each of the person's messages to an agent begins.
	RecordPrompts bool

	TrashDir         string        // absolute, or "" to let the store choose
	Retention        time.Duration // how long precious content stays; 0 is for ever
	DisposableExpiry time.Duration
	TrashBudget      int64 // bytes for each workspace

	Checkpoints      bool
	CheckpointBudget int64 // bytes for all baselines together

	Protect, Secret, NotSecret, Disposable []Pattern
	// Routine is what agents and shells rewrite and prune as they work. Only `guardian run` sets it.
	Routine []Pattern
	// ProtectedPaths are absolute and literal; each covers all below it.
	ProtectedPaths []Pattern

	SharedTree     bool
	PinnedInstalls bool
	Rules          []Rule
	Exceptions     []Exception

	// Ignored explains each valid setting that has no effect, such as a workspace's that would loosen.
	Ignored []string

	origins map[string]Origin
}

// Origin is where a setting came from. The zero value means the default.
type Origin struct {
	Source string // a file's path or a variable's name
	Line   int    // 0 for a variable
}

func (o Origin) String() string {
	switch {
	case o.Source == "":
		return "built in"
	case o.Line == 0:
		return o.Source
	}
	return fmt.Sprintf("%s:%d", o.Source, o.Line)
}

// Pattern is one entry of a list of paths.
type Pattern struct {
	Text   string
	Origin Origin
}

// Rule makes the screen stop a command.
type Rule struct {
	ID      string
	Command string // a program and words that follow it in this order; * and ? are wildcards
	Verdict string // "confirm" or "block"
	Reason  string
	Instead string
	Origin  Origin
}

// Exception lets through what a rule of the screen would stop. At least one of
// Rule and Command is set, and all that are set must match.
type Exception struct {
	Rule    string // a rule's id; * and ? are wildcards
	Command string // as in Rule
	Origin  Origin
}

// Defaults returns the settings of a user who has set nothing.
func Defaults() *Settings {
	return &Settings{
		MaxFiles:          100,
		MaxBytes:          1_000_000_000,
		HoldTimeout:       30 * time.Second,
		ConfirmBy:         Person,
		StandingConfirmBy: Person,
		DisposableExpiry:  7 * day,
		TrashBudget:       10_000_000_000,
		Checkpoints:       true,
		CheckpointBudget:  20_000_000_000,

		DesktopNotifications: true,
		RecordPrompts:        true,
	}
}

// Load applies the user's file, the GUARDIAN_* variables and the file of the
// workspace at source ("" for none) to the defaults. Beside an error it returns
// every setting that was valid, so that a hook can go on guarding.
func Load(source string) (*Settings, error) { return Files(nil).Load(source) }

// Files gives the way to a file, for a daemon whose own mount may cover its path. A nil Files goes by the path.
type Files func(path string) (fsys fs.FS, name string)

// Load is [Load] by way of f.
func (f Files) Load(source string) (*Settings, error) {
	s := Defaults()
	var problems []error
	if file, err := UserFile(); err == nil {
		problems = s.applyFile(f, file, false)
	}
	s.StandingConfirmBy = s.ConfirmBy
	problems = append(problems, s.applyEnvironment()...)
	if source != "" {
		problems = append(problems, s.applyFile(f, filepath.Join(source, WorkspaceFile), true)...)
	}
	return s, errors.Join(problems...)
}

// CheckVariables returns the errors in the GUARDIAN_* variables alone.
func CheckVariables() error { return errors.Join(Defaults().applyEnvironment()...) }

// Origin says where the value of a single-valued key such as "max_files" came from.
func (s *Settings) Origin(key string) Origin { return s.origins[key] }

func (s *Settings) setOrigin(key string, origin Origin) {
	if s.origins == nil {
		s.origins = map[string]Origin{}
	}
	s.origins[key] = origin
}

const protectedPathsVariable = "GUARDIAN_PROTECTED_PATHS"

var variables = [...]struct{ name, key string }{
	{"GUARDIAN_MAX_FILES", "max_files"},
	{"GUARDIAN_MAX_BYTES", "max_bytes"},
	{"GUARDIAN_CONFIRM_BY", "confirm_by"},
	{"GUARDIAN_TRASH_DIR", "trash_dir"},
}

// IsVariable reports whether an entry of the environment, NAME=VALUE, is a setting.
func IsVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	for _, v := range variables {
		if v.name == name {
			return true
		}
	}
	return name == protectedPathsVariable
}

func (s *Settings) applyEnvironment() (problems []error) {
	for _, v := range variables {
		if text := os.Getenv(v.name); !blank(text) {
			if err := s.apply(entry{key: v.key, value: text, origin: Origin{Source: v.name}}); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", v.name, err))
			}
		}
	}
	if err := s.applyProtectedPaths(protectedPathsVariable); err != nil {
		problems = append(problems, err)
	}
	return problems
}
