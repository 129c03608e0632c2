package screen

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// transfer is a parsed cp, mv, ln or install.
type transfer struct {
	argv.Args
	sources    []string
	target     string
	intoFolder bool
}

func (c *check) parseTransfer(k call) transfer {
	t := transfer{Args: gnu("-t -S -m -o -g --target-directory --suffix --mode --owner --group").Parse(k.args)}
	operands := t.Operands
	t.target = t.Value("-t --target-directory")
	if t.target == "" && len(operands) > 1 {
		t.target, operands = operands[len(operands)-1], operands[:len(operands)-1]
		// A pattern may be a loop's variable, and so stand for one file at a time. Where the disk can tell, it does.
		seemsFolder := !hasExtension(t.target) && !onDisk(k.Scope, c.Absolute(k.Scope, t.target))
		t.intoFolder = len(operands) > 1 || !shell.Literal(operands[0]) && seemsFolder
	} else {
		t.intoFolder = true
	}
	if t.target == "" || t.Help() {
		return transfer{}
	}
	for _, operand := range operands {
		t.sources = append(t.sources, c.sourcesOf(k.Scope, operand)...)
	}
	return t
}

// sourcesOf returns what an operand matches, unless those are none or too many to judge one by one.
func (c *check) sourcesOf(s *shell.Scope, operand string) []string {
	if shell.Wild(operand) {
		if matches, _ := c.expand(s, c.Absolute(s, operand)); len(matches) > 0 && len(matches) <= c.settings.MaxFiles {
			return matches
		}
	}
	return []string{operand}
}

// landing returns where one of a transfer's sources ends up.
func (c *check) landing(k call, t transfer, source string) string {
	if t.Has("-T --no-target-directory") {
		return c.Absolute(k.Scope, t.target)
	}
	return c.destination(k.Scope, source, t.target, t.intoFolder)
}

func (c *check) copy(k call) string {
	t := c.parseTransfer(k)
	if t.Has("-d --directory") && k.name == "install" {
		return ""
	}
	var out strings.Builder
	for _, source := range t.sources {
		content := c.Read(k.Scope, source)
		to := c.landing(k, t, source)
		switch {
		case shell.In(t.target, "/dev/stdout /dev/stderr /dev/tty"):
			out.WriteString(content)
		case isDevice(t.target):
			c.modify(k.Scope, t.target, copying)
		case t.Has("-n --no-clobber") && c.exists(k.Scope, to):
		default:
			c.copied(k.Scope, to, content)
			c.written[to] = content
			c.modify(k.Scope, to, copying)
			c.copyOver(k.Scope, c.Absolute(k.Scope, source), to)
		}
	}
	return out.String()
}

// copyOver judges the files that copying one folder onto another replaces.
func (c *check) copyOver(s *shell.Scope, from, to string) {
	if shell.Literal(from) && c.isFolder(s, from) {
		c.copiedTrees = append(c.copiedTrees, move{from, to})
	}
	if !c.isFolder(s, to) || !c.isFolder(s, from) || !onDisk(s, from) || c.temporary(s, to) {
		return
	}
	from = c.resolve(s, from)
	// Even in a mount, a link among the replaced files may lead out of it.
	unjudged := c.regenerated(s, to) || c.mounted(s, c.resolve(s, to))
	left, entries := c.budget.Left, &c.listing
	if unjudged {
		entries = &c.aside
	}
	// A folder that cannot be read is one that the copy cannot read either.
	_ = filepath.WalkDir(native(from), func(name string, entry fs.DirEntry, err error) error {
		switch target := to + "/" + strings.TrimPrefix(filepath.ToSlash(name[len(from):]), "/"); {
		case !entries.take():
			return fs.SkipAll
		case err != nil, entry.IsDir():
		case unjudged:
			c.noteWrite(s, c.resolve(s, target), copying)
		default:
			c.modifyFile(s, target, copying)
		}
		c.budget.Left = left
		return nil
	})
}

