package screen

import (
	"cmp"
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// The programs here matter for what they print, which a later one may run,
// delete or show.

func (*check) echo(k call) string {
	args, escapes := k.args, false
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		args, escapes = args[1:], escapes || strings.Contains(args[0], "e")
	}
	if escapes {
		return shell.Unescape(strings.Join(args, " ")) + "\n"
	}
	return strings.Join(args, " ") + "\n"
}

func (c *check) printf(k call) string {
	args := k.args
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	var out strings.Builder
	format, values := shell.Unescape(args[0]), args[1:]
	for c.budget.Spend(len(format) + 1) {
		left := fill(&out, format, values)
		if len(left) == 0 || len(left) == len(values) {
			break
		}
		values = left
	}
	return out.String()
}

// fill writes format once and returns the values that it has not used.
func fill(out *strings.Builder, format string, values []string) []string {
	for {
		before, after, _ := strings.Cut(format, "%")
		out.WriteString(before)
		verb := strings.TrimLeft(after, "-+ #.0123456789")
		switch {
		case verb == "":
			return values
		case verb[0] == '%':
			out.WriteByte('%')
		case len(values) > 0:
			out.WriteString(values[0])
			values = values[1:]
		}
		format = verb[1:]
	}
}

// input returns what a filter reads: its files, or else its standard input.
func (c *check) input(k call, files []string) string {
	if len(files) == 0 {
		return k.stdin
	}
	var all strings.Builder
	for _, file := range files {
		if file == "-" {
			all.WriteString(k.stdin)
			k.stdin = "" // it has been read to its end
		} else if content := c.Read(k.Scope, file); c.budget.Spend(len(content)) {
			all.WriteString(content)
		}
	}
	return all.String()
}

func (c *check) cat(k call) string { return c.input(k, gnu("").Parse(k.args).Operands) }

// subset returns what is known of some of the lines of text.
func subset(text string) string {
	lines := shell.Filtered(shell.Lines(text))
	for i, line := range lines {
		if shell.Opaque(line) {
			lines[i] = shell.Derived(line)
		}
	}
	return strings.Join(slices.Compact(lines), "\n") + "\n"
}

// lines is for head, sort and their like, which print lines as they are.
func (c *check) lines(k call) string {
	a := gnu("-n -c -k -t -o -w --lines --bytes --output").Parse(k.args)
	if k.name == "sort" || k.name == "uniq" {
		a = gnu("-k -t -o --output").Parse(k.args)
	}
	text := subset(c.input(k, a.Operands))
	if fewCharacters(a.Value("-c --bytes")) && !strings.Contains(text, shell.NamedProcess) {
		return shell.Unknown
	}
	if file := a.Value("-o --output"); file != "" && k.name == "sort" {
		c.Write(k.Scope, file, text, false)
		return ""
	}
	return text
}

// fewCharacters reports whether a count or range is too short to give a secret away.
func fewCharacters(count string) bool {
	count = strings.TrimPrefix(strings.TrimPrefix(count, "1-"), "-")
	return len(count) == 1 && count[0] <= '8'
}

func (c *check) base64(k call) string {
	a := gnu("-w --wrap").Parse(k.args)
	text := c.input(k, a.Operands)
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && a.Has("-d -D --decode") {
		return shell.Plain(string(decoded))
	}
	return shell.Derived(text) + "\n"
}

// convert is for programs that print their input in another form.
func (c *check) convert(k call) string {
	return shell.Derived(c.input(k, gnu("").Parse(k.args).Operands)) + "\n"
}

func (c *check) compare(k call) string {
	a := gnu("-x -X -I -U -C --exclude").Parse(k.args)
	if a.Has("-q --brief") {
		return unknownOutput
	}
	files := a.Operands
	if a.Has("-r --recursive") {
		q := search{excluded: a.Values("-x --exclude")}
		for _, p := range c.secretsCompared(k, files, a.Has("-N --new-file")) {
			if q.takes(path.Base(p)) && !c.mounted(k.Scope, c.resolve(k.Scope, p)) {
				files = append(files, p)
			}
		}
	}
	return shell.Derived(c.input(k, files)) + "\n"
}

func (c *check) cut(k call) string {
	a := gnu("-d -f -c -b --delimiter --fields").Parse(k.args)
	text := c.input(k, a.Operands)
	firstFieldBefore := func(delimiter string) bool {
		return a.Value("-d --delimiter") == delimiter && a.Value("-f --fields") == "1"
	}
	if firstFieldBefore(":") { // the keys of a decrypted YAML file
		text = strings.ReplaceAll(text, shell.SecretValue, shell.Unknown)
	}
	takesShortRange := fewCharacters(a.Value("-c -b")) && strings.Contains(a.Value("-c -b"), "-")
	if firstFieldBefore("=") || takesShortRange && !strings.Contains(text, shell.NamedProcess) {
		return unknownOutput
	}
	return shell.Derived(text) + "\n"
}

func (c *check) jq(k call) string {
	a := gnu("").Parse(k.args)
	filter := strings.TrimSpace(a.Operand(0))
	switch {
	case k.name == "yq" && a.Has("-i --inplace --in-place"):
		c.edit(k, a.From(1))
		return ""
	case filter == "env" || filter == "$ENV":
		return c.secret(shell.Environment, "") + "\n"
	case strings.HasSuffix(filter, "keys") || strings.HasSuffix(filter, "keys[]") || strings.HasSuffix(filter, "length"):
		return unknownOutput
	case grammar.PicksMetadata(filter):
		k.stdin = strings.ReplaceAll(k.stdin, shell.SecretValue, shell.Unknown)
	}
	return strings.ReplaceAll(shell.Derived(c.input(k, a.From(1))), shell.Download, shell.Unknown) + c.valuesIn(k.Scope, strings.Join(k.args, "\n")) + "\n"
}

