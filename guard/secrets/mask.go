// Package secrets recognises credentials in files and keeps them out of text.
//
// [Held] and [Values] read a file. [MaskValues] and [MaskEach] hide the values
// found. A [Finder] recognises values by their [Fingerprint], where they must not
// be kept, and also what looks like a secret in a command line.
package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands where a secret was.
const Masked = "***"

// A detector is a pattern whose group is the secret. It is compiled and
// run only on text that holds one of its clues, which few command lines do.
type detector struct {
	clues   string // lower case, separated by |
	pattern string
	// If then is set, pattern's group is a name instead, and then matches the secret that follows a sensitive one.
	then string

	once                   sync.Once
	compiled, compiledThen *regexp.Regexp
}

const (
	nameClues = "key|token|secret|pass|pwd|auth|cred|cookie|dsn|sig|salt|_pat"
	value     = `(\\"[^"]*\\"|"[^"]*"|'[^']*'|[^\s'"&;|)]+)`
)

var knownToken = detector{
	clues: "sk-|k_live_|k_test_|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|xox|akia|asia|aiza|npm_|pypi-|hf_|eyj|whsec_|sg.|dop_v1|age-secret",
	pattern: `\b(sk-[\w-]{16,}|[sr]k_(?:live|test)_\w{8,}|gh[pousr]_\w{16,}|github_pat_\w{16,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|` +
		`A[KS]IA[0-9A-Z]{16}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}|hf_[A-Za-z0-9]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|` +
		`whsec_\w{16,}|SG\.[\w-]{16,}\.[\w-]{16,}|dop_v1_\w{30,}|AGE-SECRET-KEY-\w+)`,
}

var (
	urlPassword = detector{clues: "://", pattern: `://[^\s:/@'"]*:([^\s/'"]+)@`}
	dsnPassword = detector{clues: "@tcp(|@unix(", pattern: `\w:([^\s'"]+)@(?:tcp|unix)\(`}
	bearerToken = detector{clues: "bearer|authorization", pattern: `(?i)(?:\bbearer|authorization: *(?:basic|token|bot|apikey)) +([^\s'"]{4,})`}
	namedValue  = detector{clues: nameClues, pattern: `([A-Za-z_][\w.-]*)(?:=|\\?["'] *[:=] *| += +)`, then: value}
)

var detectors = [...]*detector{
	{clues: "private key", pattern: `(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(.[^-]*(?:-[^-]+)*)`},
	&urlPassword,
	&dsnPassword,
	&bearerToken,
	{clues: "cookie:", pattern: `(?i)cookie: *([^'"\n]+)`},
	&namedValue,
	{clues: nameClues, pattern: `(?:['"]|-H +)([A-Za-z][\w-]*): *`, then: `([^\s'"]+)`},
	{clues: nameClues, pattern: `(?:(?:^|\s)--?|\bset +|\bsetx +)([A-Za-z/_][\w./:-]*) +`, then: `("[^"]*"|'[^']*'|[^\s'"&;|)<>-][^\s'"&;|)]*)`},
	{clues: "curl|http", pattern: `\s(?:-u *|--user[ =]|--proxy-user[ =]|-a +)['"]?[^\s:'"]*:([^\s'"]+)`},
	{clues: "mysql|mariadb", pattern: `\b(?:mysql|mariadb)[\w-]*(?:\s[^|;&]*?)?\s-p` + value},
	{clues: "sshpass|login|mongo", pattern: `\b(?:sshpass|(?:docker|podman|az|registry|oc|cf) +login|mongo\w*)(?:\s[^|;&]*?)?\s-p *` + value},
	{clues: "redis-cli", pattern: `\bredis-cli(?:\s[^|;&]*?)?\s-a +` + value},
	{clues: "secret set", pattern: `\bsecret set\s[^|;&]*?\s(?:-b|--body)[ =]` + value},
	{clues: "password|identified", pattern: `(?i)\b(?:password|identified by) +('[^']+')`},
	{clues: "pass:", pattern: `\spass:` + value},
	&knownToken,
}

