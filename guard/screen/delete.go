package screen

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func (c *check) deleteAll(s *shell.Scope, operands []string, recursive bool) {
	for _, operand := range operands {
		c.delete(s, operand, recursive)
	}
}

// delete judges the removal of a path as a command spells it.
func (c *check) delete(s *shell.Scope, written string, recursive bool) {
	if written == "" || !c.budget.Spend(len(written)+8*lookupCost) {
		return
	}
	c.mayChange(s)
	c.noteExplicit(s, written)
	// A drive after a backslash is what is left of \"C:\.
	isLeftOfQuote := s.Dialect == Cmd && written[0] == '/' && hasDrive(written[1:])
	isRoot := written == "/" || strings.HasPrefix(written, "//")
	if isLeftOfQuote || c.brokenQuote && isRoot {
		c.report(s, rules.NestedQuote, "")
	}
	if shell.Opaque(c.Absolute(s, written)) {
		c.deleteUnknown(s, written, recursive)
	} else {
		p := c.locate(s, written)
		c.deleteKnown(s, p, recursive)
		if recursive && strings.HasSuffix(written, "/") && shell.Wild(p) {
			c.deleteLinked(s, p)
		}
	}
	c.deleteAfterFailedCd(s, written, recursive)
}

// deleteAfterFailedCd judges a delete where the shell still is, if it has tried to enter a folder that is not there.
func (c *check) deleteAfterFailedCd(s *shell.Scope, written string, recursive bool) {
	// A stored script may have made the folder by a step that the screen cannot follow.
	if s.Stranded == "" || s.Script != "" && !strings.Contains(s.Dir, shell.Unset) {
		return
	}
	if c.exists(s, s.Dir) || !shell.Literal(strings.ReplaceAll(s.Dir, shell.Unset, "")) {
		return
	}
	failed := s.Subshell()
	failed.Dir, failed.Stranded = s.Stranded, ""
	p := c.Absolute(failed, written)
	if p != c.Absolute(s, written) && !shell.Opaque(p) && (everything(path.Base(p)) || c.exists(s, p)) {
		c.deleteKnown(failed, c.locate(failed, written), recursive)
	}
}

// noteExplicit records where the command line itself asks for a delete. A stored script's is a step in its own work.
func (c *check) noteExplicit(s *shell.Scope, written string) {
	if c.inCheckpoint == nil || s.Script != "" {
		return
	}
	folder, _ := splitPattern(c.locate(s, written))
	if folder == "" {
		folder = c.resolve(s, s.Dir)
	}
	if onDisk(s, folder) {
		c.changes.Explicit = append(c.changes.Explicit, native(folder))
	}
}

// deleteLinked judges a pattern such as */, whose slash leads into the links that it matches.
func (c *check) deleteLinked(s *shell.Scope, pattern string) {
	matches, _ := c.expand(s, pattern)
	for _, match := range matches {
		if info := c.lstat(s, match); info != nil && info.Mode()&fs.ModeSymlink != 0 && c.isFolder(s, match) {
			c.deleteKnown(s, c.resolve(s, match), true)
		}
	}
}

// locate returns the entry that deleting or renaming written acts on.
func (c *check) locate(s *shell.Scope, written string) string {
	p := c.Absolute(s, written)
	folder, pattern := splitPattern(p)
	switch {
	case pattern != "":
		return strings.TrimSuffix(c.resolve(s, folder), "/") + "/" + pattern
	case strings.HasSuffix(written, "/") || path.Base(written) == ".":
		return c.resolve(s, p)
	}
	return c.entry(s, p)
}

func (c *check) deleteUnknown(s *shell.Scope, written string, recursive bool) {
	p := c.Absolute(s, written)
	unset := strings.Contains(p, shell.Unset)
	mayBeChecked := s.Script != "" && s.Doubt != 0 // by a condition of the script
	if empty := strings.ReplaceAll(written, shell.Unset, ""); unset && empty != "" && recursive && !mayBeChecked {
		if rule, what := c.catastrophe(s, c.Absolute(s, empty), true); rule != nil {
			c.report(s, rules.EmptyVariable, what)
		}
	}
	folder, pattern := splitPattern(p)
	if folder != "" {
		folder = c.resolve(s, folder)
		p = strings.TrimSuffix(folder, "/") + "/" + pattern
	}
	_, inProject := c.relative(s, folder)
	name := path.Base(p)
	switch {
	case s.Script != "", s.Machine != nil && s.Machine.Disposable && len(s.Machine.Binds) == 0:
	case folder != "" && (c.refusesSource(s, folder) || c.temporary(s, p) || c.regenerated(s, p) || c.recoverable(s, folder)):
	case isCacheName(name), !unset && shell.In(name, "dist build obj coverage"), !recursive && isLeftover(name):
	case !recursive && inProject && !strings.Contains(pattern, "/") && hasExtension(name):
	default:
		c.report(s, rules.Unresolved, written)
	}
}

