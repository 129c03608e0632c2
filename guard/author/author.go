// Package author says who is behind a change: a build, git, a script or somebody's own hand.
// A mount knows the processes. A checkpoint knows only the call's command line.
// Whoever cannot be told is a hand, whose work is precious.
package author

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/proc"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/words"
)

// Kind is a sort of author. The store records these words.
type Kind string

// The kinds.
const (
	Hand  Kind = "" // a person, an editor, an agent, or a tool that writes what it is told to
	Build Kind = "build"
	Git   Kind = "git"
	// Script may be a build, or a job that is done once.
	Script Kind = "script"
	// Unseen is whatever ran between two calls, or beside a call that writes nothing itself.
	Unseen Kind = "unseen"
)

// Author made a change.
type Author struct {
	Kind Kind
	// A script has a Name, and a Run that is another each time it is started.
	Run, Name string
}

// String returns the form that the store records.
func (a Author) String() string {
	if a.Kind != Script {
		return string(a.Kind)
	}
	return string(a.Kind) + " " + a.Run + " " + a.Name
}

// Parse reads what String returned.
func Parse(recorded string) Author {
	kind, script, _ := strings.Cut(recorded, " ")
	run, name, _ := strings.Cut(script, " ")
	return Author{Kind(kind), run, name}
}

// OfProcesses returns the author of what the last process of a chain writes. Each has started the next.
// Whatever a build starts is a step of that build.
func OfProcesses(chain []*proc.Process) (author Author) {
	if chain[len(chain)-1].Program().Is(programs.Git) {
		return Author{Kind: Git}
	}
	for _, p := range chain {
		switch c := readCommand(p.Args()); {
		case p.Program().Is(programs.Agent | programs.Editor), c.runsOutput:
			return Author{}
		case c.kind == Build:
			author = Author{Kind: Build}
		case c.kind == Script && author.Kind != Build:
			author = Author{Script, strconv.Itoa(p.PID), c.script}
		}
	}
	return author
}

const (
	// buildTools adds to the programs that are a programs.Builder.
	buildTools = "next-server nuxt nuxi astro parcel ng gatsby remix react-scripts vue-cli-service svelte-kit rspack rsbuild rolldown tsdown unbuild " +
		"storybook docusaurus vitepress eleventy gulp grunt lerna tailwindcss postcss sass jest vitest c8 nyc pytest coverage tox setup " +
		"jekyll meson mvnw sbt dune forge"
	// buildVerbs mark a build as a subcommand, or as the first word of a script's name.
	buildVerbs = "build rebuild compile bundle dev watch"
	// buildTasks adds to those the words that mark a package manager's command or task as a build.
	buildTasks     = "install ci i add pack publish test coverage generate export"
	packageRunners = "npm npm-cli pnpm yarn"
	// outputNames are where a built program is run from.
	outputNames = "dist build out target .output"
)

// command is what one program's arguments say.
type command struct {
	kind   Kind
	script string
	// isTask marks a script that a package manager runs by name.
	isTask bool
	// runsOutput marks a built program. What it leaves beside itself is data.
	runsOutput bool
}

func readCommand(args []string) command {
	args = unwrap(args)
	program, script := programs.Identify(args), scriptOf(args)
	switch {
	case program.Is(programs.Git):
		return command{kind: Git}
	case isOutput(script):
		return command{runsOutput: true}
	case isBuild(program, script, args):
		if task := otherTask(program.Name, script, args); task != "" {
			return command{kind: Script, script: task, isTask: true}
		}
		return command{kind: Build}
	case script != "" && program.Kind&^programs.Shell == 0 && !isInstalled(script) && !isGivenFiles(script, args):
		return command{kind: Script, script: path.Base(script)}
	}
	return command{}
}

func isBuild(program programs.Program, script string, args []string) bool {
	verb := firstOperand(args, script)
	if program.Is(programs.Builder) || words.In(program.Name, buildTools) {
		return !runsTheProgram(program.Name, verb, args)
	}
	firstWord := strings.ToLower(path.Base(script))
	if end := strings.IndexAny(firstWord, ".-_:"); end >= 0 {
		firstWord = firstWord[:end]
	}
	// To the others, such as cp, "build" is a folder. They have a kind, or take no subcommand.
	takesVerbs := program.Kind == 0 && !words.In(program.Name, fileTools+" "+harmless)
	return words.In(firstWord, buildVerbs) || takesVerbs && words.In(verb, buildVerbs)
}

