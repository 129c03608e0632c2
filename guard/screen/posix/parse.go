package posix

import (
	"cmp"
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

var errTooDeep = errors.New("nested too deeply")

// shallowReader fails once the parser that reads from it has recursed far past
// any nesting that is allowed, since the parser has no limit of its own.
type shallowReader struct{ *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 100 * shell.MaxDepth
	var frame [1]uintptr
	if r.Len() > 0 && r.Len() < int(r.Size()) && runtime.Callers(maxFrames, frame[:]) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

// parse returns the statements of code, and what is left after a syntax error.
func parse(code string) (statements []*syntax.Stmt, rest string, err error) {
	statements, err = parseAs(syntax.LangBash, code)
	if err == nil || errors.Is(err, errTooDeep) {
		return statements, "", err
	}
	if zsh, err := parseAs(syntax.LangZsh, code); err == nil {
		return zsh, "", nil
	}
	if len(statements) > 0 {
		// The last one may lack its here-document, so it is read again with the rest.
		last := len(statements) - 1
		return statements, code[min(int(statements[last].Pos().Offset()), len(code)):], err
	}
	return nil, code, err
}

func parseAs(language syntax.LangVariant, code string) (statements []*syntax.Stmt, failure error) {
	parser := syntax.NewParser(syntax.Variant(language))
	// The line break lets a here-document end on the last line.
	for statement, err := range parser.StmtsSeq(shallowReader{strings.NewReader(code + "\n")}) {
		// Leaving the loop would panic: the parser reports an unclosed here-document even after being told to stop.
		failure = cmp.Or(failure, err)
		if failure == nil {
			statements = append(statements, statement)
		}
	}
	return statements, failure
}

// salvage judges code that does not parse. Shells run the lines before an
// error, and some accept what the parser does not, so each line is tried by
// itself and then each piece between operators.
func (in *interpreter) salvage(s *shell.Scope, code string) string {
	var out strings.Builder
	for _, line := range shell.Lines(code) {
		if !in.budget.Spend(len(line) + 64) {
			break
		}
		if statements, err := parseAs(syntax.LangBash, line); err == nil {
			out.WriteString(in.list(s, statements))
			continue
		}
		for _, piece := range pieces(line) {
			out.WriteString(in.salvagePiece(s, piece))
		}
	}
	return out.String()
}

func (in *interpreter) salvagePiece(s *shell.Scope, piece string) string {
	words := strings.Fields(piece)
	for len(words) > 0 && syntax.IsKeyword(words[0]) {
		words = words[1:]
	}
	if len(words) == 0 || !in.budget.Spend(64) {
		return ""
	}
	piece = strings.Join(words, " ")
	for _, closing := range []string{"", `"`, `'`, " x"} {
		if statements, err := parseAs(syntax.LangBash, piece+closing); err == nil {
			return in.list(s, statements)
		}
	}
	return in.host.Run(s, words, "")
}

// pieces splits a line at the operators that stand outside quotes.
func pieces(line string) []string {
	var quote rune
	return strings.FieldsFunc(line, func(r rune) bool {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		}
		return quote == 0 && strings.ContainsRune(";&|()`", r)
	})
}