// catastrophe returns the rule for a removal that takes a system, a home or a workspace.
func (c *check) catastrophe(s *shell.Scope, p string, recursive bool) (rule *rules.Rule, what string) {
	folder, pattern := splitPattern(p)
	takesAll := pattern == "" && recursive || pattern != "" && everything(pattern)
	if folder == "" || !takesAll {
		return nil, ""
	}
	what = folder
	if pattern != "" {
		what = "everything in " + folder
	}
	deep := recursive || strings.Contains(pattern, shell.Tree)
	switch guard := c.machine(s).Match(folder, true); {
	case guard != nil && guard.FolderOnly, guard != nil && guard.ID == "system" && strings.Count(folder, "/") <= 2:
		return rules.WipeSystem, what + ", which is " + guard.Reason
	case s.Machine == nil && within(c.realHome(), folder):
		return rules.WipeSystem, what + ", the home folder"
	case s.Machine != nil || !deep || c.temporary(s, folder):
		return nil, ""
	case within(c.realRoot(), folder), within(c.root, folder), c.holdsMount(folder):
		return rules.WipeWorkspace, what + ": the whole workspace"
	case strings.EqualFold(path.Base(folder), ".git") && !c.cached(folder),
		strings.EqualFold(path.Base(parent(folder)), ".git") && shell.In(path.Base(folder), "objects refs logs"):
		return rules.WipeWorkspace, what + ": the repository's history"
	}
	return nil, ""
}

func (c *check) deleteKnown(s *shell.Scope, p string, recursive bool) {
	s, p = c.local(s, p)
	if s.Machine != nil && s.Machine.Disposable {
		c.deleteBinds(s, p, recursive)
		return
	}
	c.deleteMoved(s, p)
	if rule, what := c.catastrophe(s, p, recursive); rule != nil {
		c.report(s, rule, what)
		return
	}
	if c.temporary(s, p) {
		return
	}
	if s.Machine != nil {
		c.deleteRemote(s, p, recursive)
		return
	}
	if shell.Literal(p) {
		c.deleteEntry(s, p, recursive)
	} else {
		c.deleteMatches(s, p, recursive)
		for _, beyond := range c.beyondLinks(s, p) {
			c.deleteMatches(s, beyond, recursive)
		}
	}
}

// deleteBinds judges what a delete in a new container takes from this machine.
func (c *check) deleteBinds(s *shell.Scope, p string, recursive bool) {
	folder, pattern := splitPattern(p)
	for _, bind := range s.Machine.Binds {
		if recursive && within(bind.Inside, folder) && (pattern == "" || everything(pattern)) {
			c.deleteKnown(s, bind.Inside, true)
		}
	}
}

// deleteMoved judges what the command has moved into p, before deleting it there.
func (c *check) deleteMoved(s *shell.Scope, p string) {
	folder, _ := splitPattern(p)
	moved := c.moved
	c.moved = nil
	for _, m := range moved {
		if c.budget.Spend(16) && s.Machine == nil && within(m.to, folder) {
			c.deleteKnown(s, m.from, true)
		}
	}
	c.moved = moved
}

func (c *check) deleteRemote(s *shell.Scope, p string, recursive bool) {
	// Tools leave their screenshots and dumps in these folders of an Android device.
	scratch := within(p, "/data/local/tmp") || parent(p) == "/sdcard" && shell.Literal(p) && !recursive
	mayBeFolder := recursive && !hasExtension(p)
	if !scratch && !c.regenerated(s, p) && (!isLeftover(p) || mayBeFolder) {
		c.report(s, rules.DeleteRemote, p)
	}
}

func (c *check) deleteEntry(s *shell.Scope, p string, recursive bool) {
	info := c.lstat(s, p)
	_, ownFile := c.written[p]
	if c.refusesChange(s, p, removing) || c.mounted(s, p) {
		return
	}
	if info == nil && (ownFile || s.Script != "" || recursive && c.ignored(p)) {
		return
	}
	isFolder := !hasExtension(p) && !isLeftover(p) // All that can be told of one that is not there.
	if info != nil {
		isFolder = info.IsDir()
	}
	tree := recursive && isFolder
	if tree && c.refusesTree(s, p) {
		return
	}
	isOtherProject := tree && !within(p, c.realRoot()) && config.IsProjectRoot(native(p))
	if !isOtherProject && c.checkpointed(s, p) {
		if tree {
			c.deletesSecretsIn(s, p)
		}
		return
	}
	if info != nil && (tree || !info.IsDir()) {
		c.note(s, Deletes, p, false)
	}
	switch {
	case c.regenerated(s, p), info != nil && info.Mode()&(fs.ModeSymlink|fs.ModeSocket|fs.ModeNamedPipe|fs.ModeIrregular) != 0:
	case tree && c.generated(p):
	case tree && info == nil && onDisk(s, p):
		c.report(s, rules.DeleteMissing, c.shown(p))
	case tree:
		c.reportTree(s, p)
	case c.outside(s, p) && !isLeftover(p):
		c.report(s, rules.DeleteOutside, p)
	case info != nil && !info.IsDir() && !isLeftover(p):
		c.count(s, info.Size())
	}
}

