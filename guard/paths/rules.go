package paths

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Workspace is what the rules need to know of a workspace. Every field is optional.
type Workspace struct {
	// Source is the root's absolute path, with links resolved. It is only compared, never opened.
	Source string
	// FS reads the source; see NewFS.
	FS fs.FS
	// Tracked reports whether git tracks a file.
	Tracked func(path string) bool
	// Dependency reports whether a folder is, or lies in, one of installed packages or a cache.
	Dependency func(folder string) bool
}

// Rules holds the built-in rules and a user's patterns for one workspace. It is safe for concurrent use.
type Rules struct {
	workspace Workspace
	source    string // in normal form
	spelling  spelling
	machine   *Machine
	realHome  *Machine // when the way to the home folder has a link
	places    []place  // relative to the root

	patterns atomic.Pointer[patternLists]
}

// patternLists are the settings' patterns, which may change while a mount serves.
type patternLists struct{ protect, secret, notSecret *List }

var protectedBySettings = Rule{ID: "protect", Reason: "protected by the settings", Instead: insteadOfProtected}

// Update takes over the patterns of new settings.
func (r *Rules) Update(settings *config.Settings) {
	r.patterns.Store(&patternLists{
		protect:   r.compile(settings.Protect, protectedBySettings),
		secret:    r.compile(settings.Secret, Rule{ID: "secret", Secret: true, Versioned: true, Reason: "secret by the settings", Instead: insteadOfSecret}),
		notSecret: r.List(settings.NotSecret),
	})
}

func (r *Rules) lists() *patternLists { return r.patterns.Load() }

// New prepares the rules of a workspace.
func New(settings *config.Settings, workspace Workspace) *Rules {
	r := &Rules{workspace: workspace, spelling: probe(workspace.FS)}
	if workspace.Source != "" {
		r.source = Normal(workspace.Source)
	}
	r.Update(settings)

	extra := movedPlaces(settings)
	for _, path := range settings.ProtectedPaths {
		rule := protectedBySettings
		rule.Pattern, rule.Origin = path.Text, path.Origin
		extra = append(extra, place{Normal(path.Text), &rule}, place{r.resolveOutside(Normal(path.Text)), &rule})
	}
	home, _ := config.Home()
	r.machine = NewMachine(home)
	r.machine.addPlaces(extra)
	r.adopt(r.machine)
	if real := r.resolveOutside(Normal(home)); home != "" && real != Normal(home) {
		r.realHome = NewMachine(real)
		r.adopt(r.realHome)
	}
	return r
}

// adopt takes over the machine's places that lie in or around the workspace.
func (r *Rules) adopt(m *Machine) {
	if r.source == "" {
		return
	}
	root := m.key(r.source)
	for _, p := range m.places {
		if inside, ok := subpath.Below(p.path, root); ok {
			r.places = append(r.places, place{r.spelling.pattern(inside), p.rule})
		} else if subpath.Within(root, p.path) && p.rule != &ownData {
			r.places = append(r.places, place{"", p.rule})
		}
	}
}

// resolveOutside resolves links, but never looks into the source, which a mount may cover.
func (r *Rules) resolveOutside(path string) string {
	if r.source != "" && subpath.Within(path, r.source) || !filepath.IsAbs(path) {
		return path
	}
	return Resolve(path)
}

// Key returns the one spelling of all paths that the workspace's volume takes as equal; the root's is "".
func (r *Rules) Key(path string) string { return r.spelling.key(path) }

// ByName returns the rule for a path in the workspace, without reading the
// file, so the rule may be ByContent. Ordinary names cost no I/O.
func (r *Rules) ByName(path string, isDir bool) *Rule {
	key := r.spelling.key(path)
	rule, protect := covering(r.places, key), r.lists().protect.match(key, isDir)
	if rule != nil && !rule.Secret {
		rule, protect = nil, stricter(protect, rule)
	}
	if named := builtIn(key, isDir); named != nil && !r.isForeign(parentOf(path)) {
		rule = stricter(rule, named)
	}
	rule = stricter(r.lists().secret.match(key, isDir), rule)
	if rule != nil && rule.Secret && !isWorkspaces(rule) && r.lists().notSecret.match(key, isDir) != nil {
		rule = nil
	}
	return withProtection(rule, protect)
}

func isWorkspaces(rule *Rule) bool {
	return strings.HasSuffix(rule.Origin.Source, config.WorkspaceFile)
}

// withProtection combines a rule with a protection that no exception for secrets may lift.
func withProtection(rule, protect *Rule) *Rule {
	switch {
	case protect == nil:
		return rule
	case rule == nil || !rule.Secret:
		return protect
	}
	both := *protect
	both.Secret, both.Reason, both.otherwise = true, rule.Reason, protect
	both.ByContent, both.Presumed = rule.ByContent, rule.Presumed
	both.evenTracked, both.keyOnly, both.trackedByContent = rule.evenTracked, rule.keyOnly, rule.trackedByContent
	return &both
}

// isForeign asks the classifier, and goes by name only where there is none.
func (r *Rules) isForeign(folder string) bool {
	key := r.spelling.key(folder)
	if r.workspace.Dependency == nil {
		return inForeignFolder(key)
	}
	return key != "" && (anyName(key, func(name string) bool { return name == ".git" }) || r.workspace.Dependency(folder))
}

// Match is ByName, but reads the file where its content decides.
func (r *Rules) Match(path string, isDir bool) *Rule {
	rule := r.ByName(path, isDir)
	if !rule.dependsOnContent() {
		return rule
	}
	return r.decide(rule, path, r.reader(path))
}

// A reader gives a file's content, which is read only where it decides.
type reader func() ([]byte, error)

func (r *Rules) reader(path string) reader {
	return func() ([]byte, error) { return ReadFile(r.workspace.FS, path, secrets.MaxFileSize) }
}

func pathReader(path string) reader {
	return func() ([]byte, error) { return ReadPath(path, secrets.MaxFileSize) }
}

// decide returns what remains of a rule by name, once git and the file's content have had their say.
func (r *Rules) decide(rule *Rule, path string, read reader) *Rule {
	if !rule.dependsOnContent() {
		return rule
	}
	tracked := func() bool { return r.workspace.Tracked != nil && r.workspace.Tracked(path) }
	var holds bool
	if rule.trackedByContent {
		holds = !tracked() || rule.foundIn(r.spelling.key(path), read)
	} else {
		holds = rule.foundIn(r.spelling.key(path), read) && (rule.evenTracked || !tracked())
	}
	if holds {
		return rule
	}
	return rule.otherwise
}

func (r *Rule) dependsOnContent() bool { return r != nil && (r.ByContent || r.trackedByContent) }

// foundIn reports whether a file holds what the rule looks for. It takes the name's word for one that it is not allowed to read.
func (r *Rule) foundIn(path string, read reader) bool {
	content, err := read()
	switch {
	case r.keyOnly:
		return secrets.HoldsPrivateKey(content)
	case errors.Is(err, fs.ErrPermission):
		return true
	}
	return secrets.Held(path, content)
}

// Parent returns a rule that names a path below this folder, whether or not that
// path exists. It does no I/O, so it misses patterns that match at any depth; see Find.
func (r *Rules) Parent(folder string) *Rule {
	key := r.spelling.key(folder)
	rule := beneath(r.places, key)
	for _, list := range [...]*List{r.lists().protect, r.lists().secret} {
		for i := range list.groups {
			if g := &list.groups[i]; !g.absolute || g.reaches(g.root) {
				rule = stricter(rule, g.beneath(g.locate(key)))
			}
		}
	}
	return rule
}
