// Package paths says which paths are protected or secret, and by which rule.
//
// Paths within a workspace are slash-separated and relative to its root, ".".
// A nil *Rule means an ordinary path.
//
// [Rules] combines the built-in names, the home folder's places and the system's trees with
// the settings' patterns, for one workspace. [Machine] and [Named] judge by name alone, for
// a path that may be on another system. [Rules.Secret] says what may not be shown.
// [Rules.Find] and [Census] search a tree, through
// a view from [NewFS].
package paths

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
)

// Rule is why a path may not change. Rules are shared: do not modify one.
type Rule struct {
	// ID is "protect" or "secret" for a pattern from the settings, else the name of a built-in rule.
	ID      string
	Pattern string        // as the settings spell it, or a summary of a built-in rule
	Origin  config.Origin // zero for a built-in rule
	Reason  string        // completes "PATH is ..."
	Instead string        // a sentence on what to do instead

	// Secret means that the content must not reach an agent either.
	Secret bool
	// ByContent rules hold only for a file with a private key or token in it, and most only for an untracked one.
	ByContent bool
	// Presumed ByContent rules also hold when the file cannot be examined, as on another machine.
	Presumed bool
	// FolderOnly rules guard a folder, but not what is in it.
	FolderOnly bool
	// Versioned files come and go with a checkout, so git may create and replace them.
	Versioned bool
	// Owners are the programs, separated by spaces, that keep this file and cannot work without rewriting it.
	Owners string

	// LoadedByAgents means that an agent's own process needs to read the file.
	LoadedByAgents bool

	// evenTracked extends a ByContent rule to tracked files, and keyOnly narrows it to those with a private key.
	evenTracked, keyOnly bool
	// trackedByContent rules hold for an untracked file by its name, and for a tracked one by its content.
	trackedByContent bool
	// floating rules match at any depth, so a file stays covered when a parent is renamed.
	floating bool
	// otherwise is what remains of a ByContent rule when the content is harmless.
	otherwise *Rule
}

// Class returns "secret", "protected" or, for nil, "ordinary".
func (r *Rule) Class() string {
	switch {
	case r == nil:
		return "ordinary"
	case r.Secret:
		return "secret"
	}
	return "protected"
}

// BuiltIn reports whether the rule is guardian's own, and not from the settings.
func (r *Rule) BuiltIn() bool { return r.ID != "protect" && r.ID != "secret" }

// OwnedBy reports whether the program of this name keeps the file.
func (r *Rule) OwnedBy(program string) bool {
	return slices.Contains(strings.Fields(r.Owners), program)
}

func (r Rule) ownedBy(owners string) *Rule {
	r.Owners = owners
	return &r
}

// String names the rule and where it was set.
func (r *Rule) String() string { return r.Pattern + " (" + r.Origin.String() + ")" }

// stricter picks the rule that forbids more, and a if they are equal.
func stricter(a, b *Rule) *Rule {
	if b.strictness() > a.strictness() {
		return b
	}
	return a
}

func (r *Rule) strictness() int {
	switch {
	case r == nil:
		return 0
	case r.ByContent:
		return 1
	case !r.Secret && r.floating:
		return 2
	case !r.Secret:
		return 3
	case r.trackedByContent:
		return 4
	}
	return 5
}

const (
	insteadOfSecret    = "`guardian keys FILE` lists its keys without their values; or work from a template such as .env.example. A person can lift the protection with `guardian allow`."
	insteadOfProtected = "Leave it as it is. A person can lift the protection with `guardian allow`."
	insteadOfFolder    = "Name the files inside it that you mean."
)

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// parentOf returns "" for a path of one name.
func parentOf(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }
