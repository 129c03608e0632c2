package powershell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// cmdlet runs the cmdlets that matter. They reach the host under the names of
// their POSIX counterparts, so that each rule is written once.
func (in *interpreter) cmdlet(s *shell.Scope, c *invocation) (values, bool) {
	for _, family := range []func(*shell.Scope, *invocation) (values, bool){
		in.fileCmdlet, in.contentCmdlet, in.pathCmdlet, in.flowCmdlet, in.processCmdlet,
	} {
		if out, ok := family(s, c); ok {
			return out, true
		}
	}
	return nil, false
}

// paths returns the paths that a cmdlet acts on, from arguments or the pipeline.
func (c *invocation) paths(s *shell.Scope) values {
	given := c.argument(-1, "literalpath")
	literal := given != nil
	switch {
	case literal:
	case c.piped && c.argument(-1, "path", "filepath") == nil && shell.In(c.name, "remove-item move-item copy-item get-content get-childitem get-item clear-content"):
		return c.input
	default:
		given = c.argument(0, "path", "filepath")
	}
	paths := make(values, len(given))
	for i, p := range given {
		p = slashed(p)
		if p == "~" || strings.HasPrefix(p, "~/") {
			p = s.Get("USERPROFILE") + p[1:]
		}
		paths[i] = p
		if !literal {
			paths[i] = shell.SimpleGlob(p)
		}
	}
	return paths
}

// provider returns the drive of a path that names no file, and the rest.
func provider(p string) (drive, rest string) {
	drive, rest, found := strings.Cut(p, ":")
	drive = strings.ToLower(drive)
	if found && shell.In(drive, "env variable function alias cert hklm hkcu registry wsman") {
		return drive, strings.TrimLeft(rest, "/")
	}
	return "", p
}

func (in *interpreter) remove(s *shell.Scope, paths values, recursive bool) {
	args := []string{"--"}
	if recursive {
		args = []string{"-r", "--"}
	}
	for _, p := range paths {
		switch drive, _ := provider(p); {
		case drive == "":
			args = append(args, p)
		case recursive && shell.In(drive, "hklm hkcu registry"):
			in.run(s, "reg", "delete", p)
		}
	}
	in.run(s, "rm", args...)
}

// selected narrows paths to what -Filter, -Include and -Exclude pick in them.
func (c *invocation) selected(paths values, listing bool) values {
	names := c.argument(-1, "filter", "include")
	if names == nil && listing && len(c.positional) > 1 {
		names = c.positional[1]
	}
	if names == nil && !listing && !c.on("exclude") {
		return paths
	}
	if len(paths)*len(names) > shell.MaxRounds || len(paths)*len(names.text())+len(names)*len(paths.text()) > shell.MaxLength {
		return unknown
	}
	var out values
	for _, p := range paths {
		folder, patterns := p, names
		if shell.Wild(path.Base(p)) && !strings.Contains(p, shell.Tree) {
			folder = path.Dir(p)
			if names == nil {
				patterns = values{path.Base(p)}
			}
		}
		if c.on("recurse") {
			folder += "/" + shell.Tree
		}
		if patterns == nil {
			patterns = values{"*"}
		}
		for _, pattern := range patterns {
			out = append(out, folder+"/"+shell.SimpleGlob(pattern))
		}
	}
	if c.on("exclude") {
		return shell.Filtered(out)
	}
	return out
}

func (in *interpreter) fileCmdlet(s *shell.Scope, c *invocation) (values, bool) {
	switch c.name {
	case "remove-item":
		paths := c.paths(s)
		for _, more := range c.positional[min(len(c.positional), 1):] { // as the real rm takes them
			paths = append(paths, more...)
		}
		in.remove(s, c.selected(paths, false), c.on("recurse") || c.on("rf") || c.on("fr"))
	case "get-childitem", "get-item":
		return in.items(s, c), true
	case "copy-item", "move-item":
		program := "mv"
		if c.name == "copy-item" {
			program = "cp"
		}
		in.run(s, program, slices.Concat([]string{"--"}, c.paths(s), values{cmp.Or(c.second("destination").text(), ".")})...)
	case "rename-item":
		from := c.paths(s).text()
		in.run(s, "mv", "--", from, parent(from)+"/"+c.second("newname").text())
	case "mkdir", "new-item":
		made := values{path.Join(c.paths(s).text(), c.named["name"].text())}
		if c.name == "mkdir" || strings.HasPrefix(strings.ToLower(c.argument(-1, "itemtype", "type").text()), "d") {
			in.run(s, "mkdir", "--", made[0])
		} else {
			in.host.Write(s, made[0], c.named["value"].lines(), !c.on("force"))
		}
		return made, true
	case "new-temporaryfile":
		return in.run(s, "mktemp"), true
	default:
		return nil, false
	}
	return nil, true
}

func (in *interpreter) items(s *shell.Scope, c *invocation) values {
	paths := c.paths(s)
	if len(paths) == 0 {
		paths = values{"."}
	}
	switch drive, name := provider(paths[0]); {
	case drive == "env" && c.on("name"):
		return unknown
	case drive == "env" && strings.Trim(name, shell.Star) == "":
		return values{shell.Environment}
	case drive == "env":
		return values{s.Get(strings.ToUpper(strings.ReplaceAll(name, shell.Star, "")))}
	case drive != "":
		return unknown
	}
	return c.selected(paths, c.name == "get-childitem")
}

func (in *interpreter) contentCmdlet(s *shell.Scope, c *invocation) (values, bool) {
	switch c.name {
	case "get-content", "import-csv", "format-hex":
		paths := c.paths(s)
		if drive, _ := provider(paths.text()); drive != "" {
			return in.items(s, c), true
		}
		lines := in.run(s, "cat", append([]string{"--"}, paths...)...)
		if !c.on("raw") && strings.Contains(lines.text(), shell.SecretFile) {
			lines = append(lines, shell.SecretFile) // several lines, which a comparison filters
		}
		return lines, true
	case "set-content", "add-content", "out-file", "clear-content", "tee-object", "export-csv":
		content := slices.Concat(c.input, c.second("value"), c.named["inputobject"])
		text := content.lines()
		for _, p := range c.paths(s) {
			if drive, _ := provider(p); drive == "" {
				in.host.Write(s, p, text, c.name == "add-content" || c.on("append"))
			}
		}
		if c.name == "tee-object" {
			return content, true
		}
		return nil, true
	case "select-string":
		return in.search(s, c), true
	case "invoke-webrequest":
		if method := c.argument(-1, "method", "methodname").text(); method != "" {
			in.run(s, "curl", "-X", method, "--url", c.argument(0, "uri").text(), "--data-raw", c.named["body"].text())
		}
		if file := c.named["outfile"]; file != nil {
			in.host.Write(s, file.text(), shell.Download, false)
			return nil, true
		}
		return values{shell.Download}, true
	}
	return nil, false
}

func (in *interpreter) search(s *shell.Scope, c *invocation) values {
	args := []string{"grep", "-e", c.argument(0, "pattern").text()}
	if c.on("quiet") {
		args = append(args, "-q")
	}
	position := 1
	if c.on("pattern") {
		position = 0
	}
	for _, p := range c.argument(position, "path", "literalpath") {
		args = append(args, shell.SimpleGlob(slashed(p)))
	}
	return shell.Lines(in.host.Run(s, args, c.input.lines()))
}

func (in *interpreter) pathCmdlet(s *shell.Scope, c *invocation) (values, bool) {
	switch c.name {
	case "set-location", "push-location":
		if c.name == "push-location" {
			s.Set("OLDPWD", s.Dir)
		}
		in.host.Chdir(s, cmp.Or(c.paths(s).text(), s.Get("USERPROFILE")))
		if strings.EqualFold(c.named["erroraction"].text(), "stop") {
			s.Stranded = ""
		}
	case "pop-location":
		in.host.Chdir(s, s.Get("OLDPWD"))
	case "get-location":
		return values{s.Dir}, true
	case "resolve-path", "convert-path":
		return c.paths(s), true
	case "join-path":
		parts := slices.Concat(c.named["path"], slices.Concat(c.positional...), c.named["childpath"])
		return values{strings.Join(parts, "/")}, true
	case "split-path":
		if c.on("leaf") {
			return values{shell.Token}, true
		}
		return values{parent(c.paths(s).text())}, true
	case "get-date", "get-random", "new-guid":
		return values{shell.Token}, true
	default:
		return nil, false
	}
	return nil, true
}

func (in *interpreter) flowCmdlet(s *shell.Scope, c *invocation) (values, bool) {
	switch c.name {
	case "write-output", "write-host", "write-warning", "write-error", "write-information":
		return slices.Concat(c.input, slices.Concat(c.positional...), c.argument(-1, "object", "inputobject", "message")), true
	case "out-null":
		return nil, true
	case "sort-object", "format-list", "format-table", "out-string", "out-host", "convertto-json", "convertfrom-json":
		return c.input, true
	case "where-object":
		return in.where(s, c), true
	case "select-object":
		if property := c.argument(0, "expandproperty", "property").text(); strings.EqualFold(property, "name") &&
			strings.Contains(c.input.text(), shell.Environment) {
			return unknown, true
		}
		return shell.Filtered(c.input), true
	case "foreach-object":
		return in.forEach(s, c), true
	case "invoke-expression":
		code := slices.Concat(c.input, c.argument(0, "command")).lines()
		return shell.Lines(in.host.Interpret(s, shell.PowerShell, code)), true
	case "pwsh", "pwsh.exe", "powershell", "powershell.exe":
		return in.invokeAll(s, c), len(c.blocks) > 0
	case "invoke-command", "start-job", "measure-command":
		if c.on("computername") || c.on("session") {
			s = s.Elsewhere(&shell.Machine{}, "C:/Users/remote")
			s.Dialect = shell.PowerShell
		}
		return in.invokeAll(s, c), true
	}
	return nil, false
}

