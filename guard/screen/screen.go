// Package screen judges commands and file-tool calls before they run. It parses
// a command, follows what it would do, and applies the rules to the resolved
// targets. It runs nothing and changes nothing.
//
// The interpreters (posix, powershell, batch, inline) work on the values of
// package shell and hand each program call to a check, their Host. From there:
//
//   - dispatch.go picks a program's judge from judges.go, beside the tables of package
//     rules and the user's own (custom.go).
//   - wrapper.go, terminals.go, script.go, interpreter.go, packages.go, remote.go,
//     find.go and xargs.go follow programs that run others.
//   - files.go, transfer.go, archive.go and git.go turn programs into deletes
//     (delete.go) and writes (change.go), which yield the verdicts and effects.
//   - text.go and search.go work out what programs print, and secret.go and
//     network.go where a secret in that ends up.
//   - general.go, statements.go and rewrite.go judge all other programs, by what
//     package grammar reads in their words.
//   - database.go, vcs.go, accounts.go, process.go and guardian.go judge their own subjects.
//   - readonly.go knows the steps that change nothing.
//   - path.go, glob.go, workspace.go, mounts.go, disposable.go and environment.go
//     tell what is on the machine.
package screen

import (
	"fmt"
	"os"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Shell is the language of a command.
type Shell = shell.Dialect

// The shells. Bash stands for sh and zsh too.
const (
	Bash       = shell.Bash
	PowerShell = shell.PowerShell
	Cmd        = shell.Cmd
)

// ParseShell returns the language of the shell with this name or path.
func ParseShell(name string) (Shell, error) {
	switch program := programs.Base(strings.TrimSpace(name)); {
	case shell.In(program, programs.POSIXShells):
		return Bash, nil
	case shell.In(program, "powershell pwsh"):
		return PowerShell, nil
	case program == "cmd":
		return Cmd, nil
	}
	return "", fmt.Errorf("unknown shell %q: use bash, powershell or cmd", name)
}

// Verdict is the screen's answer.
type Verdict = rules.Verdict

// The verdicts.
const (
	Allow   = rules.Allow
	Confirm = rules.Confirm
	Block   = rules.Block
)

// Request is a command to be judged.
type Request struct {
	Command string
	Shell   Shell    // "" is Bash
	Dir     string   // "" is the screen's own
	Env     []string // nil is this process's
	// CallersShell means that the command is for the shell of the agent that started this process.
	// That shell may still be in a folder that has since been mounted in place.
	CallersShell bool
}

// Result is a verdict. Its texts are safe to show and hold no secret.
type Result struct {
	Verdict Verdict `json:"verdict"`
	Rule    string  `json:"rule"`
	Reason  string  `json:"reason"`
	Instead string  `json:"instead"`
	// Warning is for the agent, beside a call that passes.
	Warning string `json:"-"`
	Changes `json:"-"`
	// Dir is where a command leaves its shell. It suits the next Request, even if a part of it cannot be known.
	Dir string `json:"-"`
}

// Changes is what can be foreseen of a call that is not blocked. Its paths are absolute.
type Changes struct {
	// ReadOnly means that every step is known to change no file.
	ReadOnly bool
	// Folders are where it runs programs that may change files.
	Folders []string
	// Explicit are the files and folders in which it deletes by name or pattern, as with rm.
	Explicit []string
	// Effects are the known changes that nothing else would keep: those on this machine,
	// outside mounts and checkpoints, to what is neither disposable nor temporary.
	Effects []Effect
}

// Add joins the changes of another step of the same call.
func (c Changes) Add(step Changes) Changes {
	return Changes{
		ReadOnly: c.ReadOnly && step.ReadOnly,
		Folders:  append(c.Folders, step.Folders...),
		Explicit: append(c.Explicit, step.Explicit...),
		Effects:  append(c.Effects, step.Effects...),
	}
}

// EffectKind is what happens to a path.
type EffectKind string

// The kinds of effect.
const (
	Deletes    EffectKind = "delete"
	Overwrites EffectKind = "overwrite"
	Creates    EffectKind = "create"
)

// Effect is a change to an absolute path. A folder stands for its whole tree.
type Effect struct {
	Kind EffectKind
	Path string
	// Lossless is set if the command only appends to the path or moves it to a name that is free and lasts.
	Lossless bool
}

// Access is what a file tool does with a path.
type Access int

// The kinds of access.
const (
	Read Access = iota
	Write
	Delete
)

// Screen judges for one workspace. It is safe for concurrent use, and looks at
// the disk and the mounts afresh for each call.
type Screen struct {
	dir, root   string
	settings    *config.Settings
	badSettings error
	values      known.Values // see WithSecrets
	// inCheckpoint is nil unless the caller takes checkpoints.
	inCheckpoint func(path string) bool
}

// New returns the screen for the workspace around dir, which need not exist.
// Beside an error in the settings it returns a screen with those that are valid, which lets only reading pass.
func New(dir string) (*Screen, error) {
	dir = absoluteDir(dir)
	project, root := config.FindProject(native(dir)), dir
	if project.Root != "" && !config.HoldsHome(project.Root) {
		root = paths.Normal(project.Root)
	}
	settings, err := config.Load(project.Configured)
	return &Screen{dir: dir, root: root, settings: settings, badSettings: err}, err
}

// WithCheckpoints returns a screen that relaxes, as in a mount, for each file or folder of which
// covers reports that a checkpoint holds all of it. The paths are absolute, with links resolved.
func (s *Screen) WithCheckpoints(covers func(path string) bool) *Screen {
	relaxed := *s
	relaxed.inCheckpoint = covers
	return &relaxed
}

// Root returns the root of the workspace: the nearest folder with a .git or a
// .guardian.toml, or else the folder given to New.
func (s *Screen) Root() string { return native(s.root) }

// Settings returns the settings in force.
func (s *Screen) Settings() *config.Settings { return s.settings }

// Check judges a command.
func (s *Screen) Check(request Request) Result {
	if request.Env == nil {
		request.Env = os.Environ()
	}
	c, scope := s.begin(request)
	if len(request.Command) > shell.MaxLength {
		c.report(scope, rules.TooLong, "")
		return c.result()
	}
	c.printed(scope, c.Interpret(scope, scope.Dialect, shell.Plain(request.Command)))
	switch {
	case c.budget.TooDeep:
		c.report(scope, rules.TooDeep, "")
	case c.budget.Left < 0:
		c.report(scope, rules.TooComplex, "")
	}
	result := c.result()
	result.Dir = c.lastDir(scope)
	return result
}

// CheckFile judges a file tool's access to a path, which may be relative to the
// screen's folder or begin with ~. text is what the tool writes.
func (s *Screen) CheckFile(access Access, path string, text ...string) Result {
	c, scope := s.begin(Request{Env: os.Environ()})
	path = shell.Plain(path)
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		path = c.home + path[1:]
	}
	if hasDrive(s.dir) {
		scope.Dialect = Cmd
	}
	switch access {
	case Read:
		if c.lstat(scope, c.Absolute(scope, path)) == nil { // some tools take patterns
			path = strings.ReplaceAll(shell.SimpleGlob(path), shell.Star+shell.Star, shell.Tree)
		}
		c.printed(scope, c.Read(scope, path))
	case Write:
		c.pasted(scope, c.Absolute(scope, path), strings.Join(text, "\n"))
		c.Write(scope, path, shell.Unknown, false)
	case Delete:
		c.delete(scope, path, c.isFolder(scope, c.Absolute(scope, path)))
	}
	return c.result()
}