// A command that writes an environment file gives away values of any name.
var (
	envFileWrite = detector{clues: ".env", pattern: `(?:>|\btee\s|\bsed\s|\bperl\s|Content\s|Out-File\s|\b(?:open|writeFile\w*|appendFile\w*)\()[^>|\n]*?(\.env)\b`}
	anyVariable  = detector{clues: "=", pattern: `(?:\b|\\n)[A-Z][A-Z0-9_]*=` + value}
)

// find returns the start and end of each secret in text. lower is text in lower case.
func (d *detector) find(text, lower string) (spans [][2]int) {
	if !containsAny(lower, d.clues) {
		return nil
	}
	d.once.Do(func() { d.compiled, d.compiledThen = regexp.MustCompile(d.pattern), regexp.MustCompile("^"+d.then) })
	for at := 0; at < len(text); {
		m := d.compiled.FindStringSubmatchIndex(text[at:])
		if m == nil {
			break
		}
		start, end := at+m[2], at+m[3]
		if d.then != "" {
			// Another name's value is not skipped, since it may hold a secret: --env=TOKEN=x.
			name, after := text[start:end], at+m[1]
			start, end = after, after
			if SensitiveName(name) {
				end += len(d.compiledThen.FindString(text[after:]))
			}
		}
		at = end
		if !refersElsewhere(text[start:end]) {
			spans = append(spans, [2]int{start, end})
		}
	}
	return spans
}

func containsAny(text, clues string) bool {
	for clue := range strings.SplitSeq(clues, "|") {
		if strings.Contains(text, clue) {
			return true
		}
	}
	return false
}

// refersElsewhere reports whether a value only says where the secret is, or whether to use one.
func refersElsewhere(value string) bool {
	value = strings.Trim(value, `"`)
	if rest, ok := strings.CutPrefix(value, "$"); ok {
		return strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "{") || strings.Trim(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == ""
	}
	return len(value) <= 1 || value == "''" || value == "true" || value == "false"
}

// secretsByShape finds the passwords, tokens and keys in a command line.
func secretsByShape(line string) (spans [][2]int) {
	lower := strings.ToLower(line)
	for _, d := range detectors {
		spans = append(spans, d.find(line, lower)...)
	}
	if envFileWrite.find(line, lower) != nil {
		spans = append(spans, anyVariable.find(line, lower)...)
	}
	return spans
}

func maskSpans(text string, spans [][2]int) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var out strings.Builder
	done := 0
	for i, span := range spans {
		if i == 0 || span[0] > done {
			out.WriteString(text[done:span[0]])
			out.WriteString(Masked)
		}
		done = max(done, span[1])
	}
	return out.String() + text[done:]
}

// MaskEach is MaskValues for a command's output, where it also hides each long part of a token.
func MaskEach(texts []string, values []Value) []string {
	masked, fragments := make([]string, len(texts)), fragmentsOf(values)
	for i, text := range texts {
		spans := occurrences(text, values)
		for at := 0; at+fragmentSize <= len(text) && len(fragments) > 0; at++ {
			if fragments[text[at:at+fragmentSize]] {
				spans = append(spans, [2]int{at, at + fragmentSize})
			}
		}
		masked[i] = maskSpans(text, spans)
	}
	return masked
}

// MaskValues hides each occurrence of the given values in text.
func MaskValues(text string, values []Value) string {
	return maskSpans(text, occurrences(text, values))
}

func occurrences(text string, values []Value) (spans [][2]int) {
	for _, v := range values {
		for _, form := range v.Forms() {
			for at := 0; ; at += len(form) {
				i := strings.Index(text[at:], form)
				if i < 0 {
					break
				}
				at += i
				spans = append(spans, [2]int{at, at + len(form)})
			}
		}
	}
	return spans
}

// fragmentSize is the shortest part of a token that is masked by itself, as when `cut` or `ps` has shortened it.
const fragmentSize = 12

// fragmentsOf returns the parts of the values that are tokens. Those of a URL or a phrase may be ordinary text.
func fragmentsOf(values []Value) map[string]bool {
	fragments := map[string]bool{}
	for _, v := range values {
		if SensitiveName(v.Key) && !strings.ContainsAny(v.Text, " :\n") && strings.ContainsAny(v.Text, digits) {
			for i := 0; i+fragmentSize <= len(v.Text); i++ {
				fragments[v.Text[i:i+fragmentSize]] = true
			}
		}
	}
	return fragments
}
