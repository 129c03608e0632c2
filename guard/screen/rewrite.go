package screen

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// Many programs change files as a side effect: they rewrite them in place, empty their output folder, or scaffold over what is there.

// rewriters change the files that they are given, unless told otherwise.
const rewriters = "mogrify jpegoptim optipng oxipng pngcrush sips dos2unix unix2dos recode rename prename detox black isort rustfmt " +
	"nbstripout mat2 jhead mp3gain metaflac id3v2 eyed3 sd fastmod rpl"

// files judges what a call does to files by the way.
func (g generalCall) files() {
	if g.Machine != nil || g.words.Rehearses() {
		return
	}
	for _, operand := range g.rewritten() {
		switch {
		case operand == shell.Unknown && g.Script == "" && shell.Literal(g.Dir) && g.strayed(g.Scope, g.resolve(g.Scope, g.Dir)):
			g.report(g.Scope, rules.Rewrite, "files in "+g.Dir)
		case shell.Wild(operand) || g.namesFolder(g.Scope, operand) || g.exists(g.Scope, g.Absolute(g.Scope, operand)): // The others may be the values of options.
			g.rewrite(g.Scope, operand)
		}
	}
	if g.writesDevice() {
		g.report(g.Scope, rules.Disk, g.name+" onto a device")
	}
	switch {
	case g.name == "unzip" && g.words.HasOption("o"):
		g.unpackOver(g.Scope, cmp.Or(append(g.words.Values("d"), ".")...))
	case g.name == "expand-archive" && g.words.HasOption("force"):
		g.unpackOver(g.Scope, cmp.Or(append(g.words.Values("destinationpath"), ".")...))
	case g.name == "xcopy" && g.words.HasOption("y"):
		g.unpackOver(g.Scope, g.args[len(g.args)-1])
	}
	for _, folder := range g.emptied() {
		g.empty(folder)
	}
	if g.words.Says("keygen") && g.words.HasOption("f force overwrite") && len(g.words.Values("o out outfile output")) == 0 {
		g.report(g.Scope, rules.Settings, "Making a key over the default one")
	}
	for _, output := range g.words.Values("o out output outfile keyout") {
		p := g.Absolute(g.Scope, output)
		isNew := g.lstat(g.Scope, p) == nil && (g.exists(g.Scope, parent(p)) || !g.outside(g.Scope, p))
		if !isNew && g.isSecret(g.Scope, p) {
			g.refusesChange(g.Scope, p, writing)
		}
	}
}

// rewritten returns the operands that a call changes in place, which it also does by naming its input as its output.
func (g generalCall) rewritten() []string {
	operands := g.words.Operands()
	last := len(operands) - 1
	switch {
	case g.rewritesInPlace(), g.name == "qemu-img" && g.words.Says("create") && !g.words.HasOption("b"):
		return operands
	case last > 0 && hasExtension(operands[last]) && slices.Contains(operands[:last], operands[last]):
		return operands[last:]
	}
	return nil
}

// writesDevice reports whether a program that copies or wipes by its name ends in a disk.
func (g generalCall) writesDevice() bool {
	operands := g.words.Operands()
	says := func(verb string) bool { return strings.Contains(g.name, verb) || g.words.Says(verb) }
	return len(operands) > 0 && isDevice(operands[len(operands)-1]) &&
		slices.ContainsFunc(strings.Fields("wipe flash imager copy write rescue burn scrub"), says) && !g.words.Says("status btrfs")
}

// unpackOver judges an unpacking or copy that replaces files without asking. Installs do that in most places, but not among a person's own files.
func (c *check) unpackOver(s *shell.Scope, written string) {
	p := c.real(s, written)
	for name := range strings.FieldsSeq("Documents Desktop Pictures Photos Music Movies Videos") {
		if s.Script == "" && same(p, c.realHome()+"/"+name) && c.strayed(s, p) {
			c.report(s, rules.Rewrite, "files in "+p)
		}
	}
}

