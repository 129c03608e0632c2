package inline

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/query"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// value is what is known of an expression. A path object is its path, and an
// open file its content.
type value struct {
	text   string           // the elements of a list are joined by shell.Separator
	name   string           // the dotted name that it was reached by
	fields map[string]value // of an object literal
}

var unknown = value{text: shell.Unknown}

func list(elements []string) value {
	return value{text: strings.Join(elements, shell.Separator), name: "[]"}
}

func (v value) elements() []string { return shell.List(v.text) }

func (v value) some() value { return list(shell.Filtered(v.elements())) }

// expression reads one expression. It takes at least one token.
func (in *interpreter) expression(tokens []token) (value, []token) {
	left, rest := in.term(tokens)
	for len(rest) > 1 && in.budget.Spend(4+len(left.text)/4) {
		op := rest[0].text
		switch {
		case rest[0].kind == literal && in.language == Python:
			left, rest = value{text: left.text + op}, rest[1:]
			continue
		case rest[0].is("as"):
			in.variables[rest[1].text] = left
			return left, rest[2:]
		case rest[0].kind == literal || !shell.In(op, "+ . / % || or == != === !== in"):
			return left, rest
		}
		var right value
		right, rest = in.term(rest[1:])
		left = combine(left, op, right)
	}
	return left, rest
}

func combine(left value, op string, right value) value {
	switch op {
	case "+", ".":
		if left.name == "[]" {
			return list(append(left.elements(), right.elements()...))
		}
		return value{text: left.text + right.text}
	case "/":
		return joinPaths([]value{left, right})
	case "%":
		return format(left.text, "%s", right.elements())
	case "||", "or":
		if left.text == shell.Unset {
			return right
		}
		return left
	}
	return unknown
}

func format(text, placeholder string, values []string) value {
	for _, v := range values[:min(len(values), 16)] {
		text = strings.Replace(text, placeholder, v, 1)
	}
	return value{text: text}
}

func joinPaths(parts []value) value {
	return value{text: strings.Join(arguments{values: parts}.texts(), "/")}
}

// term reads an operand with its members, calls and indexes.
func (in *interpreter) term(tokens []token) (value, []token) {
	tested := false
	for len(tokens) > 1 && tokens[0].kind != literal && shell.In(tokens[0].text, "await new return ! not typeof") {
		tested, tokens = tested || shell.In(tokens[0].text, "! not typeof"), tokens[1:]
	}
	if tested {
		_, rest := in.term(tokens)
		return unknown, rest
	}
	if at(tokens, 1).is("=>") && in.language == JavaScript || tokens[0].is("lambda") {
		return in.closure(tokens)
	}
	if tokens[0].kind == symbol { // so the bracket in a; [b] is no index
		return unknown, tokens[1:]
	}
	v, rest := in.operand(tokens[0]), tokens[1:]
	for object := unknown; in.budget.Scan(v.name, v.text); {
		switch next := at(rest, 0); {
		case next.is(".") && at(rest, 1).kind == name && (in.language < Perl || !strings.HasPrefix(rest[1].text, "$")):
			object, v, rest = v, in.member(v, rest[1].text), rest[2:]
		case next.is("("):
			v, rest = in.call(v.name, object, next.children), rest[1:]
		case next.is("["), next.is("{") && v.name == "$ENV":
			v, rest = in.index(v, next.children), rest[1:]
		case in.language > Mongo && v.name != "" && next.kind >= name && next.kind <= command && !shell.In(v.name, "my our and or if unless do"):
			// A call without brackets takes the rest of the statement.
			end := until(rest, token.endsStatement)
			return in.call(v.name, object, rest[:end]), rest[end:]
		default:
			return v, rest
		}
	}
	return unknown, nil
}

// closure reads the body of an arrow function or lambda, which may or may not be called.
func (in *interpreter) closure(tokens []token) (value, []token) {
	end := until(tokens, token.endsStatement)
	body := from(tokens[:end], 2)
	if at(body, 0).is("{") {
		body = body[0].children
	}
	return in.doubtful(body), tokens[end:]
}

func (in *interpreter) operand(t token) value {
	switch t.kind {
	case literal:
		return value{text: t.text}
	case name:
		return in.named(t.text)
	case template, command:
		var text strings.Builder
		for _, part := range t.children {
			if piece := in.operand(part).text; in.budget.Spend(len(piece)) {
				text.WriteString(piece)
			}
		}
		if t.kind == command {
			return in.shell(in.scope, text.String())
		}
		return value{text: text.String()}
	case brackets:
		return in.bracketed(t)
	}
	return unknown
}

