package author

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/words"
)

const (
	// harmless programs put no content in a file, but for what is redirected.
	harmless = "cd pushd popd echo printf true false : test [ set export exit wait sleep pwd date which ls tree du stat file wc " +
		"cat head tail grep egrep rg cut tr diff cmp jq rm rmdir mkdir rimraf kill ps seq"
	// fileTools are the programs without a programs.Kind whose operands are files.
	fileTools = "mv ln touch chmod chown truncate patch"
	// leavesTree lists the subcommands of git that replace nothing in the work tree.
	leavesTree = "add blame branch commit config describe diff fetch gc grep log ls-files push reflog remote repack rev-parse show status tag"
)

// Line is the command line of a call. All that changed during the call is the work of one of its steps.
type Line struct {
	run   string
	steps []step
}

type step struct {
	command
	text   string // all that it was given, here-documents included
	writes bool   // by its own doing, in places that text may not name
	// directs is set if it sends output to a file, or changes the folder of later steps.
	directs bool
}

// ParseLine reads a POSIX shell's command line. One that cannot be read, or was cut short, is a hand's.
// run is another for each call.
func ParseLine(text, run string) Line {
	line := Line{run: run}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil || strings.HasSuffix(text, "...") && !strings.HasSuffix(text, "/...") {
		line.steps = []step{{text: text, writes: true}}
		return line
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if statement, ok := node.(*syntax.Stmt); ok {
			line.add(statement)
		}
		return true
	})
	return line
}

func (l *Line) add(statement *syntax.Stmt) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		var args []string
		for _, word := range call.Args {
			args = append(args, spell(word))
		}
		l.steps = append(l.steps, newStep(args, statement.Redirs))
	}
	for _, redirection := range statement.Redirs {
		isOutput := strings.Contains(redirection.Op.String(), ">")
		if isOutput {
			l.steps = append(l.steps, step{text: spell(redirection.Word), directs: true})
		}
	}
}

func newStep(args []string, redirections []*syntax.Redirect) step {
	s := step{command: readCommand(args), text: strings.Join(args, " ")}
	for _, redirection := range redirections {
		if redirection.Hdoc != nil {
			s.text += "\n" + spell(redirection.Hdoc)
		}
	}
	switch program := programs.Identify(unwrap(args)); {
	case s.kind == Git && words.In(program.Subcommand, leavesTree):
		s.kind = Hand
	case s.kind != Hand:
	case program.Name == "guardian" && program.Subcommand == "checkpoint":
		s.kind = Unseen
	case words.In(program.Name, "cd pushd tee"):
		s.directs = true
	default:
		s.writes = !words.In(program.Name, harmless)
	}
	return s
}

// spell returns a word without its quotes. Expansions stay as they were typed.
func spell(word *syntax.Word) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, word) // A Builder takes all.
	return strings.NewReplacer(`"`, "", "'", "").Replace(text.String())
}

// In returns who wrote what changed in a build's output folder of this name.
func (l Line) In(folder string) Author {
	author := Author{Kind: Unseen}
	builds := slices.ContainsFunc(l.steps, func(s step) bool { return s.kind == Build })
	for _, s := range l.steps {
		directsAnywhere := s.directs && strings.Contains(s.text, "$") && !strings.HasPrefix(s.text, "cd ")
		switch {
		case s.isTask && builds: // such as a linter
		case s.directs && l.OnlyBuilds(): // as in "cd build && make"
		case s.kind == Build && author.Kind != Script:
			author.Kind = Build
		case s.kind == Script:
			author = Author{Script, l.run, author.Name + s.script}
		case s.kind == Build:
		case (s.writes || s.directs) && s.names(folder), directsAnywhere:
			return Author{}
		case s.writes && author.Kind != Unseen: // It follows the build, so it may be at work on the output.
			return Author{}
		}
	}
	if author.Kind == Unseen && slices.ContainsFunc(l.steps, func(s step) bool { return s.writes }) {
		return Author{}
	}
	return author
}

// InTree returns who replaced the files that git tracks.
func (l Line) InTree() Author {
	author := Author{Kind: Unseen}
	for _, s := range l.steps {
		switch {
		case s.writes, s.kind == Script && !s.isTask, s.directs && !s.isScratch(), s.removes():
			return Author{}
		case s.kind == Git:
			author.Kind = Git
		}
	}
	return author
}

// InGitFolder returns who replaced the files in .git. Many programs run git, and others stay out unless they are sent there.
func (l Line) InGitFolder() Author {
	if slices.ContainsFunc(l.steps, func(s step) bool { return s.kind == Hand && s.names(".git") }) {
		return Author{}
	}
	return Author{Kind: Git}
}

func (s step) names(folder string) bool {
	endsName := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	return slices.Contains(strings.FieldsFunc(s.text, endsName), folder)
}

func (s step) removes() bool {
	return strings.HasPrefix(s.text, "rm ") || strings.HasPrefix(s.text, "rimraf ")
}

// isScratch reports whether a step that directs does so to no file of the project.
func (s step) isScratch() bool {
	prefixes := []string{"cd ", "pushd ", "/dev/", "/tmp/"}
	return words.In(s.text, "1 2 -") || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s.text, prefix) })
}

// OnlyBuilds reports whether no step but a build writes anything.
func (l Line) OnlyBuilds() bool {
	return !slices.ContainsFunc(l.steps, func(s step) bool { return s.writes || s.directs && !s.isScratch() })
}

// Removes reports whether a step does nothing but delete.
func (l Line) Removes() bool { return slices.ContainsFunc(l.steps, step.removes) }

// WritesNothing reports whether what changed outside git's files during the call was some other program's doing.
// That does not go for a checkpoint that somebody asked for, who may want that very version.
func (l Line) WritesNothing() bool {
	return l.OnlyBuilds() && !l.Removes() && !slices.ContainsFunc(l.steps, func(s step) bool { return s.kind != Hand })
}
