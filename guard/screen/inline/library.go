package inline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/grammar"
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

func (in *interpreter) call(dotted string, object value, tokens []token) value {
	name := dotted[strings.LastIndexByte(dotted, '.')+1:]
	if shell.In(name, "forEach map") && in.language == JavaScript && at(tokens, 1).is("=>") {
		return in.each(cmp.Or(at(tokens[0].children, 0).text, tokens[0].text), object, tokens)
	}
	if name == "readFile" {
		in.bindContent(commas(tokens))
	}
	return in.apply(dotted, object, in.arguments(tokens))
}

func (in *interpreter) apply(dotted string, object value, args arguments) value {
	if f := in.functions[dotted]; f != nil {
		return in.invoke(f, args)
	}
	parts := strings.Split("."+dotted, ".")
	c := call{args, parts[len(parts)-2], parts[len(parts)-1], object}
	if len(parts) > 2 && c.owner == "" {
		c.owner = "object"
	}
	for _, family := range []func(call) (value, bool){in.pathCall, in.fileCall, in.processCall, in.textCall, in.mapCall} {
		if result, ok := family(c); ok {
			return result
		}
	}
	in.databaseCall(c)
	return value{text: shell.Unknown, name: c.name}
}

// mapCall follows a function that is handed over by name, as in map(os.remove, names).
func (in *interpreter) mapCall(c call) (value, bool) {
	function, items := c.at(0).name, c.at(1)
	switch {
	case c.of("-", "array_map") && len(c.values) == 2:
		function = c.at(0).text
	case c.of("", "map") && len(c.values) == 2:
	case c.of("", "forEach map") && in.language == JavaScript && c.object.text != shell.Unknown:
		items = c.object
	default:
		return value{}, false
	}
	var results []string
	in.budget.Each(items.elements(), func(item string) {
		if in.budget.Spend(64 + len(function)) {
			results = append(results, in.apply(function, unknown, arguments{values: []value{{text: item}}}).text)
		}
	})
	return list(results), true
}

func (in *interpreter) run(args ...string) value {
	return value{text: in.host.Run(in.scope, args, "")}
}

func (in *interpreter) processCall(c call) (value, bool) {
	switch {
	case c.of("", "execSync execFileSync spawnSync execa execaSync shell_exec passthru check_output check_call Popen getoutput getstatusoutput"),
		c.of("- os Kernel", "system popen"), c.of("subprocess", "run call"), c.of("pty pexpect PTY", "spawn run"),
		c.of("- child_process cp", "exec execFile spawn") && in.language != Python:
		return in.spawn(c), true
	case c.of("- builtins", "exec eval"):
		return value{text: Run(in.host, in.scope, in.language, c.at(0).text)}, true
	case c.of("psutil", "process_iter pids"):
		return value{text: shell.NamedProcess}, true
	case c.of("psutil", "Process"):
		return value{text: shell.Derived(c.at(0).text)}, true
	case c.of("", "kill terminate send_signal"):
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
		out.text = in.host.Run(s, words, "")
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
		c.name == "runCommand" && c.option("drop") != "", c.of("sequelize", "sync") && c.option("force") != "" && in.scope.Script == "",
		c.name == "to_sql" && c.option("if_exists") == "replace" && in.scope.Script == "",
		c.of("all query", "delete"), c.name == "delete" && c.option("delete_all")+c.option("deleteAll") != "", c.name == "truncate" && in.language == PHP:
		in.host.Destroys(in.scope, query.Finding{Statement: c.name})
	case strings.HasPrefix(c.name, "create") && grammar.MethodDestroys(c.owner, "delete"+c.name[len("create"):]):
		in.creates = true
	case in.scope.Script == "" && in.language != Mongo && !in.creates && grammar.MethodDestroys(c.owner, c.name):
		in.host.Destroys(in.scope, query.Finding{Statement: c.name})
	case everything && (c.of("", "deleteMany delete_many updateMany update_many") || c.name == "remove" && in.language == Mongo):
		in.host.Destroys(in.scope, query.Finding{Statement: c.name + " without a filter"})
	}
}
