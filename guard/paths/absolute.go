package paths

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// Resolve returns an absolute path of this machine in normal form, with its
// links followed as far as it exists, dangling ones too.
func Resolve(path string) string {
	missing := ""
	for links := 0; links < maxLinks; {
		if real, err := filepath.EvalSymlinks(path); err == nil {
			return Normal(filepath.Join(real, missing))
		}
		parent := filepath.Dir(path)
		if target, err := os.Readlink(path); err == nil {
			links++
			if !filepath.IsAbs(target) {
				target = filepath.Join(Resolve(parent), target)
			}
			path = target
			continue
		}
		if parent == path {
			break
		}
		path, missing = parent, filepath.Join(filepath.Base(path), missing)
	}
	return Normal(filepath.Join(path, missing))
}

// Relative returns where an absolute path lies in the workspace, as written.
func (r *Rules) Relative(path string) (string, bool) {
	path = Normal(path)
	if r.source == "" || !subpath.Within(r.spelling.pattern(path), r.spelling.pattern(r.source)) {
		return "", false
	}
	// Folding can change a path's length, but not its number of names.
	depth := strings.Count(strings.TrimSuffix(r.source, "/"), "/") + 1
	if names := strings.SplitN(path, "/", depth+1); len(names) > depth && names[depth] != "" {
		return names[depth], true
	}
	return ".", true
}

// MatchAbsolute returns the rule for reading or writing any path of this
// machine, as written and after following links. A daemon must not call it.
func (r *Rules) MatchAbsolute(path string) *Rule {
	return r.matchForms(path, Resolve(path))
}

// MatchEntry is MatchAbsolute for deleting or renaming, which do not follow a link in the last name.
func (r *Rules) MatchEntry(path string) *Rule {
	return r.matchForms(path, ResolveParent(path))
}

// ResolveParent is Resolve, but leaves a link in the last name as it is.
func ResolveParent(path string) string {
	return Normal(filepath.Join(Resolve(filepath.Dir(path)), filepath.Base(path)))
}

func (r *Rules) matchForms(written, real string) *Rule {
	info, err := os.Stat(real)
	isDir := err == nil && info.IsDir()
	rule := r.matchAbsolute(Normal(written), isDir)
	if real != Normal(written) {
		rule = stricter(rule, r.matchAbsolute(real, isDir))
	}
	return rule
}

func (r *Rules) matchAbsolute(path string, isDir bool) *Rule {
	system := r.machine.system(r.machine.key(path))
	if r.realHome != nil && subpath.Within(r.realHome.key(path), r.realHome.home) {
		system = r.realHome.system(r.realHome.key(path))
	}
	read := pathReader(path)
	if inside, ok := r.Relative(path); ok {
		rule := r.decide(r.ByName(inside, isDir), inside, read)
		// A project in /usr/src/app is the user's, though /usr is not.
		return stricter(rule, unless(system == &systemTree && strings.Count(r.source, "/") > 1, system))
	}
	rule := r.outside(path, isDir)
	if rule != nil && rule.ByContent && !rule.foundIn(path, read) {
		rule = nil
	}
	return stricter(stricter(rule, r.lists().protect.matchOutside(path, isDir)), system)
}

func (r *Rules) outside(path string, isDir bool) *Rule {
	rule := r.machine.placed(r.machine.key(path), isDir)
	if r.realHome != nil {
		rule = stricter(rule, r.realHome.placed(r.realHome.key(path), isDir))
	}
	rule = stricter(r.lists().secret.matchOutside(path, isDir), rule)
	return unless(rule != nil && rule.Secret && r.lists().notSecret.matchOutside(path, isDir) != nil, rule)
}

// ParentAbsolute is Parent for any folder of this machine, as written and after following the links above it.
func (r *Rules) ParentAbsolute(folder string) (rule *Rule) {
	for _, form := range [...]string{Normal(folder), ResolveParent(folder)} {
		rule = stricter(rule, r.machine.Parent(form))
		if r.realHome != nil {
			rule = stricter(rule, r.realHome.Parent(form))
		}
		if inside, ok := r.Relative(form); ok {
			rule = stricter(rule, r.Parent(inside))
			continue
		}
		for _, list := range [...]*List{r.lists().protect, r.lists().secret} {
			for i := range list.groups {
				if g := &list.groups[i]; g.absolute {
					rule = stricter(rule, g.beneath(strings.TrimPrefix(r.spelling.pattern(form), "/")))
				}
			}
		}
	}
	return rule
}