func parseSed(args []string) (a argv.Args, script string, files []string) {
	a = argv.Syntax{Valued: "-e -f -l --expression --file", Attached: "-i", Abbreviated: true}.Parse(args)
	files = slices.DeleteFunc(slices.Clone(a.Operands), func(operand string) bool { return operand == "" }) // BSD's -i ''
	script = strings.Join(a.Values("-e --expression -f --file"), ";")
	if script == "" && len(files) > 0 {
		script, files = files[0], files[1:]
	}
	return a, script, files
}

func (c *check) sed(k call) string {
	a, script, files := parseSed(k.args)
	if a.Values("-i --in-place") != nil { // Its value is a suffix, so not even "none" turns it off.
		c.edit(k, files)
		return ""
	}
	text := c.input(k, files)
	if masksValues(strings.NewReplacer(": .", "=.", ":.", "=.").Replace(script)) { // the values of a decrypted YAML file
		text = strings.ReplaceAll(text, shell.SecretValue, shell.Unknown)
	}
	if !masksValues(script) {
		inserted := replacements(script)
		return linePrefix(script) + shell.Derived(text, inserted) + c.valuesIn(k.Scope, inserted) + "\n"
	}
	return unknownOutput
}

// substitution cuts a sed script that begins with an s command at its delimiter: the pattern, the replacement, and so on.
func substitution(script string) []string {
	if len(script) <= 2 || script[0] != 's' {
		return nil
	}
	return strings.Split(script[2:], script[1:2])
}

// replacements returns what a sed script of s commands puts into its output.
func replacements(script string) string {
	var inserted strings.Builder
	for command := range slices.Chunk(substitution(script), 3) {
		if len(command) > 1 {
			inserted.WriteString(command[1] + "\n")
		}
	}
	return inserted.String()
}

// linePrefix returns what a sed script puts before each line, which may make it a command.
func linePrefix(script string) string {
	if parts := substitution(script); len(parts) > 1 && shell.In(parts[0], "^ .* ^.*$") {
		prefix, _, _ := strings.Cut(parts[1], "&")
		return strings.TrimRight(prefix, `"'`)
	}
	return ""
}

func (c *check) edit(k call, files []string) {
	script := strings.Join(k.args, "\n")
	for _, file := range files {
		if c.budget.Scan(script) {
			c.pasted(k.Scope, c.Absolute(k.Scope, file), script)
		}
		c.rewrite(k.Scope, file)
	}
}

// masksValues reports whether a sed script replaces all that follows each line's =.
func masksValues(script string) bool {
	for command := range strings.SplitSeq(script, ";") {
		parts := substitution(strings.TrimSpace(command))
		if len(parts) < 2 {
			continue
		}
		bare := strings.NewReplacer(`\(`, "", `\)`, "", "(", "", ")", "", "$", "", ".+", ".*", `.\+`, ".*").Replace(parts[0])
		if shell.In(bare, "=.* ^[^=]*=.* ^[^=]+=.* [^=]*=.* ^[A-Z_]*=.* ^[A-Z_]+=.*") && !strings.ContainsAny(parts[1], "&2") &&
			!strings.Contains(parts[0], "(.") {
			return true
		}
	}
	return false
}

func (c *check) awk(k call) string {
	a := argv.Syntax{Valued: "-F -v -f -i"}.Parse(k.args)
	program, files := a.Operand(0), a.From(1)
	if a.Has("-f") {
		program, files = "", a.Operands
	}
	if a.Value("-i") == "inplace" {
		c.edit(k, files)
		return ""
	}
	text := c.input(k, files)
	if a.Value("-F") == "=" && strings.Contains(program, "print $1") && !strings.Contains(program, "$0") &&
		!strings.Contains(strings.ReplaceAll(program, "length($2)", ""), "$2") {
		return unknownOutput
	}
	if strings.Count(program, "{") == 1 && strings.HasPrefix(strings.TrimSpace(program), "END") && !strings.Contains(program, "$") {
		return unknownOutput
	}
	var out strings.Builder
	text = shell.Derived(text)
	if _, printed, ok := strings.Cut(program, `print "`); ok { // which may make each line a command
		prefix, _, _ := strings.Cut(printed, `"`)
		out.WriteString(strings.TrimSuffix(prefix, `\`))
	}
	for _, rest := range strings.Split(program, `system("`)[1:] {
		command, after, _ := strings.Cut(rest, `"`)
		if !strings.HasPrefix(after, ")") {
			command += text
		}
		out.WriteString(c.Interpret(k.Process(), Bash, command))
	}
	return out.String() + text + "\n"
}

// ls prints patterns, which stand for the names that it would list.
func (*check) ls(k call) string {
	a := gnu("").Parse(k.args)
	if len(a.Operands) == 0 {
		return shell.Star + "\n"
	}
	var out strings.Builder
	for _, operand := range a.Operands {
		if !a.Has("-d --directory") && !shell.Wild(operand) && !hasExtension(operand) {
			operand = shell.Unknown
		}
		out.WriteString(operand + "\n")
	}
	return out.String()
}

// pathName is for dirname, basename, realpath and their like.
func (c *check) pathName(k call) string {
	operand := cmp.Or(gnu("-s").Parse(k.args).Operand(0), ".")
	switch {
	case k.name == "which":
		return operand + "\n"
	case k.name == "basename" && !shell.Literal(operand):
		return shell.Token + "\n"
	case shell.Opaque(operand):
		return unknownOutput
	case k.name == "basename":
		return path.Base(operand) + "\n"
	case k.name == "dirname":
		return path.Dir(strings.TrimSuffix(operand, "/")) + "\n"
	}
	return c.real(k.Scope, operand) + "\n"
}
