package screen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// A recursive search or comparison shows a secret without naming it.

// search is a search for text in the files below some folders.
type search struct {
	argv.Args
	patterns, folders  []string
	included, excluded []string // globs
	extended           bool     // as grep -E
}

// secretsGrepped returns the secrets that grep or rg would show. Inside a mount they could not read them.
func (c *check) secretsGrepped(k call, q search) []string {
	recursive := q.Has("-r -R --recursive --dereference-recursive") || shell.In(k.name, "rg ag ack")
	if !recursive || q.Has("-t --type") {
		return nil
	}
	q.folders = c.searchedFolders(k.Scope, q.folders)
	if slices.ContainsFunc(q.folders, func(folder string) bool { return c.holdsTrash(k.Scope, folder) }) {
		return []string{paths.Normal(records.Path("stores"))}
	}
	skipsIgnored := shell.In(k.name, "rg ag ack") && len(q.Values("-u")) < 2 && (!q.Has("--hidden -.") || !q.Has("--no-ignore -u"))
	if skipsIgnored {
		return nil
	}
	q.extended = k.name == "rg" || k.name == "egrep" || q.Has("-E -P --extended-regexp --perl-regexp")
	for _, option := range q.Options {
		switch glob, negated := strings.CutPrefix(option.Value, "!"); {
		case option.Name == "--exclude-dir":
			q.excluded = append(q.excluded, glob+"/*", "*/"+glob+"/*")
		case option.Name == "--exclude", negated && option.Name != "-e":
			q.excluded = append(q.excluded, glob)
		case shell.In(option.Name, "--include -g --glob --iglob"):
			q.included = append(q.included, glob)
		}
	}
	q.folders = slices.DeleteFunc(q.folders, func(folder string) bool {
		return c.mounted(k.Scope, c.real(k.Scope, folder))
	})
	if len(q.folders) == 0 {
		return nil
	}
	return c.secretsHit(k.Scope, q)
}

// searchedFolders returns the absolute paths that a search is given, with what its patterns match.
func (c *check) searchedFolders(s *shell.Scope, written []string) (folders []string) {
	const maxFolders = 256 // of one pattern, so that a wide search is not too complex to judge
	for _, each := range orHere(written) {
		p := c.Absolute(s, each)
		folders = append(folders, p)
		if shell.Wild(p) && !strings.Contains(p, shell.Tree) {
			matches := slices.DeleteFunc(c.expandAside(s, p), func(match string) bool { return !paths.Exists(match + "/.") })
			folders = append(folders, matches[:min(len(matches), maxFolders)]...)
		}
	}
	return folders
}

// holdsTrash reports whether a search of a folder would read kept files. One of the whole home folder is left to the hook's masking.
func (c *check) holdsTrash(s *shell.Scope, folder string) bool {
	stores := paths.Normal(records.Path("stores"))
	return c.inTrash(s, folder) || within(stores, folder) && within(folder, c.home) && !same(folder, c.home)
}

// secretsHit returns the secret files in which a search would find its text.
func (c *check) secretsHit(s *shell.Scope, q search) []string {
	var hit []string
	for _, written := range orHere(q.folders) {
		folder := c.original(c.Absolute(s, written))
		for _, name := range c.secretFiles(s, folder) {
			if !c.budget.Spend(lookupCost+len(name)*len(q.Options)) || !q.takes(name) {
				continue
			}
			if content, _ := readText(folder + "/" + name); c.finds(q, content) {
				hit = append(hit, folder+"/"+name)
			}
		}
	}
	return hit
}

// takes reports whether the globs leave a file, named from a searched folder, in the search.
func (q search) takes(name string) bool {
	picks := func(glob string) bool {
		glob = shell.Glob(strings.TrimSuffix(strings.TrimPrefix(shell.Spell(glob), "**/"), "/"))
		return len(glob) < 256 && (shell.Match(glob, name) ||
			slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return shell.Match(glob, part) }))
	}
	return !slices.ContainsFunc(q.excluded, picks) && (len(q.included) == 0 || slices.ContainsFunc(q.included, picks))
}

