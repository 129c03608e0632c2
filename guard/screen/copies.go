package screen

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
	"github.com/guardian-fs/guardian/guard/secrets"
)

// A secret that gets into an ordinary file or a commit is no longer guarded.

// WithSecrets returns a screen for a caller that has already learned the project's secret values.
func (s *Screen) WithSecrets(values known.Values) *Screen {
	informed := *s
	informed.values = values
	return &informed
}

func (s *Screen) learnSecrets() known.Values {
	if s.values.Finder != nil {
		return s.values
	}
	return known.Around(native(s.dir))
}

// pasted judges text on its way into the file p.
func (c *check) pasted(s *shell.Scope, p, content string) {
	if s.Script != "" || s.Machine != nil || within(p, "/dev") {
		return
	}
	c.copied(s, p, content)
	if len(strings.Trim(content, shell.Unknown+"\n")) < secrets.MinLength {
		return
	}
	values := c.secretValues()
	found, markers := values.Find(content), values.Markers(content)
	if len(found)+len(markers) == 0 || c.keepsSecrets(s, p) {
		return
	}
	// What the file holds already is no news, and an edit must be able to quote it.
	before, _ := readText(p)
	for _, m := range found {
		if !strings.Contains(before, content[m.Start:m.End()]) {
			c.report(s, rules.SecretCopy, "the value of "+m.String()+" into "+c.shown(p))
			return
		}
	}
	for _, masked := range markers {
		if !strings.Contains(before, masked.Marker()) {
			c.report(s, rules.MaskWritten, masked.Marker()+" into "+c.shown(p))
		}
	}
}

// valuesIn returns the known values in a filter's script, any of which may be in what the filter prints.
func (c *check) valuesIn(s *shell.Scope, script string) (values string) {
	if s.Script != "" || len(script) < secrets.MinLength || !c.budget.Scan(script) {
		return ""
	}
	for _, m := range c.secretValues().Find(script) {
		if value := script[m.Start:m.End()]; c.budget.Scan(values) && !strings.Contains(values, value) {
			values += " " + value
		}
	}
	return values
}

// holdsKnownValue reports whether a variable is one that the project's secret files or the environment give a secret.
func (c *check) holdsKnownValue(variable string) bool {
	return variable == strings.ToUpper(variable) && c.secretValues().HasKey(variable)
}

// secretIn names the secret file or known variable whose mark is in content, or returns "".
func (c *check) secretIn(content string) string {
	switch file, value := c.origins[shell.SecretFile], c.origins[shell.SecretValue]; {
	case strings.Contains(content, shell.SecretFile) && !file.isKept:
		return file.name
	case strings.Contains(content, shell.SecretValue) && value.variable != "" && c.holdsKnownValue(value.variable):
		return "the value of " + value.name
	}
	return ""
}

// copied judges a secret file's content, or a variable's, on its way into the file p.
func (c *check) copied(s *shell.Scope, p, content string) {
	from := c.secretIn(content)
	if from == "" || s.Script != "" || !shell.Literal(p) {
		return
	}
	if !within(p, "/dev") && !c.temporary(s, p) && !c.keepsSecrets(s, p) {
		c.report(s, rules.SecretCopy, from+" into "+c.shown(p))
	}
}

// keepsSecrets reports whether p will be secret once it holds one.
func (c *check) keepsSecrets(s *shell.Scope, p string) bool {
	name, inside := c.inside(p)
	if !inside {
		name = path.Base(p)
	}
	guard := c.machine(s).Match(p, false)
	if guard != nil && guard.Secret || c.isSecret(s, p) {
		return true
	}
	// Git would publish what goes into a tracked file.
	return c.pathRules().MayBeSecret(name) && (!c.tracked(p) || c.allowed(p))
}

// original returns the path of which the command makes p a copy, or p.
func (c *check) original(p string) string {
	for _, tree := range slices.Backward(c.copiedTrees) {
		if c.budget.Spend(4) && within(p, tree.to) && !same(tree.from, tree.to) {
			p = tree.from + p[len(tree.to):]
		}
	}
	return p
}

