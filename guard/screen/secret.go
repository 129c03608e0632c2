package screen

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Reading a secret is harmless as long as it goes to a program. So a secret
// travels through pipes and variables as a mark, and is reported only where it
// reaches the agent or the network.

// origin is where a secret came from.
type origin struct {
	name     string
	calls    [][]string
	variable string // if it is a variable's value
	isKept   bool   // it is read from a store, where a secret may lie under any name
}

// secret returns mark, and remembers what it stands for.
func (c *check) secret(mark, name string) string { return c.secretFrom(mark, origin{name: name}) }

func (c *check) secretFrom(mark string, from origin) string {
	from.calls = slices.Clone(c.calls)
	c.origins[mark] = from
	return mark
}

// printed judges output that the agent will see.
func (c *check) printed(s *shell.Scope, output string) {
	c.leaked(s, output, shell.SecretFile, rules.SecretFile)
	c.leaked(s, output, shell.SecretValue, rules.SecretValue)
	c.leaked(s, output, shell.Environment, rules.Environment)
}

func (c *check) leaked(s *shell.Scope, value, mark string, rule *rules.Rule) {
	if strings.Contains(value, mark) {
		if c.origins[mark].isKept {
			rule = rules.TrashRead
		}
		current := c.calls
		c.calls = slices.Concat(current, c.origins[mark].calls)
		c.report(s, rule, c.origins[mark].name)
		c.calls = current
	}
}

// Read implements shell.Host. It opens no ordinary file: see contents.
func (c *check) Read(s *shell.Scope, written string) string {
	if written == "-" || written == "/dev/stdin" {
		return s.Stdin
	}
	p := c.Absolute(s, written)
	if content, ok := c.written[p]; ok && (!c.isSecret(s, p) || c.appended[p] == nil && c.lstat(s, p) == nil) {
		if !c.budget.Scan(content) {
			return shell.Unknown
		}
		return content
	}
	if within(p, "/proc") && path.Base(p) == "environ" {
		return c.secret(shell.Environment, "")
	}
	if c.inTrash(s, p) {
		return c.secretFrom(shell.SecretFile, origin{name: "a file in guardian's trash", isKept: true})
	}
	if found := cmp.Or(c.secretAmong(s, p), c.copiedSecret(s, p)); found != "" {
		return c.secret(shell.SecretFile, c.shown(found))
	}
	if !onDisk(s, p) || len(c.unread) == shell.FileMarks {
		return shell.Unknown
	}
	c.unread = append(c.unread, p)
	return shell.Unknown + string(shell.FirstFile+rune(len(c.unread)-1))
}

// inTrash reports whether p is or lies in a store or a pool, wherever that is.
func (c *check) inTrash(s *shell.Scope, p string) bool {
	if s.Machine != nil || !strings.Contains(p, "guardian") && c.settings.TrashDir == "" {
		return false
	}
	if strings.Contains(p+"/", ".guardian/") || strings.Contains(p+"/", "/.guardian-store/") || strings.Contains(p, "/.guardian-pool-") {
		return true
	}
	if runtime, err := config.RuntimePath(); err == nil && within(p, paths.Normal(runtime)+"/stores") {
		return true
	}
	stores := paths.Normal(records.Path("stores"))
	data := parent(stores)
	return within(p, stores) || same(p, data) || within(p, data+"/"+shell.Star) || strings.HasPrefix(p, data+"/"+shell.Tree) ||
		c.settings.TrashDir != "" && within(p, paths.Normal(c.settings.TrashDir))
}

// copiedSecret returns the secret of which the command has made p a copy, or "".
func (c *check) copiedSecret(s *shell.Scope, p string) string {
	if original := c.original(p); original != p && c.lstat(s, original) != nil {
		return c.secretAmong(s, original)
	}
	return ""
}

// contents reads the files that value stands for, now that it is to be run.
func (c *check) contents(value string) string {
	for i, p := range c.unread {
		if mark := shell.Unknown + string(shell.FirstFile+rune(i)); strings.Contains(value, mark) {
			if text, ok := readText(p); ok && c.budget.Spend(len(text)) {
				value = strings.Replace(value, mark, text, 1)
			}
		}
	}
	return value
}

// readText returns a regular text file that is short enough to screen.
func readText(p string) (string, bool) {
	data, err := paths.ReadPath(paths.Resolve(native(p)), shell.MaxLength)
	if err == nil {
		data, err = config.DecodeText(data)
	}
	if err != nil || slices.Contains(data[:min(len(data), 512)], 0) {
		return "", false
	}
	return shell.Plain(strings.ReplaceAll(string(data), "\r\n", "\n")), true
}

// secretAmong returns a secret file that p names or matches, or "".
func (c *check) secretAmong(s *shell.Scope, p string) string {
	candidates := []string{p}
	if shell.Wild(p) {
		candidates = []string{secretExample(p)}
		if !strings.Contains(p, shell.Tree) && !strings.Contains(p, shell.Some) {
			matches, _ := c.expand(s, p)
			candidates = append(candidates, slices.DeleteFunc(matches, func(match string) bool {
				return len(matches) > 16 && paths.Named(match, false) == nil
			})...)
		}
	}
	if i := slices.IndexFunc(candidates, func(p string) bool { return p != "" && c.isSecret(s, p) }); i >= 0 {
		return candidates[i]
	}
	return ""
}

// isSecret reports whether an agent may not be shown p.
func (c *check) isSecret(s *shell.Scope, p string) bool {
	guard := c.guardOf(s, p, writing)
	switch {
	case guard != nil && guard.Secret:
		return !c.allowed(p)
	case !onDisk(s, p):
		return false
	case strings.HasSuffix(p, gitSettings):
		return len(secretKeys(p)) > 0
	case c.lstat(s, p) == nil:
		// It may be there by the time it is read, or the shell may be in another folder.
		guard = c.machine(s).Match(p, false)
		return guard != nil && guard.Secret && guard.Presumed && !c.declaredHarmless(p) && !c.allowed(p)
	}
	return c.budget.Spend(lookupCost) && c.pathRules().SecretAbsolute(native(p)) != nil && !c.allowed(p)
}

// secretExample returns a usual secret's path that the pattern p is aimed at, or "".
func secretExample(p string) string {
	folder, name := path.Split(strings.ReplaceAll(p, shell.Some, ""))
	folder = strings.NewReplacer(shell.Tree+"/", "", shell.Star, "x").Replace(folder)
	examples := ".env .env.local .env.production"
	switch {
	case strings.HasSuffix(folder, "/.ssh/"):
		examples = "id_rsa id_ed25519"
	case strings.HasSuffix(folder, "/.aws/"):
		examples = "credentials"
	case !strings.Contains(name, "env") && !strings.HasPrefix(name, ".e"):
		return ""
	}
	for example := range strings.FieldsSeq(examples) {
		if len(name) < 64 && shell.Match(name, example) {
			return folder + example
		}
	}
	return ""
}

func (c *check) printenv(k call) string {
	names := gnu("").Parse(k.args).Operands
	if len(names) == 0 {
		return c.secret(shell.Environment, "") + "\n"
	}
	var out strings.Builder
	for _, name := range names {
		if value := k.Get(name); c.budget.Spend(len(value)) {
			out.WriteString(value + "\n")
		}
	}
	return out.String()
}

// export judges export with arguments that come from a command.
func (c *check) export(k call) string {
	c.leaked(k.Scope, strings.Join(k.args, ""), shell.SecretFile, rules.ExportFile)
	return ""
}