// count adds a single file to the command's blast radius.
func (c *check) count(s *shell.Scope, size int64) {
	c.radius.Files++
	c.radius.Bytes += size
	if c.radius.Over(c.settings) {
		c.report(s, rules.DeleteTree, "at least "+c.radius.String())
	}
}

// generated reports whether git ignores a folder whose name may be a source's or a build's.
func (c *check) generated(p string) bool {
	return shell.In(path.Base(p), "lib libs es esm cjs umd bundle types typings gen generated public docs site release") && c.ignored(p)
}

// byproducts reports whether what a search by name finds is the output of tools.
func (c *check) byproducts(p string, matches []string) bool {
	if len(matches) == 0 {
		return strings.HasPrefix(path.Base(p), shell.Star+".") && !hasExtension(p) && !everything(strings.TrimSuffix(path.Base(p), shell.Some))
	}
	return len(matches) <= c.settings.MaxFiles && !slices.ContainsFunc(matches, func(match string) bool { return !c.ignored(match) })
}

func (c *check) outside(s *shell.Scope, p string) bool {
	if _, inside := c.relative(s, p); inside {
		return false
	}
	if hasDrive(p) == hasDrive(c.root) {
		return true
	}
	// A Windows path cannot be compared with a project on another kind of host.
	profile := profileAround(p)
	return profile == "" || strings.Count(p, "/") <= 4 || strings.HasPrefix(p, profile+"/.") || within(p, profile+"/Documents")
}

func (c *check) reportTree(s *shell.Scope, p string) {
	subject := c.shown(p)
	if !c.outranked(rules.DeleteTree) && c.lstat(s, p) != nil {
		switch radius := c.measure(p); {
		case radius.Files == 0 && radius.Err == nil && radius.Guarded == nil && holdsFile(p):
			return // nothing in it counts toward a hold
		case radius.Files > 0:
			subject += " (" + radius.String() + ")"
		}
	}
	c.report(s, rules.DeleteTree, subject)
}

func (c *check) deleteMatches(s *shell.Scope, p string, recursive bool) {
	folder, pattern := splitPattern(p)
	if c.refusesChange(s, folder, changingInside) || c.refusesPattern(s, p) {
		return
	}
	sweeping := strings.Contains(pattern, shell.Tree)
	harmless := c.recoverable(s, folder) || c.regenerated(s, p) ||
		isLeftover(p) && (!sweeping || !c.outside(s, folder) || shell.In(extension(p), litter))
	if harmless && (sweeping || c.cached(p)) {
		c.noteSweep(s, p)
		return
	}
	matches, complete := c.expand(s, p)
	broad := sweeping || everything(strings.ReplaceAll(pattern, shell.Some, "")) || recursive && !hasExtension(p) && len(matches) == 0 ||
		c.takesAuthored(s, p, matches)
	switch {
	case harmless, s.Script != "" && len(matches) == 0 && complete, c.generated(folder):
	case sweeping && !recursive && complete && !c.outside(s, folder) && c.byproducts(p, matches):
	case broad, len(matches) > c.settings.MaxFiles, !complete && onDisk(s, folder):
		c.reportTree(s, p)
	case c.outside(s, folder):
		c.report(s, rules.DeleteOutside, p)
	}
	for _, match := range matches {
		if !c.budget.Spend(16) || c.outranked(rules.DeleteTree) {
			return
		}
		// Listing a match has been paid for, so that many files alone do not make a command too complex.
		left := c.budget.Left
		if c.generated(folder) {
			c.note(s, Deletes, match, false)
		} else {
			c.deleteKnown(s, c.entry(s, match), recursive)
		}
		c.budget.Left = left
	}
}

// noteSweep notes what a search deletes that passes by its name alone, which is no proof that nobody would miss it.
func (c *check) noteSweep(s *shell.Scope, p string) {
	if folder, _ := splitPattern(p); c.recoverable(s, folder) {
		return
	}
	for _, match := range c.expandAside(s, p) {
		c.note(s, Deletes, match, false)
	}
}

// takesAuthored reports whether a pattern is all of a folder's source files or
// documents of one type, and they are not the output of a tool.
func (c *check) takesAuthored(s *shell.Scope, p string, matches []string) bool {
	if strings.TrimSuffix(path.Base(p), shell.Some) != shell.Star+path.Ext(strings.TrimSuffix(p, shell.Some)) || !shell.In(extension(p), authored) {
		return false
	}
	if len(matches) == 1 && c.tracked(matches[0]) { // no more than naming that file
		return false
	}
	return s.Script == "" && (len(matches) == 0 || !c.ignored(matches[0]))
}