func (c *check) move(k call) string {
	t := c.parseTransfer(k)
	for _, source := range t.sources {
		if t.target == "/dev/null" {
			c.delete(k.Scope, source, true)
			continue
		}
		to := c.landing(k, t, source)
		if t.Has("-n --no-clobber") && c.exists(k.Scope, to) {
			continue
		}
		c.written[to] = c.Read(k.Scope, source)
		c.modify(k.Scope, to, copying)
		c.moveAway(k.Scope, source, to)
	}
	return ""
}

// moveAway judges the loss of a source's name, as a command spells it, by a move to the absolute path to.
func (c *check) moveAway(s *shell.Scope, source, to string) {
	from := c.locate(s, source)
	if shell.Opaque(from) {
		return
	}
	// Gathering a project's files into a folder is ordinary; moving the project is not.
	if rule, what := c.catastrophe(s, from, true); rule == rules.WipeSystem || rule != nil && shell.Literal(from) {
		c.report(s, rule, what)
	}
	if s.Machine == nil && !shell.Literal(from) {
		c.moveMatches(s, from, to)
	}
	if s.Machine != nil || !shell.Literal(from) || c.refusesChange(s, from, removing) || c.refusesTree(s, from) {
		return
	}
	if c.lstat(s, from) != nil {
		c.note(s, Deletes, from, c.isSafeLanding(s, to))
	}
	if c.regenerated(s, from) && !c.exists(s, to) {
		c.made[c.entry(s, to)] = true
	} else {
		c.moved = append(c.moved, move{from, c.entry(s, to)})
	}
}

// moveMatches notes the move of a pattern's matches. Only into a folder do they keep their names, and so stay apart.
func (c *check) moveMatches(s *shell.Scope, pattern, to string) {
	staysApart := path.Base(to) == path.Base(pattern) && !strings.Contains(pattern, shell.Tree)
	for _, match := range c.expandAside(s, pattern) {
		left := c.budget.Left
		landing := parent(to) + "/" + path.Base(match)
		c.note(s, Deletes, c.entry(s, match), staysApart && c.isSafeLanding(s, landing))
		if staysApart {
			c.noteWrite(s, landing, copying)
		}
		c.budget.Left = left
	}
}

// isSafeLanding reports whether a move to p loses nothing: the name is known and free,
// and lies in no place where a delete would pass unasked and unkept.
func (c *check) isSafeLanding(s *shell.Scope, p string) bool {
	isFree := shell.Literal(p) && c.lstat(s, p) == nil && !c.movedTo(c.entry(s, p))
	return isFree && !c.inTemporaryFolder(s, p) && !c.cached(p)
}

func (c *check) link(k call) string {
	t := c.parseTransfer(k)
	for _, source := range t.sources {
		if to := c.landing(k, t, source); t.Has("-f --force") || !c.exists(k.Scope, to) {
			c.written[to] = c.Read(k.Scope, source)
			c.modify(k.Scope, to, copying)
			if t.Has("-s --symbolic") && onDisk(k.Scope, to) {
				switch {
				case t.Has("-r --relative"):
					source = c.Absolute(k.Scope, source)
				case !strings.HasPrefix(source, "/"):
					source = c.resolve(k.Scope, parent(to)) + "/" + source
				}
				c.resolved[to] = c.resolve(k.Scope, path.Clean(source))
			}
		}
	}
	return ""
}

// remotePath splits host:path.
func remotePath(operand string) (p string, remote bool) {
	host, p, found := strings.Cut(operand, ":")
	if !found || hasDrive(operand) || strings.Contains(host, "/") {
		return operand, false
	}
	return p, true
}

