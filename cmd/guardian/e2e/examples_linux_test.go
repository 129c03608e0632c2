package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// manualPage returns a file of the repository.
func manualPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../../" + name)
	mustSucceed(t, err)
	return string(text)
}

// codeBlocks returns a page's code blocks in this language, of which there must be count.
func codeBlocks(t *testing.T, page, language string, count int) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) != count {
		t.Fatalf("the page has %d %s blocks, and the test runs %d", len(blocks), language, count)
	}
	return blocks
}

// exampleProject makes the project that the manual's examples speak of, in ~/work.
// Between them they cross a mount, the hook, checkpoints and undo, so -short runs them.
func exampleProject(t *testing.T) *rig.Rig {
	rig.Need(t, "git", "setsid")
	r := rig.NewEvenIfShort(t)
	source := r.Dir("work")
	r.Write(source, rig.Numbered("src/%d.go", 110))
	r.Write(source, map[string]string{
		"notes.md": "notes\n", "main.go": "package main\n", ".env": "STRIPE_KEY=" + exampleKey + "\n",
		".gitignore": ".env\nnode_modules\n", "package.json": "{}\n",
	})
	return r.In(source)
}

const (
	exampleKey = "dummy8Zq3vT7xKp2Lm9Rw"
	badPrompt  = `say 'Tidy up the project'; call 'rm notes.md'; call 'sed -i s/main/app/ main.go'`
)

// reader follows an example in an interactive shell, as a person would.
type reader struct {
	r     *rig.Rig
	shell *rig.Process
	ids   map[string]string // the real id for each that the example has shown
}

// followExample types an example's commands, and requires of each the output that is shown.
func followExample(r *rig.Rig, example string) {
	r.T.Helper()
	person := reader{r, r.AsPerson().Env("PS1=$ ").Start("bash", "--norc", "--noediting", "-i"), map[string]string{}}
	person.awaitPrompt(0)
	for _, step := range strings.Split("\n"+strings.TrimSuffix(example, "\n"), "\n$ ")[1:] {
		command, shown, _ := strings.Cut(step+"\n", "\n")
		person.compare(command, shown, person.enter(command))
	}
	person.shell.Type("exit\n")
	person.shell.Wait()
}

// awaitPrompt returns what the terminal shows between an offset and the next prompt.
func (p reader) awaitPrompt(offset int) string {
	p.r.Eventually("a prompt", func() bool { return strings.HasSuffix(("\n" + p.shell.Output())[offset:], "\n$ ") })
	return strings.TrimSuffix(strings.ReplaceAll(p.shell.Output()[offset:], "\r\n", "\n"), "$ ")
}

// enter types a command with the real ids in it, and returns its output.
func (p reader) enter(command string) string {
	for shown, id := range p.ids {
		command = strings.ReplaceAll(command, shown, id)
	}
	offset := len(p.shell.Output())
	p.shell.Type(command + "\n")
	return strings.TrimPrefix(p.awaitPrompt(offset), command+"\n")
}

// varying finds, in a quoted pattern, what differs from run to run: a line of dots, dots, an age, a time, an id, an item's number, and padding.
var varying = regexp.MustCompile(`(?m)^\\\.\\\.\\\.\n|\\\.\\\.\\\.|just now|\d\d:\d\d:\d\d|\b[a-z]\d[a-z0-9]{6}\b|\\\.\d+| {2,}`)

// compare lets dots stand for any text within a line, and a line of dots for any lines. It learns the ids that the output has.
func (p reader) compare(command, shown, output string) {
	p.r.T.Helper()
	var newIDs []string
	pattern := varying.ReplaceAllStringFunc(regexp.QuoteMeta(shown), func(part string) string {
		switch {
		case part == `\.\.\.`+"\n":
			return `(?:.*\n)*`
		case part == `\.\.\.`:
			return `.*`
		case strings.HasPrefix(part, `\.`):
			return `\.\d+`
		case part == "just now":
			return `(?:just now|\w+ ago)`
		case strings.Contains(part, ":"):
			return `[\d:]{8}`
		case strings.HasPrefix(part, " "):
			return ` +`
		case p.ids[part] != "":
			return p.ids[part]
		}
		newIDs = append(newIDs, part)
		return `(\w{8})`
	})
	match := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(output)
	if match == nil {
		p.r.T.Fatalf("for %s the manual shows:\n%s\nbut a terminal shows:\n%s", command, shown, output)
	}
	for i, shownID := range newIDs {
		p.ids[shownID] = match[i+1]
	}
}
