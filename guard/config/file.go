package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 256 << 10

// DecodeText returns a text file's content as UTF-8, by its byte order mark if it has one.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// lineError is a problem with one element of a list that spans lines.
type lineError struct {
	line int
	error
}

func (s *Settings) applyFile(files Files, path string, workspace bool) []error {
	data, err := files.read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil {
		return []error{err}
	}
	problems := s.applyText(path, data, workspace)
	if len(problems) > 0 {
		s.salvageSecrets(path, string(data))
	}
	return problems
}

// salvageSecrets takes for a secret whatever follows a key like "secret" in a file that has an error.
// Reading goes on meanwhile, and a missing comma must not expose what the file was written to hide.
func (s *Settings) salvageSecrets(path, text string) {
	inSecrets := false
	for i, line := range strings.Split(text, "\n") {
		if key, value, isKey := strings.Cut(line, "="); isKey {
			inSecrets, line = strings.HasPrefix(canonicalKey(unquote(key)), "secret"), value
		}
		if !inSecrets {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(`"'“”‘’[],`, r) }) {
			patterns, _ := readPattern(strings.ReplaceAll(word, `\`, "/"), guards)
			for _, pattern := range patterns {
				s.Secret = append(s.Secret, Pattern{pattern, Origin{path, i + 1}})
			}
		}
	}
}

func (f Files) read(path string) ([]byte, error) {
	stat, readFile := os.Stat, os.ReadFile
	if f != nil {
		stat = func(path string) (fs.FileInfo, error) { return fs.Stat(f(path)) }
		readFile = func(path string) ([]byte, error) { return fs.ReadFile(f(path)) }
	}
	// A clone can make this a link to a pipe or device, whose read would never end.
	info, err := stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read settings: %w", err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; replace it with one or remove it", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than the %d KiB that settings may take; shorten it", path, maxFileSize>>10)
	}
	data, err := readFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read settings: %w", err)
	}
	return DecodeText(data)
}

func (s *Settings) applyText(path string, text []byte, workspace bool) (problems []error) {
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return []error{syntaxError(path, text, err)}
	}
	seen := map[string]bool{}
	for _, place := range locateKeys(text) {
		e := entry{canonicalKey(place.key), values[place.key], Origin{path, place.line}, place.elements, workspace}
		err := errors.New("is set twice; keep one")
		if !seen[e.key] {
			seen[e.key] = true
			err = s.apply(e)
		}
		if within, ok := errors.AsType[lineError](err); ok {
			e.origin.Line = within.line
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %s: %w", e.origin, place.key, err))
		}
	}
	return problems
}

// canonicalKey lets a key be written in any case, and as its flag is.
func canonicalKey(key string) string { return strings.ReplaceAll(strings.ToLower(key), "-", "_") }

func syntaxError(path string, text []byte, err error) error {
	origin := Origin{Source: path}
	if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
		origin.Line, _ = decode.Position()
	}
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	hint := `a line reads key = value, with text, sizes and times in straight quotes: max_bytes = "1GB"`
	switch {
	case bytes.IndexByte(text, 0) >= 0 || strings.Contains(cause, "UTF-8"):
		hint = "save the file as UTF-8"
	case strings.Contains(cause, "U+000D"):
		hint = "save the file with LF or CRLF line ends"
	case bytes.ContainsAny(lineAt(text, origin.Line), "\u00a0\u200b“”‘’"):
		hint = "retype the line, which has a no-break space, a curly quote or the like"
	case strings.Contains(cause, "escape") || strings.Contains(cause, "hex"):
		hint = `put a path with backslashes in single quotes: 'D:\trash'`
	case strings.Contains(cause, "already"):
		hint = "keep one"
	}
	return fmt.Errorf("%s: not valid TOML (%s); %s", origin, cause, hint)
}

func lineAt(text []byte, number int) []byte {
	for line := range bytes.Lines(text) {
		number--
		if number == 0 {
			return line
		}
	}
	return nil
}

// keyPlace is where a top-level key and the elements of its list stand.
type keyPlace struct {
	key      string
	line     int
	elements []int
}

// locateKeys lists the top-level keys of a valid document in order.
func locateKeys(text []byte) []*keyPlace {
	var places []*keyPlace
	var parser unstable.Parser
	byKey, inTable, lineOf := map[string]*keyPlace{}, false, lineCounter(text)
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue && inTable {
			continue
		}
		inTable = node.Kind != unstable.KeyValue
		parts := node.Key()
		parts.Next()
		key, line := string(parts.Node().Data), lineOf(parts.Node())
		if byKey[key] == nil {
			byKey[key] = &keyPlace{key: key, line: line}
			places = append(places, byKey[key])
		}
		if place := byKey[key]; inTable {
			place.elements = append(place.elements, line)
		} else {
			for elements := node.Value().Children(); elements.Next(); {
				place.elements = append(place.elements, lineOf(elements.Node()))
			}
		}
	}
	return places
}

// lineCounter gives the lines of nodes that come in order, in one pass over text.
func lineCounter(text []byte) func(*unstable.Node) int {
	line, counted := 1, 0
	return func(node *unstable.Node) int {
		if offset := int(node.Raw.Offset); offset > counted {
			line += bytes.Count(text[counted:offset], []byte{'\n'})
			counted = offset
		}
		return line
	}
}
