package inline

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/query"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// call is a call of a function or method.
type call struct {
	arguments
	owner, name string // the last two parts of its dotted name
	object      value
}

// of reports whether the call is of one of names, on one of owners; "-" is none.
func (c call) of(owners, names string) bool {
	return shell.In(c.name, names) && (owners == "" || shell.In(cmp.Or(c.owner, "-"), owners))
}

// subject returns the first argument, or else the object that the method is called on.
func (c call) subject() string {
	if len(c.values) == 0 {
		return cmp.Or(c.option("path"), c.object.text)
	}
	return c.values[0].text
}

// fileModules hold the functions with common names that act on files.
const fileModules = "- os fs promises fsp fse fs-extra Deno File FileUtils IO shutil"

func (in *interpreter) call(dotted string, object value, tokens []token) value {
	parts := strings.Split("."+dotted, ".")
	c := call{owner: parts[len(parts)-2], name: parts[len(parts)-1], object: object}
	if len(parts) > 2 && c.owner == "" {
		c.owner = "object"
	}
	if shell.In(c.name, "forEach map") && in.language == JavaScript && at(tokens, 1).is("=>") {
		return in.each(cmp.Or(at(tokens[0].children, 0).text, tokens[0].text), object, tokens)
	}
	if c.name == "readFile" {
		in.bindContent(commas(tokens))
	}
	c.arguments = in.arguments(tokens)
	if f := in.functions[dotted]; f != nil {
		return in.invoke(f, c.arguments)
	}
	for _, family := range []func(call) (value, bool){in.pathCall, in.fileCall, in.processCall, in.textCall} {
		if result, ok := family(c); ok {
			return result
		}
	}
	in.databaseCall(c)
	return value{text: shell.Unknown, name: c.name}
}

// bindContent gives the callback of readFile, its last argument, the file's content.
func (in *interpreter) bindContent(args [][]token) {
	if len(args) < 2 {
		return
	}
	if parameters := commas(at(args[len(args)-1], 0).children); len(parameters) == 2 {
		in.variables[at(parameters[1], 0).text] = value{text: in.host.Read(in.scope, in.block(args[0]).text)}
	}
}

func (in *interpreter) run(args ...string) value {
	return value{text: in.host.Run(in.scope, shell.Call{Args: args})}
}

func (in *interpreter) pathCall(c call) (value, bool) {
	var text string
	switch {
	case c.of("-", "require __import__ import"):
		module := strings.TrimPrefix(c.subject(), "node:")
		return value{text: shell.Unknown, name: path.Base(module)}, true
	case c.of("- pathlib Pathname", "Path PurePath PosixPath Pathname new"), c.of("path File", "join resolve"), c.of("-", "join"):
		text = cmp.Or(joinPaths(c.values).text, ".")
	case c.name == "joinpath":
		text = joinPaths(append([]value{c.object}, c.values...)).text
	case c.of("", "expanduser expand_path"):
		if text = c.subject(); text == "~" || strings.HasPrefix(text, "~/") {
			text = in.scope.Get("HOME") + text[1:]
		}
	case c.name == "expandvars":
		text = strings.NewReplacer("$HOME", in.scope.Get("HOME"), "${HOME}", in.scope.Get("HOME")).Replace(c.subject())
	case c.of("", "abspath realpath normpath resolve absolute fspath as_posix"):
		text = in.host.Absolute(in.scope, c.subject())
	case c.name == "dirname" && shell.Literal(c.subject()):
		text = path.Dir(c.subject())
	case c.of("", "homedir home"):
		text = in.scope.Get("HOME")
	case c.of("", "getcwd cwd pwd"):
		text = in.scope.Dir
	case c.of("", "mkdtemp mkdtempSync mkstemp mktemp mktmpdir TemporaryDirectory"):
		text = strings.TrimSpace(in.run("mktemp").text)
	case c.of("", "gettempdir tmpdir"):
		text = "/tmp"
	case c.name == "getenv", c.name == "get" && c.object.text == shell.Environment:
		text = in.scope.Get(c.at(0).text)
	case c.name == "chdir":
		in.host.Chdir(in.scope, c.subject())
		in.scope.Stranded = ""
	default:
		return in.listing(c)
	}
	return value{text: text}, true
}