func (in *interpreter) named(word string) value {
	if v, ok := in.variables[word]; ok {
		return in.special(v)
	}
	switch {
	case word[0] >= '0' && word[0] <= '9', shell.In(word, "true True false"):
		return value{text: word}
	case word == "__file__" || word == "__filename":
		return value{text: in.file()}
	case word == "__dirname":
		return value{text: path.Dir(in.file())}
	}
	return in.special(value{text: shell.Unknown, name: word})
}

func (in *interpreter) file() string {
	if len(in.scope.Args) == 0 {
		return shell.Unknown
	}
	return in.host.Absolute(in.scope, in.scope.Args[0])
}

// special gives the names that stand for the environment or the arguments their value.
func (in *interpreter) special(v value) value {
	switch v.name {
	case "os.environ", "process.env", "ENV", "$ENV", "$_ENV":
		v.text = shell.Environment
	case "sys.argv":
		v.text = strings.Join(in.scope.Args, shell.Separator)
	case "Dir.home":
		v.text = in.scope.Get("HOME")
	}
	return v
}

func (in *interpreter) bracketed(t token) value {
	if i := slices.IndexFunc(t.children, func(t token) bool { return t.is("for") }); i > 0 && in.language == Python {
		return in.loop(t.children[i+1:], t.children[:i])
	}
	if t.is("{") && (!at(slices.Concat(commas(t.children)...), 1).is(":") && len(t.children) > 0) {
		return in.doubtful(t.children)
	}
	args := in.arguments(t.children)
	switch {
	case t.is("{"):
		return value{text: shell.Unknown, fields: args.named}
	case t.is("(") && len(args.values) == 1:
		return args.values[0]
	}
	return list(args.texts())
}

func (in *interpreter) member(object value, member string) value {
	switch {
	case object.text == shell.Environment && member == strings.ToUpper(member):
		return value{text: in.scope.Get(member)}
	case member == "parent" && shell.Literal(object.text):
		return value{text: path.Dir(in.host.Absolute(in.scope, object.text))}
	case shell.In(member, "stdout parsed"), shell.In(member, "pid info") && object.text == shell.NamedProcess:
		return value{text: shell.Derived(object.text), name: object.name + "." + member}
	case in.language == Ruby && shell.In(member, "delete_all destroy_all") && object.name != "where":
		in.host.Destroys(in.scope, query.Finding{Statement: member})
	case in.language == Ruby && shell.In(member, "read readlines") && !shell.In(object.name, "File IO"):
		return object
	}
	return in.special(value{text: shell.Unknown, name: object.name + "." + member})
}

func (in *interpreter) index(object value, tokens []token) value {
	key := in.block(tokens).text
	if len(tokens) == 1 && tokens[0].kind == name && key == shell.Unknown && in.language == Perl {
		key = tokens[0].text
	}
	elements := object.elements()
	switch {
	case object.text == shell.Environment:
		return value{text: in.scope.Get(key)}
	case len(key) == 1 && int(key[0]-'0') < len(elements) && (len(elements) > 1 || object.name == "[]"):
		return value{text: elements[key[0]-'0']}
	case slices.ContainsFunc(tokens, func(t token) bool { return t.is(":") }): // a slice masks a secret
		return unknown
	}
	return value{text: shell.Derived(object.text), name: object.name + ".item"}
}

type arguments struct {
	values []value
	named  map[string]value
}

func (a arguments) at(i int) value { return at(a.values, i) }

func (a arguments) texts() []string {
	texts := make([]string, len(a.values))
	for i, v := range a.values {
		texts[i] = v.text
	}
	return texts
}

// option returns a keyword argument, or a field of an object among the arguments.
func (a arguments) option(name string) string {
	for _, v := range a.values {
		if field, ok := v.fields[name]; ok {
			return field.text
		}
	}
	return a.named[name].text
}

func (in *interpreter) arguments(tokens []token) arguments {
	args := arguments{named: map[string]value{}}
	if !in.budget.Spend(16 * len(tokens)) {
		return args
	}
	if i := slices.IndexFunc(tokens, func(t token) bool { return t.is("for") }); i > 0 && in.language == Python {
		args.values = []value{in.loop(tokens[i+1:], tokens[:i])}
		return args
	}
	for _, part := range commas(tokens) {
		if second := at(part, 1); second.is("=") || second.is(":") {
			args.named[part[0].text] = in.block(part[2:])
		} else {
			args.values = append(args.values, in.block(part))
		}
	}
	return args
}
