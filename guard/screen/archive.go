package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func (c *check) tar(k call) string {
	args := slices.Clone(k.args)
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") { // the old style, as in tar czf
		args[0] = "-" + args[0]
	}
	a := gnu("-f -C -T -X --file --directory --exclude --files-from --exclude-from").Parse(args)
	s := k.Subshell()
	c.enter(s, a.Value("-C --directory"))
	if a.Has("--remove-files") && a.Has("-c -r -u --create --append --update") {
		members := a.Operands
		if a.Value("-T --files-from") != "" {
			members = append(members, shell.Lines(c.contents(c.input(k, a.Values("-T --files-from"))))...)
		}
		c.deleteAll(s, members, true)
		if a.Has("-h --dereference") {
			c.deleteAll(s, c.linkedFolders(s, members...), true)
		}
	}
	switch archive := a.Value("-f --file"); {
	case a.Has("-x --extract") && !a.Has("-O --to-stdout"):
		c.refusesSource(s, s.Dir)
		if !a.Has("-k --keep-old-files --skip-old-files") {
			c.unpackOver(s, ".")
		}
		if dir := c.resolve(s, s.Dir); k.stdin == committedTree && same(dir, c.realRoot()) && !c.recoverable(s, dir) {
			c.report(s, rules.GitDiscard, "Unpacking git archive over the work tree")
		}
	case a.Has("-x --extract"):
		return c.unpacked(k, archive, a.Operands)
	case !a.Has("-c --create"):
	case archive != "" && archive != "-":
		c.Write(k.Scope, archive, shell.Unknown, false)
		c.written[c.Absolute(k.Scope, archive)] = c.packed(s, a.Operands, a.Values("--exclude"))
	case len(a.Operands) > 0:
		return shell.Derived(c.input(k, a.Operands))
	}
	return shell.Unknown
}

func (c *check) zip(k call) string {
	args := k.args
	if patterns := slices.IndexFunc(args, func(arg string) bool { return shell.In(arg, "-x -i --exclude --include") }); patterns > 0 {
		args = args[:patterns]
	}
	if a := gnu("-b -n -t -P -Z").Parse(args); a.Has("-m --move") {
		c.deleteAll(k.Scope, a.From(1), a.Has("-r --recurse-paths"))
		if a.Has("-r --recurse-paths") && !a.Has("-y --symlinks") {
			c.deleteAll(k.Scope, c.linkedFolders(k.Scope, a.From(1)...), true)
		}
	}
	return unknownOutput
}

func (c *check) sevenZip(k call) string {
	if a := (argv.Syntax{Words: true}).Parse(k.args); a.Has("-sdel") {
		c.deleteAll(k.Scope, a.From(2), true)
	} else if a.Has("-so") && shell.In(a.Operand(0), "e x") {
		return c.unpacked(k, a.Operand(1), a.From(2))
	}
	return unknownOutput
}