func (in *interpreter) listing(c call) (value, bool) {
	pattern := shell.TreeGlob(c.at(0).text)
	switch {
	case c.of("- glob Dir fs", "glob iglob globSync"):
	case c.name == "glob":
		pattern = c.object.text + "/" + pattern
	case c.name == "rglob":
		pattern = c.object.text + "/" + shell.Tree + "/" + pattern
	case c.name == "iterdir":
		pattern = c.object.text + "/" + shell.Star
	case c.of("", "listdir readdirSync"):
		pattern = shell.Star + shell.Some
	default:
		return value{}, false
	}
	return value{text: pattern}, true
}

func (in *interpreter) fileCall(c call) (value, bool) {
	switch {
	case c.of("", "rmtree rm_rf rm_r remove_tree remove_dir remove_entry remove_entry_secure rimraf rimrafSync removeSync emptyDirSync"),
		c.of("rimraf", "sync"), c.of("fse fs-extra", "remove emptyDir"):
		in.remove(c, true)
	case c.of("", "rmSync rmdirSync"), c.of(fileModules, "rm rmdir"), c.of("Deno", "remove"), c.name == "rm" && c.option("recursive") != "":
		if recursive := c.option("recursive") != "" && c.option("recursive") != "false"; recursive || !strings.HasPrefix(c.name, "rmdir") {
			in.remove(c, recursive)
		}
	case c.of("", "unlink unlinkSync rm_f"), c.of("os", "remove"), c.of("File", "delete"):
		in.remove(c, false)
	case c.of(fileModules, "move rename renameSync mv"), c.of("os", "replace"):
		in.run("mv", "--", c.at(0).text, c.at(1).text)
	case c.of("shutil FileUtils", "copy copy2 copyfile cp"), c.of("", "copyFileSync"):
		in.run("cp", "--", c.at(0).text, c.at(1).text)
	case c.of("", "makedirs mkdirSync mkdir_p mkdir"):
		in.run("mkdir", "--", c.subject())
	case c.name == "open":
		return in.open(c), true
	case c.of("", "read_text read_bytes"):
		return value{text: in.host.Read(in.scope, c.object.text)}, true
	case c.of("", "readFileSync readFile readTextFile readTextFileSync file_get_contents dotenv_values"), c.of("File IO", "read readlines"):
		file := c.at(0).text
		if c.name == "dotenv_values" {
			file = cmp.Or(file, ".env")
		}
		return value{text: in.host.Read(in.scope, file)}, true
	case c.of("dotenv", "config"):
		return value{text: in.host.Read(in.scope, cmp.Or(c.option("path"), ".env"))}, true
	case c.of("", "write_text write_bytes"):
		in.host.Write(in.scope, c.object.text, c.at(0).text, false)
	case c.of("", "writeFileSync writeFile appendFileSync writeTextFile file_put_contents"), c.of("File", "write"):
		in.host.Write(in.scope, c.at(0).text, c.at(1).text, strings.HasPrefix(c.name, "append"))
	default:
		return value{}, false
	}
	return unknown, true
}

func (in *interpreter) remove(c call, recursive bool) {
	args := []string{"rm", "--"}
	if recursive {
		args = []string{"rm", "-r", "--"}
	}
	in.run(append(args, shell.List(c.subject())...)...)
}

func (in *interpreter) open(c call) value {
	file, mode := c.at(0).text, c.at(1).text
	if c.owner != "" && !shell.In(c.owner, "io codecs File builtins") {
		file, mode = c.object.text, c.at(0).text
	}
	if mode = cmp.Or(c.option("mode"), mode); len(mode) <= 3 && strings.ContainsAny(mode, "wax+") {
		in.host.Write(in.scope, file, shell.Unknown, strings.Contains(mode, "a"))
		return unknown
	}
	return value{text: in.host.Read(in.scope, file)}
}

func (in *interpreter) processCall(c call) (value, bool) {
	switch {
	case c.of("", "execSync execFileSync spawnSync execa execaSync shell_exec passthru check_output check_call Popen getoutput getstatusoutput"),
		c.of("- os Kernel", "system popen"), c.of("subprocess", "run call"),
		c.of("- child_process cp", "exec execFile spawn") && in.language != Python:
		return in.spawn(c), true
	case c.of("- builtins", "exec eval"):
		return value{text: Run(in.host, in.scope, in.language, c.at(0).text)}, true
	case c.of("psutil", "process_iter"):
		return value{text: shell.NamedProcess}, true
	case c.of("", "kill terminate"):
		return in.run("kill", c.object.text, c.at(0).text), true
	}
	return value{}, false
}

