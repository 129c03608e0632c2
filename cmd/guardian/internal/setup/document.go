package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const (
	byteOrderMark = "\ufeff"
	blanks        = " \t\r\n"
)

// document is JSON text, perhaps with comments and trailing commas, that is
// edited by splicing so that its layout survives. Each edit parses the text
// anew, which makes earlier nodes stale: nodes are found by path instead.
type document struct {
	text []byte
	root hujson.Value
}

// path leads to a node through member names (string) and list indexes (int).
type path []any

func (p path) to(steps ...any) path { return slices.Concat(p, steps) }

func (p path) String() string {
	steps := make([]string, len(p))
	for i, step := range p {
		steps[i] = fmt.Sprint(step)
	}
	return strings.Join(steps, ".")
}

func parseDocument(text []byte) (*document, error) {
	d := &document{text: text}
	// Blanks stand in for the mark, so that offsets hold.
	if rest, marked := bytes.CutPrefix(text, []byte(byteOrderMark)); marked {
		text = append([]byte("   "), rest...)
	}
	var err error
	d.root, err = hujson.Parse(slices.Concat(text, []byte("\n")))
	if err != nil {
		return nil, fmt.Errorf("not valid JSON (%s): correct it and try again", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if d.root.Value.Kind() != '{' {
		return nil, errors.New("not a JSON object")
	}
	return d, nil
}

// child is an element of a list, or a member of an object.
type child struct {
	name  *hujson.Value // nil in a list
	value *hujson.Value
}

func (c child) start() int {
	if c.name != nil {
		return c.name.StartOffset
	}
	return c.value.StartOffset
}

// end is where the comma after the child is, if it has one.
func (c child) end() int { return c.value.EndOffset + len(c.value.AfterExtra) }

func children(node *hujson.Value) []child {
	if node == nil {
		return nil
	}
	var all []child
	switch container := node.Value.(type) {
	case *hujson.Object:
		for i := range container.Members {
			all = append(all, child{&container.Members[i].Name, &container.Members[i].Value})
		}
	case *hujson.Array:
		for i := range container.Elements {
			all = append(all, child{value: &container.Elements[i]})
		}
	}
	return all
}

// indexOf takes the last of two members with one name, as the clients do.
func indexOf(all []child, step any) int {
	for i, c := range slices.Backward(all) {
		if c.name == nil && step == i || c.name != nil && step == textOf(c.name) {
			return i
		}
	}
	return -1
}

// textOf returns a string's text, another literal as written, and otherwise "".
func textOf(node *hujson.Value) string {
	if node == nil {
		return ""
	}
	literal, _ := node.Value.(hujson.Literal)
	return literal.String()
}

// find returns nil if there is no such node.
func (d *document) find(p path) *hujson.Value {
	node := &d.root
	for _, step := range p {
		all := children(node)
		index := indexOf(all, step)
		if index < 0 {
			return nil
		}
		node = all[index].value
	}
	return node
}

// splice replaces text[from:to]. Splices are given from the end backwards.
type splice struct {
	from, to int
	text     string
}

func (d *document) apply(splices ...splice) error {
	text := d.text
	for _, s := range splices {
		text = slices.Concat(text[:s.from], []byte(s.text), text[s.to:])
	}
	edited, err := parseDocument(text)
	if err == nil {
		*d = *edited
	}
	return err
}

// set gives a member a value, and creates the objects above it.
func (d *document) set(p path, value any) error {
	parent, name := p[:len(p)-1], p[len(p)-1]
	if node := d.find(p); node != nil {
		current := node.Clone()
		current.Minimize()
		if encoded := encode(value); current.String() != encoded {
			return d.apply(splice{node.StartOffset, node.EndOffset, encoded})
		}
		return nil
	}
	switch node := d.find(parent); {
	case node == nil:
		return d.set(parent, members{{fmt.Sprint(name), value}})
	case node.Value.Kind() != '{':
		return fmt.Errorf("%q is not an object", parent)
	}
	return d.insert(parent, encode(name)+": ", value)
}

// push adds to the end of a list, and creates the list.
func (d *document) push(p path, value any) error {
	switch node := d.find(p); {
	case node == nil:
		return d.set(p, []any{value})
	case node.Value.Kind() != '[':
		return fmt.Errorf("%q is not a list", p)
	}
	return d.insert(p, "", value)
}

// insert adds a last child after any comment, in the file's own style.
func (d *document) insert(p path, label string, value any) error {
	node := d.find(p)
	all := children(node)
	closing := node.EndOffset - 1
	at := len(bytes.TrimRight(d.text[:closing], blanks))
	newline, unit := newlineOf(d.text), d.indentUnit()
	outer := indentAt(d.text, node.StartOffset)

	var text bytes.Buffer
	text.WriteString("\n" + outer + unit + label)
	if err := json.Indent(&text, []byte(encode(value)), outer+unit, unit); err != nil {
		return err
	}
	var comma splice
	switch {
	case len(all) == 0 && at == closing:
		text.WriteString("\n" + outer)
	case len(all) == 0:
	case d.text[all[len(all)-1].end()] == ',':
		text.WriteString(",")
	default:
		end := all[len(all)-1].value.EndOffset
		comma = splice{end, end, ","}
	}
	return d.apply(splice{at, at, strings.ReplaceAll(text.String(), "\n", newline)}, comma)
}

// delete removes a child, its comma and the blanks before it, but no comment.
// It then removes the containers that this has left empty, short of the root.
func (d *document) delete(p path) error {
	parent := p[:len(p)-1]
	all := children(d.find(parent))
	index := indexOf(all, p[len(p)-1])
	if index < 0 {
		return nil
	}
	target := all[index]
	cut := splice{from: len(bytes.TrimRight(d.text[:target.start()], blanks)), to: target.value.EndOffset}
	var splices []splice
	switch {
	case d.text[target.end()] == ',':
		splices = []splice{{from: target.end(), to: target.end() + 1}, cut}
	case index > 0:
		splices = []splice{cut, {from: all[index-1].end(), to: all[index-1].end() + 1}}
	default:
		splices = []splice{cut}
	}
	if d.joinsComment(cut) {
		splices[slices.Index(splices, cut)].from = target.start()
	}
	if err := d.apply(splices...); err != nil || len(parent) == 0 || !d.isEmpty(parent) {
		return err
	}
	return d.delete(parent)
}

// joinsComment reports whether the cut might pull what follows it into a line comment.
func (d *document) joinsComment(cut splice) bool {
	line := d.text[bytes.LastIndexByte(d.text[:cut.from], '\n')+1 : cut.from]
	rest := bytes.TrimLeft(d.text[cut.to:], ", \t\r")
	return bytes.Contains(line, []byte("//")) && !bytes.HasPrefix(rest, []byte("\n"))
}

// isEmpty reports whether a container holds nothing, not even a comment.
func (d *document) isEmpty(p path) bool {
	node := d.find(p)
	return len(bytes.Trim(d.text[node.StartOffset+1:node.EndOffset-1], blanks)) == 0
}

func (d *document) indentUnit() string {
	if all := children(&d.root); len(all) > 0 {
		if unit := indentAt(d.text, all[0].start()); unit != "" {
			return unit
		}
	}
	return "  "
}

// indentAt returns the leading blanks of the line that holds offset.
func indentAt(text []byte, offset int) string {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func newlineOf(text []byte) string {
	if bytes.Contains(text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// members is a JSON object that keeps its order.
type members []member

type member struct {
	name  string
	value any
}

func (m members) MarshalJSON() ([]byte, error) {
	pairs := make([]string, len(m))
	for i, pair := range m {
		pairs[i] = encode(pair.name) + ":" + encode(pair.value)
	}
	return []byte("{" + strings.Join(pairs, ",") + "}"), nil
}

func encode(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings, numbers and their containers always encode.
	return strings.TrimSuffix(out.String(), "\n")
}