// invokeAll runs the script blocks among the arguments.
func (in *interpreter) invokeAll(s *shell.Scope, c *invocation) values {
	var out values
	for _, body := range c.blocks {
		inner := s.Subshell()
		inner.Args = append([]string{""}, c.named["argumentlist"]...)
		out = append(out, in.nested(inner, body.children)...)
	}
	return out
}

func (in *interpreter) where(s *shell.Scope, c *invocation) values {
	// A comparison with a name is what picks among the results of a listing.
	var literals, members []string
	var collect func(nodes []node)
	collect = func(nodes []node) {
		for _, n := range nodes {
			if !in.budget.Scan(n.text) {
				return
			}
			switch n.kind {
			case text:
				literals = append(literals, n.text)
			case member, operator:
				members = append(members, n.text)
			}
			collect(n.children)
		}
	}
	collect(c.blocks)
	if len(c.blocks) == 0 && len(c.words) == 3 {
		members, literals = []string{strings.ToLower(c.words[0]), strings.ToLower(c.words[1])}, c.words[2:]
	}
	test := strings.Join(members, " ")
	switch {
	case strings.Contains(c.input.text(), shell.Environment):
		return shell.Lines(in.host.Run(s, []string{"grep", "-e", strings.Join(literals, "|")}, shell.Environment))
	case test == "id -eq":
		return unknown
	case len(literals) == 1 && (test == "name -eq" || test == "name -like"):
		return named(c.input, literals[0])
	case len(literals) == 1 && test == "extension -eq":
		return named(c.input, "*"+literals[0])
	}
	return shell.Filtered(c.input)
}

func named(listing values, pattern string) values {
	if len(listing)*len(pattern) > shell.MaxLength {
		return shell.Filtered(listing)
	}
	out := slices.Clone(listing)
	for i, p := range out {
		if folder, ok := strings.CutSuffix(p, "/"+shell.Star); ok {
			out[i] = folder + "/" + shell.SimpleGlob(pattern)
		}
	}
	return out
}

func (in *interpreter) forEach(s *shell.Scope, c *invocation) values {
	if len(c.blocks) == 0 {
		name := strings.ToLower(c.argument(0, "membername").text())
		return in.member(s, c.input, node{kind: method, text: name}, nil)
	}
	var out values
	in.budget.Each(c.input, func(item string) {
		set(s, "_", values{item})
		set(s, "psitem", values{item})
		for _, body := range c.blocks {
			out = append(out, in.nested(s, body.children)...)
		}
	})
	return out
}

func (in *interpreter) processCmdlet(s *shell.Scope, c *invocation) (values, bool) {
	switch c.name {
	case "get-process":
		if c.on("id") {
			return values{shell.Derived(c.named["id"]...)}, true
		}
		return values{shell.NamedProcess}, true
	case "get-ciminstance":
		switch query := strings.ToLower(strings.Join(c.words, " ")); {
		case !strings.Contains(query, "win32_process"):
			return unknown, true
		case strings.Contains(query, "processid"):
			return values{shell.Token}, true
		}
		return values{shell.NamedProcess}, true
	case "stop-process", "remove-ciminstance", "remove-wmiobject", "invoke-cimmethod":
		if strings.HasPrefix(c.name, "remove-") && strings.Contains(c.input.text(), shell.Unknown) {
			return nil, false // no process, so the general rule judges it
		}
		ids := slices.Concat(c.input, c.argument(0, "id", "inputobject"))
		if c.on("name") && c.name == "stop-process" {
			ids = values{shell.NamedProcess}
		}
		if c.name != "invoke-cimmethod" || strings.EqualFold(c.argument(0, "methodname", "name").text(), "terminate") {
			in.run(s, "kill", ids...)
		}
		return nil, true
	case "start-process":
		inner := s.Process()
		if folder := c.named["workingdirectory"]; folder != nil {
			in.host.Chdir(inner, folder.text())
		}
		// The arguments become one command line, which the program splits again.
		in.host.Interpret(inner, shell.Cmd, `"`+c.argument(0, "filepath").text()+`" `+c.second("argumentlist").text())
		return unknown, true
	}
	return nil, false
}