// skipped reports whether this is a branch of a stored program. Unlike a shell
// script's, its conditions are not followed, so it may be another subcommand's.
func (in *interpreter) skipped() bool { return in.scope.Script != "" && in.scope.Doubt > 0 }

func (in *interpreter) spawn(c call) value {
	if in.skipped() {
		return unknown
	}
	s := in.scope.Process()
	in.host.Chdir(s, c.option("cwd"))
	s.Stranded = ""
	words := shell.List(cmp.Or(c.at(0).text, c.option("args")))
	if second := c.at(1); second.name == "[]" {
		words = append(words, second.elements()...)
	} else if in.language > Mongo {
		words = c.texts()
	}
	var out value
	if len(words) == 1 {
		out = in.shell(s, words[0])
	} else {
		out.text = in.host.Run(s, shell.Call{Args: words})
	}
	if shell.In(c.name, "system run call check_call passthru") && c.option("capture_output")+c.option("stdout") == "" || c.option("stdio") == "inherit" {
		in.out.WriteString(out.text)
	}
	return value{text: shell.Derived(out.text)}
}

func (in *interpreter) shell(s *shell.Scope, line string) value {
	return value{text: in.host.Interpret(s.Process(), shell.Bash, line)}
}

func (in *interpreter) textCall(c call) (value, bool) {
	switch {
	case c.of("- pprint console", "print pprint puts p say echo log error info dir table print_r var_dump"), c.of("stdout stderr", "write"):
		if c.option("file") == "" {
			in.out.WriteString(shell.Derived(c.texts()...) + "\n")
		}
		return unknown, true
	case c.of("-", "list sorted tuple") && c.at(0).text == shell.Environment && c.at(0).name != "items": // its names
		return unknown, true
	case c.of("-", "str String repr list dict sorted tuple"), c.of("json JSON yaml Object", "dumps stringify load loads parse safe_load entries values"):
		return c.at(0), true
	case c.of("", "read readline readlines splitlines toString strip rstrip trim decode copy"):
		return c.object, true
	case c.of("", "items values"):
		return value{text: c.object.text, name: "items"}, true
	case c.name == "filter":
		return c.object.some(), true
	case c.name == "format":
		return format(c.object.text, "{}", c.texts()), true
	case c.name == "split" && shell.Literal(c.subject()) && (len(c.values) == 0 || c.owner == "shlex"):
		return list(strings.Fields(c.subject())), true
	case c.name == "split" && c.at(0).text == "=": // the name, then the value
		return list([]string{shell.Unknown, shell.Derived(c.object.text)}), true
	case c.of("", "split join"):
		return value{text: shell.Derived(append(c.texts(), c.object.text)...)}, true
	}
	return value{}, false
}

func (in *interpreter) databaseCall(c call) {
	if slices.Contains(c.texts(), ":memory:") {
		in.inMemory = true
	}
	everything := len(c.values) == 0 || c.at(0).fields != nil && len(c.at(0).fields) == 0
	switch {
	case in.inMemory || in.skipped() || c.owner == "":
	case c.of("", "execute executescript exec query run raw exec_driver_sql $executeRawUnsafe") && strings.Contains(c.at(0).text, " "):
		in.run(SQLProgram, c.at(0).text)
	case c.of("", "dropDatabase drop_database"), c.of("", "runCommand adminCommand command") && c.option("dropDatabase") != "":
		in.host.Destroys(in.scope, query.Finding{Statement: "dropDatabase", Database: true})
	case c.of("", "flushall flushdb flushAll flushDb drop_all drop_collection dropCollection dropAllUsers"),
		c.name == "drop" && (in.language == Mongo || len(c.values)+len(c.named) == 0),
		c.name == "runCommand" && c.option("drop") != "",
		c.of("all", "delete"), c.name == "truncate" && in.language == PHP:
		in.host.Destroys(in.scope, query.Finding{Statement: c.name})
	case everything && (c.of("", "deleteMany delete_many updateMany update_many") || c.name == "remove" && in.language == Mongo):
		in.host.Destroys(in.scope, query.Finding{Statement: c.name + " without a filter"})
	}
}
