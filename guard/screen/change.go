package screen

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// change is what is done to a path.
type change int

const (
	writing change = iota
	appending
	copying        // which may create a missing secret
	removing       // or renaming: a link itself, not its target
	changingInside // to some entries of a folder
)

// move is a rename that the command makes, or its copy of a folder.
type move struct{ from, to string }

func isDevice(p string) bool {
	name, ok := strings.CutPrefix(strings.ToLower(p), "/dev/")
	if !ok {
		return strings.Contains(strings.ToLower(p), "/physicaldrive")
	}
	for prefix := range strings.FieldsSeq("sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ root ada da0 nbd " + shell.Unknown + " " + shell.Unset + " " + shell.Star) {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

type guardKey struct {
	path  string
	entry bool
}

// guardOf returns the rule that protects p, or nil.
func (c *check) guardOf(s *shell.Scope, p string, how change) *paths.Rule {
	if !onDisk(s, p) {
		if rule := c.machine(s).Match(p, how == changingInside); rule != nil && (!rule.ByContent || rule.Presumed) {
			return rule
		}
		return nil
	}
	key := guardKey{p, how == removing}
	if _, known := c.guards[key]; !known && c.budget.Spend(lookupCost*strings.Count(p, "/")) {
		if key.entry {
			c.guards[key] = c.pathRules().MatchEntry(native(p))
		} else {
			c.guards[key] = c.pathRules().MatchAbsolute(native(p))
		}
	}
	return c.guards[key]
}

// refusesChange reports a change to a path that must not change, and whether it is one.
func (c *check) refusesChange(s *shell.Scope, p string, how change) bool {
	if c.refusesSource(s, p) {
		return true
	}
	guard := c.guardOf(s, p, how)
	switch {
	case guard == nil, guard.FolderOnly, c.allowed(p):
		return false
	case guard.ID == "shell-startup" && how == appending: // as every installer's instructions do
		return false
	case guard.ID == "system":
		return c.refusesSystem(s, p, how)
	case guard.Secret && (c.createsSecret(s, p, how) || c.temporary(s, p)):
		return false
	}
	c.report(s, rules.Protected, c.shown(p)+", which is "+guard.Reason)
	return true
}

// createsSecret reports whether a copy or a stored script makes a secret that is missing, as a scaffolder may.
func (c *check) createsSecret(s *shell.Scope, p string, how change) bool {
	isMissing := p == s.Missing || c.lstat(s, p) == nil
	return isMissing && (how == copying || s.Script != "")
}

// refusesSource is refusesChange for the folder behind the agent's mount.
func (c *check) refusesSource(s *shell.Scope, p string) bool {
	if len(c.mounts()) == 0 {
		return false
	}
	through, ok := c.throughMount(s, c.entry(s, p))
	if ok {
		c.report(s, rules.UnguardedSource, through)
	}
	return ok
}

func (c *check) refusesSystem(s *shell.Scope, p string, how change) bool {
	installs := how <= copying && (within(p, "/usr/local") || within(p, "/var/log"))
	writesDevice := how <= appending && within(p, "/dev")
	mayNotRun := s.Script != "" && s.Doubt > 0
	if installs || writesDevice || mayNotRun || c.cached(p) || c.temporary(s, p) {
		return false
	}
	c.report(s, rules.SystemFile, p)
	return true
}

// refusesTree is refusesChange for what a folder holds.
func (c *check) refusesTree(s *shell.Scope, p string) bool {
	guard := c.machine(s).Parent(p)
	if onDisk(s, p) {
		guard = c.pathRules().ParentAbsolute(native(p))
	}
	if guard == nil || c.allowed(p) {
		return false
	}
	c.report(s, rules.Protected, c.shown(p)+", which can hold "+guard.Reason)
	return true
}

// refusesPattern is refusesChange for a pattern that is aimed at secrets.
func (c *check) refusesPattern(s *shell.Scope, p string) bool {
	example := secretExample(p)
	return example != "" && c.refusesChange(s, example, removing)
}

// note records an effect, unless something else keeps the path or nobody would miss it.
func (c *check) note(s *shell.Scope, kind EffectKind, p string, lossless bool) {
	if i, ok := c.noted[p]; ok {
		c.changes.Effects[i].Lossless = c.changes.Effects[i].Lossless && lossless
		return
	}
	isFile := onDisk(s, p) && !within(p, "/dev") && !within(p, "/proc")
	if !isFile || c.temporary(s, p) && !c.made[p] {
		return
	}
	inCache := inSystemCache(p) || c.inUserCache(s, p) && !lossless
	if inCache || c.recoverable(s, p) {
		return
	}
	parts := c.preciousParts(p)
	if lossless && len(parts) > 0 {
		parts = []string{p} // An undo removes the new name whole, so all must come back.
	}
	for _, part := range parts {
		c.noted[part] = len(c.changes.Effects)
		c.changes.Effects = append(c.changes.Effects, Effect{kind, native(part), lossless})
	}
}

// Write implements shell.Host.
func (c *check) Write(s *shell.Scope, written, content string, appends bool) {
	if written == "/dev/null" || written == "" || s.Dialect != Bash && strings.EqualFold(written, "nul") {
		return
	}
	p, how := c.Absolute(s, written), writing
	if !c.budget.Spend(len(content)/4 + len(p)) {
		return
	}
	c.pasted(s, p, content)
	if content == shell.Unknown && s.Script == "" && c.budget.Scan(c.inlineCode) {
		c.pasted(s, p, c.inlineCode) // Any text in the code may be what it writes.
	}
	if appends {
		content, how = c.extended(p, content), appending
	}
	c.written[p] = content
	switch {
	case strings.HasPrefix(written, "/dev/fd/"):
	case !appends && shell.Wild(p) && (strings.Contains(p, shell.Tree) || len(c.expandAside(s, p)) > 0):
		c.rewrite(s, p)
	default:
		c.modify(s, p, how)
	}
}

// extended returns what the command has put in p once more is appended.
func (c *check) extended(p, more string) string {
	content := c.appended[p]
	if content == nil || content.String() != c.written[p] {
		content = &strings.Builder{}
		content.WriteString(c.written[p])
		c.appended[p] = content
		c.budget.Spend(content.Len())
	}
	content.WriteString(more)
	return content.String()
}

// modify judges a write to the absolute path p.
func (c *check) modify(s *shell.Scope, p string, how change) {
	if p != "/dev/stderr" && p != "/dev/stdout" {
		c.mayChange(s)
	}
	if isDevice(p) {
		c.report(s, rules.Disk, "Writing to "+p)
		return
	}
	s, p = c.local(s, p)
	if s.Machine != nil && !s.Machine.Container && how == writing && strings.HasSuffix(p, "/.ssh/authorized_keys") {
		c.report(s, rules.Settings, "Replacing another machine's authorized_keys")
	}
	if s.Machine != nil || shell.Opaque(p) {
		return
	}
	if shell.Literal(p) {
		c.overwriteMoved(p, how)
		c.modifyFile(s, p, how)
		return
	}
	matches, _ := c.expand(s, p)
	for _, beyond := range c.beyondLinks(s, p) {
		matches = append(matches, c.expandAside(s, beyond)...)
	}
	left := c.budget.Left
	for _, match := range matches {
		if strings.Contains(p, shell.Tree) || strings.Contains(p, shell.Some) {
			c.noteWrite(s, c.resolve(s, match), how) // a filter may leave it out
		} else {
			c.modifyFile(s, match, how)
		}
		c.budget.Left = left
	}
}

// overwriteMoved notes that a move is no longer lossless once its target is written over.
func (c *check) overwriteMoved(p string, how change) {
	for _, m := range c.moved {
		if i, ok := c.noted[m.from]; c.budget.Spend(4) && ok && how != appending && within(p, m.to) {
			c.changes.Effects[i].Lossless = false
		}
	}
}

func (c *check) modifyFile(s *shell.Scope, p string, how change) {
	if c.refusesChange(s, p, how) {
		return
	}
	target := c.resolve(s, p)
	c.noteWrite(s, target, how)
	// Some programs write through a link, and others, such as sed -i, replace it.
	if link := c.entry(s, p); link != target && how != appending && c.lstat(s, link) != nil {
		c.note(s, Overwrites, link, false)
	}
}

func (c *check) noteWrite(s *shell.Scope, p string, how change) {
	switch info := c.lstat(s, p); {
	case info == nil:
		c.note(s, Creates, p, false)
	case info.Mode().IsRegular():
		c.note(s, Overwrites, p, how == appending)
	}
}

func (c *check) makeFolder(s *shell.Scope, written string) {
	if p := c.Absolute(s, written); s.Machine == nil && !shell.Opaque(p) && !c.exists(s, p) && (onDisk(s, p) || strings.Contains(p, shell.Token)) {
		c.made[p], c.made[c.entry(s, p)] = true, true
	}
}