func (c *check) rsync(k call) string {
	a := argv.Syntax{Valued: "-e -f -T -B --rsh --exclude --include --filter --exclude-from --include-from --files-from --backup-dir --chmod --chown --port"}.Parse(k.args)
	if len(a.Operands) < 2 || a.Has("-n --dry-run --list-only") {
		return ""
	}
	s, sources := k.Scope, a.Operands[:len(a.Operands)-1]
	target, remote := remotePath(a.Operand(len(sources)))
	if remote {
		s = s.Elsewhere(&shell.Machine{}, remoteHome)
	}
	deletes := a.Has("--del --delete --delete-before --delete-during --delete-delay --delete-after --delete-excluded") && !a.Has("-b --backup --backup-dir")
	moves := a.Has("--remove-source-files") && !a.Has("-f --filter --include --include-from --files-from")
	for _, source := range sources {
		into := cmp.Or(target, ".")
		if !strings.HasSuffix(source, "/") && shell.Literal(source) {
			into += "/" + path.Base(source)
		}
		switch {
		case deletes:
			c.mirror(s, into)
			if a.Has("-K --keep-dirlinks") {
				for _, folder := range c.linkedFolders(s, into) {
					c.mirror(s, folder)
				}
			}
		case remote, a.Has("--ignore-existing"):
		case strings.HasSuffix(source, "/"):
			c.copyOver(s, c.Absolute(s, source), c.Absolute(s, into))
		default:
			c.copyHere(s, source, target, len(sources) > 1)
		}
		if _, elsewhere := remotePath(source); moves && !elsewhere {
			c.moveAway(k.Scope, source, c.Absolute(s, into))
			if a.Has("-L -k --copy-links --copy-dirlinks --copy-unsafe-links") {
				c.deleteAll(k.Scope, c.linkedFolders(k.Scope, source), true)
			}
		}
	}
	return ""
}

func (c *check) scp(k call) string {
	a := argv.Syntax{Valued: "-c -D -F -i -J -l -o -P -S -X"}.Parse(k.args)
	last := len(a.Operands) - 1
	if target, remote := remotePath(a.Operand(last)); last > 0 && !remote {
		for _, source := range a.Operands[:last] {
			c.copyHere(k.Scope, source, target, last > 1)
		}
	}
	return ""
}

// copyHere judges a copy to this machine, of a source that may be on another.
func (c *check) copyHere(s *shell.Scope, source, target string, intoFolder bool) {
	if p, remote := remotePath(source); remote {
		c.modify(s, c.destination(s, p, target, intoFolder), copying)
		return
	}
	for _, source := range c.sourcesOf(s, source) {
		from := c.Absolute(s, source)
		if c.isFolder(s, from) {
			c.copyOver(s, from, c.destination(s, source, target, true))
		} else if c.exists(s, from) || hasExtension(from) {
			c.modify(s, c.destination(s, source, target, intoFolder), copying)
		}
	}
}

func (c *check) robocopy(k call) string {
	a := argv.Syntax{Slashes: true}.Parse(k.args)
	if a.Has("/l") || len(a.Operands) < 2 {
		return ""
	}
	if a.Has("/mir /purge") {
		c.mirror(k.Scope, a.Operand(1))
	}
	if a.Has("/move") && len(a.Operands) == 2 {
		c.moveAway(k.Scope, a.Operand(0), c.Absolute(k.Scope, a.Operand(1)))
	}
	return ""
}

// mirror judges a copy that deletes whatever else is in its target.
func (c *check) mirror(s *shell.Scope, target string) {
	p := c.real(s, target)
	if rule, what := c.catastrophe(s, p, true); rule != nil {
		c.report(s, rule, what)
	}
	switch {
	case shell.Opaque(p) && s.Script != "", c.temporary(s, p):
		return
	case c.regenerated(s, p):
	case s.Machine == nil && c.refusesChange(s, p, changingInside), c.recoverable(s, p):
		return
	default:
		c.report(s, rules.SyncDelete, c.shown(p))
	}
	if c.isFolder(s, p) {
		c.note(s, Overwrites, p, false)
	}
}

// destination returns where source lands when it is copied or moved to target.
func (c *check) destination(s *shell.Scope, source, target string, folder bool) string {
	p := c.Absolute(s, target)
	if folder || strings.HasSuffix(target, "/") || path.Base(target) == "." || c.isFolder(s, p) {
		return paths.Normal(p + "/" + path.Base(strings.ReplaceAll(source, `\`, "/")))
	}
	return p
}
