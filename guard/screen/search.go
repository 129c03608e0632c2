package screen

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/shell"
	"github.com/guardian-fs/guardian/guard/secrets"
)

func (c *check) grep(k call) string {
	syntax := gnu("-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count")
	switch k.name {
	case "rg", "ag", "ack":
		syntax = argv.Syntax{Valued: "-e -f -m -A -B -C -g -t -T -r -j -M --regexp --file --glob --iglob --type --type-not --replace"}
	case "findstr":
		syntax = argv.Syntax{Slashes: true}
	}
	a := syntax.Parse(k.args)
	patterns, files := a.Values("-e --regexp -f --file /c"), a.Operands
	if len(patterns) == 0 {
		patterns, files = []string{a.Operand(0)}, a.From(1)
	}
	pattern := strings.Join(patterns, "|")
	if a.Has("-q -l -L -c --quiet --silent --count --files --files-with-matches --files-without-match /m") ||
		a.Has("-o --only-matching") && namesOnly(pattern) {
		return unknownOutput
	}
	text := c.input(k, append(searched(k, a, files), c.secretsGrepped(k, search{Args: a, patterns: patterns, folders: files})...))
	if !a.Has("-v --invert-match /v") && !c.seeksSecrets(pattern) {
		text = strings.ReplaceAll(text, shell.Environment, shell.Unknown)
	}
	return subset(text)
}

// searched adds to a search's files those that its options or folders aim it at.
func searched(k call, a argv.Args, files []string) []string {
	files = slices.Clone(files)
	for i, file := range files {
		if k.name == "findstr" {
			files[i] = shell.SimpleGlob(file)
		} else if shell.In(path.Base(file), ".ssh .aws") {
			files[i] += "/" + shell.Star
		}
	}
	for _, glob := range a.Values("--include -g --glob --iglob") {
		if !strings.HasPrefix(glob, "!") {
			files = append(files, shell.Tree+"/"+shell.Glob(glob))
		}
	}
	return files
}

// namesOnly reports whether a pattern matches no further than a line's first =.
func namesOnly(pattern string) bool {
	pattern = strings.TrimSuffix(strings.NewReplacer("[^=]", "", "[^#=]", "", "[^=#]", "", "(?==)", "").Replace(pattern), "=")
	return strings.HasPrefix(pattern, "^") && !strings.ContainsAny(pattern, ".=") && !strings.Contains(pattern, "[^") && !strings.Contains(pattern, `\S`)
}

// seeksSecrets reports whether a search of the environment is likely to show a secret.
func (c *check) seeksSecrets(pattern string) bool {
	words := strings.FieldsFunc(strings.ToUpper(pattern), func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
	return len(words) == 0 || slices.ContainsFunc(words, func(word string) bool {
		word = strings.Trim(word, "_")
		return c.inSecretName(word) || sensitiveVariable(word) || secrets.SensitiveName(strings.TrimSuffix(word, "S")) ||
			shell.In(word, "API CRED AWS AZURE GCP OPENAI ANTHROPIC STRIPE GITHUB GH DATABASE DB PRIVATE")
	})
}

func (c *check) inSecretName(word string) bool {
	return c.budget.Spend(len(c.env)) && slices.ContainsFunc(c.env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.Contains(name, word) && sensitiveVariable(name)
	})
}
