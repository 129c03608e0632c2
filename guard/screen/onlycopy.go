package screen

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/blast"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/repo"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
	"github.com/guardian-fs/guardian/guard/secrets"
)

// A mount refuses to delete the only copy of a secret. A checkpoint can only put it back afterwards, when git
// has already dropped a worktree or made a stash. So where nothing is mounted, such a command is stopped before it runs.

// onlyCopy returns one of the files, if it is a protected secret that neither git, a template nor a secret that stays can replace.
func (c *check) onlyCopy(s *shell.Scope, files []string) string {
	if s.Script != "" { // It may never come to that step.
		return ""
	}
	c.goingSecrets = append(c.goingSecrets, files...)
	for _, p := range files {
		if c.lstat(s, p) == nil || c.mounted(s, p) || c.temporary(s, p) || c.regenerated(s, p) {
			continue
		}
		classifier, inside := c.projectOf(s, p)
		rule := classifier.Rules().Match(inside, false)
		if rule != nil && rule.Secret && !gitHolds(classifier.Repos(), inside, p) && !classifier.IsSpare(paths.Found{Path: inside, Rule: rule}, c.goingSecrets...) {
			return p
		}
	}
	return ""
}

// gitHolds reports whether the file p is committed as it is, there or under an earlier name.
func gitHolds(repos *repo.Repos, inside, p string) bool {
	content, err := paths.ReadPath(native(p), secrets.MaxFileSize)
	return repos.CommittedNow(inside) != "" || err == nil && repos.HasBlob(inside, repo.File{Content: bytes.NewReader(content), Size: int64(len(content))})
}

// projectOf returns the classifier for the workspace or other work tree that holds the file p, and the file's path there.
func (c *check) projectOf(s *shell.Scope, p string) (*blast.Classifier, string) {
	if inside, ok := c.inside(p); ok {
		return c.classifier(), inside
	}
	folder := c.resolve(s, parent(p))
	top := cmp.Or(c.nearestWith(s, folder, ".git"), folder)
	return c.classifierOf(top), strings.TrimPrefix(c.entry(s, p), top+"/")
}

// deletesSecretsIn judges the removal of a whole folder.
func (c *check) deletesSecretsIn(s *shell.Scope, folder string) {
	if c.mounted(s, folder) || c.regenerated(s, folder) {
		return
	}
	var files []string
	for _, name := range c.secretFiles(s, folder) {
		files = append(files, folder+"/"+name)
	}
	if lost := c.onlyCopy(s, files); lost != "" {
		c.report(s, rules.SecretLost, c.shown(lost))
	}
}

// untrackedSecrets returns those that the pathspecs take, or with none those below folder.
func (g gitCall) untrackedSecrets(folder string, pathspecs []string) (files []string) {
	q := searchOf(pathspecs)
	var included []string
	for _, pathspec := range q.folders {
		included = append(included, g.locate(g.Scope, shell.Glob(pathspec)))
	}
	if len(included) == 0 {
		included = []string{folder}
	}
	top := g.places().Tree
	for _, name := range g.secretsToStage(top) {
		p := top + "/" + name
		isNamed := slices.ContainsFunc(included, func(pathspec string) bool { return within(p, pathspec) || shell.Match(pathspec, p) })
		if isNamed && q.takes(name) {
			files = append(files, p)
		}
	}
	return files
}

// cleansSecrets judges git clean where a checkpoint lets it pass.
func (g gitCall) cleansSecrets() {
	start := g.startFolder()
	if g.Has("-n --dry-run -i --interactive") || !g.checkpointed(g.Scope, start) {
		return
	}
	var q search
	for _, pattern := range g.Values("-e --exclude") {
		q.excluded = append(q.excluded, strings.TrimLeft(pattern, "!/"))
	}
	files := slices.DeleteFunc(g.untrackedSecrets(start, g.Operands), func(p string) bool {
		isReached := g.Has("-d") || len(g.Operands) > 0 || same(parent(p), start) || g.tracked(parent(p))
		isTaken := g.Has("-x") || g.willBeIgnored(p) == g.Has("-X")
		return !isReached || !isTaken || !q.takes(g.shown(p))
	})
	if lost := g.onlyCopy(g.Scope, files); lost != "" {
		g.report(g.Scope, rules.SecretCleaned, g.shown(lost))
	}
}

// stashesSecrets judges a stash of untracked files, which deletes them.
func (g gitCall) stashesSecrets() {
	top, pathspecs := g.places().Tree, g.Operands
	if !g.checkpointed(g.Scope, top) {
		return
	}
	switch g.Operand(0) {
	case "push":
		pathspecs = g.From(1)
	case "save": // The rest is a message.
		pathspecs = nil
	}
	files := slices.DeleteFunc(g.untrackedSecrets(top, pathspecs), func(p string) bool { return !g.Has("-a --all") && g.willBeIgnored(p) })
	switch lost := g.onlyCopy(g.Scope, files); {
	case lost == "":
	case g.Has("-a --all"):
		g.report(g.Scope, rules.SecretLost, g.shown(lost))
	default:
		g.report(g.Scope, rules.SecretStaged, strings.TrimPrefix(lost, top+"/"))
	}
}