// stages judges git add, which takes every untracked file below its pathspecs that is not ignored.
func (g gitCall) stages() {
	if g.Has("-n --dry-run -u --update -p --patch -i --interactive --refresh") || g.Machine != nil {
		return
	}
	given := searchOf(g.Operands)
	q := search{excluded: given.excluded}
	for _, pathspec := range given.folders {
		p := g.Absolute(g.Scope, strings.TrimPrefix(pathspec, ":/"))
		switch {
		case pathspec == ":/":
			q.folders = append(q.folders, g.workTree())
		case shell.Wild(p) && !shell.Opaque(p) && !strings.Contains(p, shell.Tree):
			q.folders = append(q.folders, g.expandAside(g.Scope, p)...)
		case !shell.Literal(p):
		case g.isFolder(g.Scope, p):
			q.folders = append(q.folders, p)
		case !g.tracked(p):
			g.send(g.call, g.Read(g.Scope, pathspec))
		}
	}
	if len(given.folders) == 0 && (g.Has("-A --all") || len(q.excluded) > 0) {
		q.folders = []string{g.workTree()}
	}
	for _, folder := range q.folders {
		for _, name := range g.secretsToStage(folder) {
			if p := paths.Normal(folder + "/" + name); q.takes(strings.TrimPrefix(p, g.Dir+"/")) && (g.forced() || !g.willBeIgnored(p)) {
				g.report(g.Scope, rules.SecretStaged, strings.TrimPrefix(p, g.workTree()+"/"))
				return
			}
		}
	}
}

// searchOf sorts git's pathspecs into those to look in and those to leave out.
func searchOf(pathspecs []string) (q search) {
	exclusions := []string{":!", ":^", ":(exclude)", ":(exclude,glob)", ":(glob,exclude)"}
	for _, pathspec := range pathspecs {
		if i := slices.IndexFunc(exclusions, func(prefix string) bool { return strings.HasPrefix(pathspec, prefix) }); i >= 0 {
			q.excluded = append(q.excluded, strings.TrimPrefix(pathspec[len(exclusions[i]):], "./"))
		} else {
			q.folders = append(q.folders, pathspec)
		}
	}
	return q
}

// workTree returns the top of the work tree around git's folder, or that folder if there is none yet.
func (g gitCall) workTree() string { return g.workTreeAround(g.Dir) }

func (g gitCall) workTreeAround(start string) string {
	for folder := start; folder != parent(folder) && onDisk(g.Scope, folder); folder = parent(folder) {
		if _, isNew := g.repositories[folder]; isNew || g.lstat(g.Scope, folder+"/.git") != nil {
			return folder
		}
	}
	return g.Dir
}

// secretsToStage returns the untracked secrets in a folder, with those that the command makes.
func (g gitCall) secretsToStage(folder string) []string {
	names := slices.Clone(g.secretFiles(g.Scope, folder))
	for p, content := range g.written {
		if within(p, folder) && (path.Base(p) == ".env" || strings.Contains(content, shell.SecretFile) && paths.Named(p, false) != nil) {
			names = append(names, strings.TrimPrefix(p[len(folder):], "/"))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool {
		p := paths.Normal(folder + "/" + name)
		inOtherRepository := g.workTreeAround(parent(p)) != g.workTree()
		return g.tracked(p) || inOtherRepository || g.allowed(p)
	})
}

// willBeIgnored also goes by what the command adds to an ignore file, and by those of a repository that it is about to make.
func (g gitCall) willBeIgnored(p string) bool {
	top := g.workTree()
	classifier, inside := g.classifier().Locate(native(paths.ResolveParent(native(p))))
	if classifier.Repos().Ignored(inside, false) {
		return true
	}
	ignoredBy := func(file, folder string) bool {
		text, isWritten := g.written[file]
		if !isWritten && g.lstat(g.Scope, top+"/.git") == nil {
			text, _ = readText(file)
		}
		patterns := gitignore.Parse(shell.Spell(text), false)
		for below := strings.TrimPrefix(p, folder+"/"); below != "." && below != "/"; below = path.Dir(below) {
			if ignored, _ := patterns.Ignores(below, folder+"/"+below != p); ignored {
				return true
			}
		}
		return shell.Opaque(text)
	}
	for folder := parent(p); within(folder, top) && folder != parent(folder); folder = parent(folder) {
		if ignoredBy(folder+"/.gitignore", folder) {
			return true
		}
	}
	return ignoredBy(top+"/.git/info/exclude", top)
}

// secretKeys returns the keys of a secret file whose values are secret.
func secretKeys(p string) (keys []string) {
	content, _ := readText(p)
	for _, value := range secrets.Values(p, []byte(content)) {
		keys = append(keys, value.Key)
	}
	return keys
}
