package screen

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Some programs load a secret as an application does, and then echo it.

// traced judges words that a shell prints before it runs them, as after set -x.
func (c *check) traced(s *shell.Scope, words ...string) {
	if !s.Traces {
		return
	}
	text := strings.Join(words, "")
	c.leaked(s, text, shell.SecretFile, rules.SecretTraced)
	c.leaked(s, text, shell.SecretValue, rules.SecretTraced)
}

// usesKey reports whether text expands one of the keys, as $KEY, ${KEY} or $(KEY).
func usesKey(text string, keys []string) bool {
	for _, reference := range strings.Split(text, "$")[1:] {
		reference = strings.TrimLeft(reference, "({")
		end := strings.IndexFunc(reference+" ", func(r rune) bool { return !isNameCharacter(r) })
		if slices.Contains(keys, reference[:end]) {
			return true
		}
	}
	return false
}

func isNameCharacter(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// composeConfig returns what `compose config` prints: the project's file with the values of .env filled in.
func (c *check) composeConfig(k call) string {
	a := gnu(dockerGlobals + " -o --output --format --hash").Parse(k.args)
	if a.Has("-q --quiet --services --volumes --images --profiles --networks --variables --hash") {
		return unknownOutput
	}
	files := a.Values("-f --file")
	if len(files) == 0 {
		files = strings.Fields("compose.yaml compose.yml docker-compose.yaml docker-compose.yml compose.override.yaml docker-compose.override.yml")
	}
	var texts []string
	for _, file := range files {
		if p := c.Absolute(k.Scope, file); onDisk(k.Scope, p) && c.budget.Spend(lookupCost) {
			text, _ := readText(p)
			c.budget.Scan(text)
			texts = append(texts, text)
		}
	}
	project := strings.Join(texts, "")
	envFiles := append(a.Values("--env-file"), path.Join(path.Dir(files[0]), ".env"))
	if strings.Contains(project, "env_file") && !a.Has("--no-env-resolution") {
		envFiles = append(envFiles, c.secretFiles(k.Scope, k.Dir)...)
	}
	for _, file := range envFiles {
		p := c.Absolute(k.Scope, file)
		if !onDisk(k.Scope, p) || c.lstat(k.Scope, p) == nil || !c.isSecret(k.Scope, p) {
			continue
		}
		keys := secretKeys(p)
		loadedWhole := strings.Contains(project, "env_file") && strings.Contains(project, path.Base(p)) && !a.Has("--no-env-resolution")
		filledIn := (project == "" || usesKey(project, keys)) && !a.Has("--no-interpolate")
		if len(keys) == 0 || !loadedWhole && !filledIn && !a.Has("--environment") {
			continue
		}
		content := c.secret(shell.SecretFile, c.shown(p)) + "\n"
		if output := a.Value("-o --output"); output != "" {
			c.Write(k.Scope, output, content, false)
			return ""
		}
		return content
	}
	return unknownOutput
}

// makeEchoes judges the lines of recipes that make prints, where its file includes a secret.
func (c *check) makeEchoes(k call) {
	a := gnu("-C -f -I -o -W --directory --file --makefile").Parse(k.args)
	dry := a.Has("-n --dry-run --just-print --trace")
	if a.Has("-s --silent --quiet") && !dry {
		return
	}
	s := k.Subshell()
	c.enter(s, a.Value("-C --directory"))
	var text string
	for _, name := range append(a.Values("-f --file --makefile"), "GNUmakefile", "makefile", "Makefile") {
		if p := c.Absolute(s, name); text == "" && onDisk(s, p) {
			text, _ = readText(p)
		}
	}
	if !strings.Contains(text, "include") || !c.budget.Scan(text) {
		return
	}
	file := parseMakefile(text)
	for _, included := range file.includes {
		p := c.Absolute(s, included)
		if !c.budget.Spend(lookupCost) || !c.isSecret(s, p) {
			continue
		}
		keys := secretKeys(p)
		echoes := func(line string) bool {
			quiet := strings.HasPrefix(strings.TrimLeft(line, "-+"), "@") || file.silent
			return (dry || !quiet) && usesKey(strings.ReplaceAll(line, "$$", ""), keys)
		}
		if a.Has("-p --print-data-base") && len(keys) > 0 || slices.ContainsFunc(file.recipeOf(a.Operands), echoes) {
			c.report(s, rules.SecretEchoed, c.shown(p))
		}
	}
}

// makefile is what can be read of one without expanding it.
type makefile struct {
	includes       []string
	first          string
	silent         bool
	needs, recipes map[string][]string // by target
}

func parseMakefile(text string) makefile {
	file := makefile{needs: map[string][]string{}, recipes: map[string][]string{}}
	var target string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		words := strings.Fields(line)
		head, needs, hasColon := strings.Cut(line, ":")
		switch {
		case len(words) == 0:
		case line[0] == '\t':
			file.recipes[target] = append(file.recipes[target], strings.TrimSpace(line))
		case shell.In(words[0], "include -include sinclude"):
			file.includes = append(file.includes, words[1:]...)
		case head == ".SILENT":
			file.silent = true
		case hasColon && !strings.ContainsAny(head, "=#") && !strings.HasPrefix(needs, "="):
			target = strings.TrimSpace(head)
			file.needs[target] = append(file.needs[target], strings.Fields(needs)...)
			if file.first == "" && !strings.HasPrefix(target, ".") {
				file.first = target
			}
		}
	}
	return file
}

