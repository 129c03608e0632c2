package known

import (
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/guard/words"
)

// A value in .env is often just a word, such as the project's name. Masking it would spoil the source that an agent reads and
// writes back. So a word is ordinary, and no secret, if it is in a path or if the project has committed it.

const (
	// passwordFiles is in how many files a password must be. In fewer, it may have been pasted by mistake.
	passwordFiles = 3
	largestSource = 256 << 10
	// manifests describe a project, and the defaults for running it.
	manifests = "package.json pyproject.toml go.mod Cargo.toml composer.json README.md compose.yaml compose.yml docker-compose.yaml docker-compose.yml"
)

// wordCount finds the ordinary words among a project's values.
type wordCount struct {
	Project
	finder   *secrets.Finder
	files    map[string]int // that hold each word
	ordinary []secrets.Value
}

func (p Project) findOrdinary(r record, limit effort) (ordinary []secrets.Value, complete bool) {
	if !r.HasWords {
		return nil, true
	}
	count := wordCount{Project: p, finder: secrets.NewFinder(r.Prints), files: map[string]int{}}
	count.add(p.Root, passwordFiles)
	start, isVersioned := time.Now(), p.repos().HoldsTracked(".")
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, _ := fs.ReadDir(p.FS, queue[0]) // What cannot be read makes no word ordinary.
		for _, entry := range entries {
			switch file := path.Join(queue[0], entry.Name()); {
			case limit.files == 0 || time.Since(start) > limit.time:
				return count.ordinary, false
			case entry.IsDir() && isVersioned && p.repos().HoldsTracked(file):
				queue = append(queue, file)
			case entry.Type().IsRegular() && (p.repos().Tracked(file) || !isVersioned && words.In(file, manifests)):
				count.read(file, isVersioned)
				limit.files--
			}
		}
	}
	return count.ordinary, true
}

func (c *wordCount) read(file string, isVersioned bool) {
	if c.Rules().MayBeSecret(file) {
		return
	}
	content, _ := paths.ReadFile(c.FS, file, largestSource)
	holdsValue := len(c.finder.Find(file))+len(c.finder.Find(string(content))) > 0
	if !holdsValue || isVersioned && c.repos().CommittedNow(file) == "" {
		return
	}
	c.add(file, passwordFiles)
	if words.In(file, manifests) {
		c.add(string(content), passwordFiles)
	} else {
		c.add(string(content), 1)
	}
}

// add counts each word in text as if it were in so many files.
func (c *wordCount) add(text string, files int) {
	seen := map[string]bool{}
	for _, m := range c.finder.Find(text) {
		word := text[m.Start:m.End()]
		if seen[word] || !secrets.IsWord(word) {
			continue
		}
		seen[word] = true
		c.files[word] += files
		value := secrets.Value{Text: word}
		if (c.files[word] >= passwordFiles || !secrets.NamesPassword(m.Key)) && !slices.Contains(c.ordinary, value) {
			c.ordinary = append(c.ordinary, value)
		}
	}
}

// WithoutOrdinary drops the values that anyone may read: the project's ordinary words, and the defaults in a template.
func (p Project) WithoutOrdinary(values []secrets.Value) []secrets.Value {
	r, templates := p.update(func(*record) {}), map[string][]secrets.Value{}
	return slices.DeleteFunc(values, func(v secrets.Value) bool {
		if _, read := templates[v.File]; !read {
			templates[v.File] = p.publicValues(v.File)
		}
		return isAmong(v, templates[v.File]) || slices.ContainsFunc(secrets.Fingerprints([]secrets.Value{v}), r.isOrdinary)
	})
}

func isAmong(v secrets.Value, values []secrets.Value) bool {
	return slices.ContainsFunc(values, func(other secrets.Value) bool { return other.Text == v.Text })
}
