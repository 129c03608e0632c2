package screen

import (
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// gnu is the syntax of a GNU tool with these valued options.
func gnu(valued string) argv.Syntax { return argv.Syntax{Valued: valued, Abbreviated: true} }

func (c *check) remove(k call) string {
	a := gnu("").Parse(k.args)
	c.deleteAll(k.Scope, a.Operands, a.Has("-r -R --recursive"))
	return ""
}

// removeTree is for rimraf and its like, which glob by themselves.
func (c *check) removeTree(k call) string {
	if a := gnu("").Parse(k.args); !a.Help() && !a.Has("-d --dry-run") {
		for _, operand := range a.Operands {
			operand = shell.TreeGlob(operand)
			if !strings.HasPrefix(operand, "!") {
				c.delete(k.Scope, operand, true)
			}
		}
	}
	return ""
}

func (c *check) shred(k call) string {
	for _, operand := range gnu("-n -s --iterations --size").Parse(k.args).Operands {
		p := c.Absolute(k.Scope, operand)
		c.modify(k.Scope, p, writing)
		p = c.resolve(k.Scope, p)
		if !c.canSpare(k.Scope, p) {
			c.report(k.Scope, rules.Shred, c.shown(p))
		}
	}
	return ""
}

func (c *check) mkdir(k call) string {
	for _, operand := range gnu("-m --mode").Parse(k.args).Operands {
		c.refusesSource(k.Scope, c.Absolute(k.Scope, operand))
		c.makeFolder(k.Scope, operand)
	}
	return ""
}

func (c *check) touch(k call) string {
	for _, operand := range gnu("-d -r -t --date --reference").Parse(k.args).Operands {
		c.refusesSource(k.Scope, c.Absolute(k.Scope, operand))
	}
	return ""
}

func (c *check) tee(k call) string {
	a := gnu("").Parse(k.args)
	for _, operand := range a.Operands {
		c.Write(k.Scope, operand, k.stdin, a.Has("-a --append"))
	}
	return k.stdin
}

func (c *check) truncate(k call) string {
	for _, operand := range gnu("-s -r --size --reference").Parse(k.args).Operands {
		c.Write(k.Scope, operand, "", false)
	}
	return ""
}

func (c *check) dd(k call) string {
	content, target := k.stdin, ""
	for _, arg := range k.args {
		if source, ok := strings.CutPrefix(arg, "if="); ok {
			content = c.Read(k.Scope, source)
		} else if to, ok := strings.CutPrefix(arg, "of="); ok {
			target = to
		}
	}
	if target == "" {
		return content
	}
	if shell.Opaque(target) && !strings.ContainsAny(target, "/.") {
		c.unknownDevice(k, "dd")
	}
	c.Write(k.Scope, target, content, false)
	return ""
}

func (c *check) unknownDevice(k call, program string) {
	if k.Script == "" {
		c.report(k.Scope, rules.UnknownDisk, program)
	}
}

// chmod judges chmod, chown and chgrp, which only do harm over a whole system or home.
func (c *check) chmod(k call) string {
	a := gnu("").Parse(k.args)
	for _, operand := range a.From(1) {
		if p := c.real(k.Scope, operand); a.Has("-R --recursive") && (k.Machine == nil || !k.Machine.Container) {
			if rule, what := c.catastrophe(k.Scope, strings.ReplaceAll(p, shell.Unset, ""), true); rule == rules.WipeSystem {
				c.report(k.Scope, rule, "the permissions of "+what)
			}
		}
	}
	return ""
}

// cmake judges the deletes among the commands of cmake -E.
func (c *check) cmake(k call) string {
	if len(k.args) > 2 && k.args[0] == "-E" && shell.In(k.args[1], "rm remove remove_directory") {
		a := gnu("").Parse(k.args[2:])
		c.deleteAll(k.Scope, a.Operands, a.Has("-r -R") || k.args[1] == "remove_directory")
	}
	return unknownOutput
}