func (c *check) finds(q search, content string) bool {
	return content != "" && slices.ContainsFunc(q.patterns, func(pattern string) bool {
		if shell.Opaque(pattern) || !c.budget.Spend(len(pattern)*(64+len(content))/16) {
			return false
		}
		return q.Has("-v --invert-match") || q.compile(shell.Spell(pattern)).MatchString(content)
	})
}

// compile takes a pattern that Go cannot read as plain text.
func (q search) compile(pattern string) *regexp.Regexp {
	expression, flags := pattern, "(?m)"
	switch {
	case q.Has("-F --fixed-strings"):
		expression = regexp.QuoteMeta(pattern)
	case !q.extended:
		expression = strings.NewReplacer(`\\`, `\\`, `\|`, "|", "|", `\|`, `\(`, "(", "(", `\(`, `\)`, ")", ")", `\)`,
			`\+`, "+", "+", `\+`, `\?`, "?", "?", `\?`, `\{`, "{", "{", `\{`, `\}`, "}", `\<`, `\b`, `\>`, `\b`).Replace(pattern)
	}
	if q.Has("-w --word-regexp") {
		expression = `\b(?:` + expression + `)\b`
	}
	if q.Has("-i -S --ignore-case --smart-case") {
		flags = "(?mi)"
	}
	if compiled, err := regexp.Compile(flags + expression); err == nil {
		return compiled
	}
	return regexp.MustCompile(flags + regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")))
}

// secretsCompared returns the secret files that differ between two folders.
// With lone, so does one that only one of them has.
func (c *check) secretsCompared(k call, folders []string, lone bool) []string {
	if len(folders) != 2 {
		return nil
	}
	var shown []string
	for i, written := range folders {
		folder, other := c.Absolute(k.Scope, written), c.Absolute(k.Scope, folders[1-i])
		for _, name := range c.secretFiles(k.Scope, folder) {
			ours, _ := readText(folder + "/" + name)
			theirs, paired := readText(other + "/" + name)
			if !c.budget.Spend(2*lookupCost + len(ours) + len(theirs)) {
				return nil
			}
			if ours != theirs && (paired || lone) {
				shown = append(shown, folder+"/"+name)
			}
		}
	}
	return shown
}

// secretFiles returns the secret files below a folder: those that are known in the project,
// and those that a short search finds in the folder and the two levels below it.
func (c *check) secretFiles(s *shell.Scope, folder string) []string {
	if names, listed := c.secretsIn[folder]; listed || !onDisk(s, folder) || !c.budget.Spend(lookupCost) {
		return names
	}
	var names []string
	values := c.secretValues()
	root := paths.Normal(values.Root)
	for _, file := range values.Candidates {
		if p := root + "/" + file; within(p, folder) && p != folder && !strings.HasSuffix(p, gitSettings) {
			names = append(names, strings.TrimPrefix(p[len(folder):], "/"))
		}
	}
	left := min(c.aside, 4000) // every such search waits for this
	c.aside -= left
	for queue := []string{""}; len(queue) > 0 && left > 0; queue = queue[1:] {
		for _, entry := range left.list(folder + "/" + queue[0]) {
			switch name := queue[0] + entry.Name(); {
			case entry.IsDir() && strings.Count(name, "/") < 2 && entry.Name() != ".git" && !isCacheName(entry.Name()):
				queue = append(queue, name+"/")
			case !entry.IsDir() && c.pathRules().MayBeSecret(entry.Name()):
				names = append(names, name)
			}
		}
	}
	c.aside += left
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		// A project with many secrets does not make the command too complex.
		defer func(left int) { c.budget.Left = left }(c.budget.Left)
		// Below the top, one that is committed is a test's or an example.
		p := paths.Normal(folder + "/" + name)
		return strings.Contains(name, "/") && c.tracked(p) || !c.isSecret(s, p)
	})
	c.secretsIn[folder] = names
	return names
}
