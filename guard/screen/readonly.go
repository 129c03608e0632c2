package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
	"github.com/guardian-fs/guardian/guard/words"
)

// A command is read-only if each of its steps is known to be. It then needs no checkpoint,
// and passes while the settings have an error. Whatever is unknown may change files.

const (
	// readers change nothing, but through the writes, deletes and further calls that the screen follows.
	readers = "ls dir pwd cat tac head tail more nl wc cut tr sort paste column comm rev fold od hexdump strings diff cmp jq " +
		"grep egrep fgrep ag findstr fd stat file du df echo printf test [ true false which where type whoami id date uname hostname " +
		"nproc seq sleep ps pgrep printenv md5sum sha1sum sha256sum shasum basename dirname realpath readlink env timeout xargs " +
		"get-childitem get-content get-item get-location select-string test-path"
	gitReaders      = "status log diff show blame grep ls-files ls-tree rev-parse rev-list cat-file describe shortlog merge-base show-ref check-ignore"
	guardianReaders = "doctor status why check keys log diff"
)

func onlyReads(k call) bool {
	hasOption := func(prefixes string) bool {
		return slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool {
			return slices.ContainsFunc(k.args, func(arg string) bool { return strings.HasPrefix(arg, prefix) })
		})
	}
	switch k.name {
	case "git":
		return gitOnlyReads(programs.GitSyntax.Parse(k.args)) && !hasOption("--output --open-files-in-pager -O")
	case "guardian":
		return words.In(argv.Syntax{Valued: "-C", Ordered: true}.Parse(k.args).Operand(0), guardianReaders)
	case "sed":
		return sedOnlyPrints(k.args)
	case "find":
		return !hasOption("-delete -fprint -fls")
	case "rg":
		return !hasOption("--pre")
	case "tree", "less":
		return !hasOption("-o -O --log-file")
	case "uniq": // A second operand is its output.
		return len(gnu("-f -s -w").Parse(k.args).Operands) < 2
	}
	return words.In(k.name, readers)
}

func gitOnlyReads(globals argv.Args) bool {
	rest := strings.Join(globals.From(1), " ")
	switch verb := globals.Operand(0); verb {
	case "branch", "remote", "tag":
		return rest == "" || words.In(rest, "-a -r -v -vv -l --list --all --show-current")
	case "stash", "worktree":
		return rest == "list"
	default:
		return words.In(verb, gitReaders)
	}
}

// sedOnlyPrints holds for a script that cannot have sed's commands to write a file or run a program.
func sedOnlyPrints(args []string) bool {
	a, script, _ := parseSed(args)
	return a.Values("-i -f --in-place --file") == nil && !shell.Opaque(script) && !strings.ContainsAny(script, "wWe")
}

// isInstalled tells the system's program of a name from one of the project's, such as bin/test.
func isInstalled(program string) bool {
	return !strings.ContainsAny(program, `/\`) || strings.HasPrefix(program, "/usr/bin/") || strings.HasPrefix(program, "/bin/")
}

// isPlainPipeline holds for PowerShell or cmd code without expressions, whose methods can do anything and run no program.
func isPlainPipeline(code string) bool { return !strings.ContainsAny(code, "(){}[]$=") }

// mayChange notes a step that is not known to be read-only. It refuses it while the settings have an error, since
// the line that cannot be read may be the one that protects its target. An agent can still read, and so find the error.
func (c *check) mayChange(s *shell.Scope) {
	c.changes.ReadOnly = false
	if c.badSettings != nil {
		c.report(s, rules.BadSettings, c.badSettings.Error())
	}
}

func (c *check) settingsWarning() string {
	if c.badSettings == nil {
		return ""
	}
	return strings.ReplaceAll(rules.BadSettings.Reason, "{}", display.Text(c.badSettings.Error())) + ". " + rules.BadSettings.Instead
}

// runsIn notes the folder of a program that may change files there.
func (c *check) runsIn(s *shell.Scope) {
	if onDisk(s, s.Dir) && !slices.Contains(c.changes.Folders, native(s.Dir)) && !c.temporary(s, s.Dir) {
		c.changes.Folders = append(c.changes.Folders, native(s.Dir))
	}
}