// recipeOf returns the lines that making the goals may run.
func (f makefile) recipeOf(goals []string) (lines []string) {
	queue := slices.DeleteFunc(slices.Clone(goals), func(goal string) bool { return strings.Contains(goal, "=") })
	if len(queue) == 0 {
		queue = []string{f.first}
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		if target := queue[0]; !seen[target] {
			seen[target] = true
			lines, queue = append(lines, f.recipes[target]...), append(queue, f.needs[target]...)
		}
	}
	return lines
}

// unpacked returns what an archiver prints of the members that it is asked for, or of the whole archive.
func (c *check) unpacked(k call, archive string, members []string) string {
	if len(members) == 0 {
		return shell.Derived(c.written[c.Absolute(k.Scope, archive)], k.stdin) + "\n"
	}
	for _, member := range members {
		name := shell.Spell(member)
		if rule := paths.Named(strings.ReplaceAll(name, "*", ""), false); rule != nil && rule.Secret && (!rule.ByContent || rule.Presumed) {
			return c.secret(shell.SecretFile, name) + "\n"
		}
	}
	return unknownOutput
}

// packed returns what is known of an archive of these files and folders.
func (c *check) packed(s *shell.Scope, members, excluded []string) string {
	q := search{excluded: excluded}
	for _, member := range members {
		p := c.Absolute(s, member)
		names := []string{path.Base(p)}
		if c.isFolder(s, p) {
			names = c.secretFiles(s, p)
		} else if !c.isSecret(s, p) {
			continue
		}
		if i := slices.IndexFunc(names, func(name string) bool { return q.takes(name) && q.takes(member+"/"+name) }); i >= 0 {
			return shell.Unknown + c.secret(shell.SecretFile, names[i])
		}
	}
	return shell.Unknown
}

// stashed returns what git shows of a stash's untracked files. Those are the secrets that
// the command has just put there, or else those that have gone from the work tree.
func (g gitCall) stashed() string {
	if g.stashedSecret != "" {
		return g.secret(shell.SecretFile, g.stashedSecret) + "\n"
	}
	values := g.secretValues()
	for _, file := range values.Files() {
		if p := paths.Normal(values.Root + "/" + file); within(p, g.workTree()) && g.lstat(g.Scope, p) == nil {
			return g.secret(shell.SecretFile, file) + "\n"
		}
	}
	return unknownOutput
}

func (g gitCall) stash() string {
	withUntracked := g.Has("-u --include-untracked --only-untracked")
	switch {
	case shell.In(g.Operand(0), "show list"):
		if withUntracked && g.Has("-p --patch") {
			return g.stashed()
		}
	case withUntracked || g.Has("-a --all"):
		g.stashesSecrets()
		top := g.workTree()
		for _, name := range g.secretsToStage(top) {
			if g.Has("-a --all") || !g.willBeIgnored(top+"/"+name) {
				g.stashedSecret = name
			}
		}
	}
	return unknownOutput
}

// settingsShown returns what git prints of its settings, where a remote's address may hold a password.
func (g gitCall) settingsShown() string {
	showsAddress := g.verb == "remote" && (g.Has("-v --verbose") || shell.In(g.Operand(0), "get-url show"))
	if g.verb == "config" {
		asked := g.Operands
		if g.Operand(0) == "get" {
			asked = g.From(1)
		}
		namesAddress := len(asked) == 1 && strings.Contains(asked[0], "url") && !g.Has("--unset --unset-all")
		showsAddress = (g.Has("-l --list") || g.Operand(0) == "list" || namesAddress) && !g.Has("--global --system --name-only")
	}
	if showsAddress && g.Machine == nil && len(secretKeys(g.workTree()+gitSettings)) > 0 {
		return g.secret(shell.SecretValue, "the password in a remote's address") + "\n"
	}
	return unknownOutput
}

const gitSettings = "/.git/config"