// otherTask returns the name of a package's task, such as "npm run scrape", if nothing says that it builds.
func otherTask(tool, script string, args []string) (name string) {
	if !words.In(tool, packageRunners) {
		return ""
	}
	for _, arg := range after(script, args) {
		for _, word := range strings.FieldsFunc(arg, func(r rune) bool { return !unicode.IsLetter(r) }) {
			if !strings.HasPrefix(arg, "-") && (words.In(word, buildVerbs+" "+buildTasks) || isBuildTool(word)) {
				return ""
			}
		}
	}
	name = firstOperand(args, script)
	if name == "run" {
		return firstOperand(args, name)
	}
	return name
}

func isBuildTool(name string) bool {
	return programs.KindOf(name)&programs.Builder != 0 || words.In(name, buildTools)
}

// runsTheProgram reports whether a build tool only starts the project's own program, which writes what it likes.
func runsTheProgram(tool, verb string, args []string) bool {
	if !words.In(tool, packageRunners) {
		return words.In(verb, "run bootRun shell") && !words.In(tool, "turbo nx lerna vitest coverage")
	}
	if verb == "run" {
		verb = firstOperand(args, verb)
	}
	return words.In(verb, "start serve preview")
}

// scriptOf returns the file that an interpreter runs, or the program itself if it is named by a relative path.
func scriptOf(args []string) string {
	if script := programs.Script(args); script != "" || len(args) == 0 {
		return script
	}
	if strings.Contains(args[0], "/") && !path.IsAbs(args[0]) {
		return args[0]
	}
	return ""
}

func isOutput(script string) bool {
	folder := path.Base(path.Dir(script))
	return words.In(folder, outputNames) && !strings.Contains(script, "node_modules/") && !words.In(programs.Base(strings.TrimSuffix(script, path.Ext(script))), buildVerbs)
}

// isInstalled tells a program that happens to be a script, which may be somebody's editor.
func isInstalled(script string) bool {
	return path.IsAbs(script) && path.Base(path.Dir(script)) == "bin"
}

// isGivenFiles reports whether a script is told which files to work on, as a tool for editing is.
func isGivenFiles(script string, args []string) bool {
	return slices.ContainsFunc(after(script, args), func(arg string) bool { return strings.ContainsAny(arg, "./") })
}

// after returns the arguments that follow the program and its script, if it has one.
func after(script string, args []string) []string {
	return args[min(max(slices.Index(args, script), 0)+1, len(args)):]
}

// firstOperand returns the first of those that is no option.
func firstOperand(args []string, script string) string {
	for _, arg := range after(script, args) {
		if !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return ""
}

// unwrap returns the command that programs such as env, timeout and npx start.
func unwrap(args []string) []string {
	if len(args) == 1 && !strings.ContainsAny(args[0], `/\`) {
		args = strings.Fields(args[0]) // a title, such as "npm run build"
	}
	for wrapping := wrappingOf(args); wrapping != nil; wrapping = wrappingOf(args) {
		syntax, own := argv.Syntax{Valued: wrapping.Valued, Ordered: true}, wrapping.Operands
		if wrapping.Verbs != "" {
			own++
		}
		rest := syntax.Parse(after(programs.Script(args), args))
		// Options may follow each of its own operands, such as env's dash and variables.
		for ; own > 0 || rest.Operand(0) == "-" || strings.Contains(rest.Operand(0), "="); own-- {
			rest = syntax.Parse(rest.From(1))
		}
		args = rest.Operands
	}
	return args
}

func wrappingOf(args []string) *programs.Wrapping {
	name, verb := programs.Identify(args).Name, firstOperand(args, programs.Script(args))
	wrapping := programs.WrapperOf(name)
	switch {
	case words.In(name, "npx npx-cli pnpx bunx"):
		return &programs.Wrapping{Valued: "-p --package"}
	case words.In(name, packageRunners):
		wrapping = &programs.Wrapping{Verbs: "exec x dlx", Valued: "-p --package"}
	}
	if wrapping == nil || wrapping.Remote || wrapping.Verbs != "" && !words.In(verb, wrapping.Verbs) {
		return nil
	}
	return wrapping
}