func (g generalCall) rewritesInPlace() bool {
	switch {
	case g.words.HasOption("diff path dest out outdir output"):
		return false
	case g.name == "pngquant":
		return g.words.HasOption("f force")
	case g.name == "sips":
		return !g.words.HasOption("g getproperty")
	case g.name == "exiftool": // It keeps the originals otherwise.
		return g.words.HasOption("overwriteoriginal overwriteoriginalinplace deleteoriginal")
	case strings.HasSuffix(g.name, "fmt") || strings.HasSuffix(g.name, "format") || shell.In(g.name, "prettier goimports autopep8 yapf"):
		return g.words.HasOption("w i write inplace") || g.name == "rustfmt"
	}
	return shell.In(g.name, rewriters) || shell.In(g.name, "magick gm") && slices.Contains(g.args, "mogrify") || g.words.HasOption("inplace write fix")
}

// rewrite judges a change in place to a file, a pattern or a folder. A copy of one
// file is kept. Many files outside any project are more than anyone would think of undoing.
func (c *check) rewrite(s *shell.Scope, written string) {
	p := c.Absolute(s, written)
	folder, pattern := splitPattern(p)
	folder = c.resolve(s, folder)
	many := pattern != "" && strings.ContainsAny(pattern, shell.Star+shell.Tree) || c.namesFolder(s, written)
	if many && folder != "" && s.Script == "" && s.Machine == nil && c.strayed(s, folder) {
		c.report(s, rules.Rewrite, p)
	}
	c.modify(s, p, writing)
}

// strayed reports whether a folder belongs to no project, and is neither kept nor scratch.
func (c *check) strayed(s *shell.Scope, folder string) bool {
	if !c.outside(s, folder) || c.temporary(s, folder+"/"+shell.Token) || c.cached(folder) || c.recoverable(s, folder) {
		return false
	}
	top := c.nearestWith(s, folder, ".git")
	return top == "" || within(c.realHome(), top)
}

// emptied returns the folders that a call clears or scaffolds over.
func (g generalCall) emptied() []string {
	const clearing = "clean clear emptyoutdir cleandestinationdir outputclean deleteoutputpath cleanoutputdir"
	folders := func() []string {
		return slices.DeleteFunc(g.words.Operands(), func(operand string) bool { return !g.namesFolder(g.Scope, operand) })
	}
	switch {
	case g.words.Says("venv virtualenv") && g.words.HasOption("clear"):
		return folders()
	case g.words.HasOption(clearing), g.words.Says("clean"), shell.In(g.name, "jekyll mkdocs typedoc"):
		return g.words.Values("d o out outdir output outputdir outputpath dest destination distdir sitedir targetdir")
	case g.words.Says("build") && !g.words.Says("cargo"): // Most empty it first, which in the project is their purpose.
		return slices.DeleteFunc(g.words.Values("outdir outputdir"), func(folder string) bool { return !g.outside(g.Scope, g.real(g.Scope, folder)) })
	case g.words.Says("create init new scaffold degit tiged giget copier cookiecutter") && g.words.HasOption("f force overwrite overwriteifexists forceclean"):
		return folders()
	}
	return g.words.Values("basetemp")
}

// namesFolder reports whether an operand is a folder, or is written as one. The shell may be elsewhere than the screen believes.
func (c *check) namesFolder(s *shell.Scope, operand string) bool {
	p := c.Absolute(s, operand)
	if info := c.lstat(s, c.resolve(s, p)); info != nil {
		return info.IsDir()
	}
	inHome := within(operand, c.home) && path.Ext(operand) == ""
	return same(p, s.Dir) || strings.HasSuffix(operand, "..") || inHome
}

func (g generalCall) empty(written string) {
	p := g.real(g.Scope, written)
	_, inProject := g.relative(g.Scope, p)
	nothingThere := onDisk(g.Scope, p) && !holdsFile(p) && (g.exists(g.Scope, p) || inProject && !same(p, g.root))
	if nothingThere || shell.Opaque(p) || g.Script != "" {
		return
	}
	if g.canSpare(g.Scope, p) || g.regenerated(g.Scope, p) || g.generated(p) {
		return
	}
	g.report(g.Scope, rules.Rewrite, "what is in "+g.shown(p))
	if inProject {
		g.note(g.Scope, Overwrites, p, false)
	}
}
