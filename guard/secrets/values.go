package secrets

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/words"
)

// MaxFileSize is how much of a file is worth reading for its secrets.
const MaxFileSize = 1 << 20

// MinLength is that of the shortest known value. Shorter ones occur in ordinary text by chance.
const MinLength = 6

const privateKey = "private key"

// Value is one secret of a file. Printing it shows only where it is.
type Value struct {
	File string
	Key  string
	Text string `json:"-"`

	commented bool
}

func (v Value) String() string { return v.Key + " in " + v.File }

// Forms returns the texts whose presence gives the value away. Those of a key
// are its lines, since tools number, indent and escape them.
func (v Value) Forms() []string {
	if !isPrivateKey(v.Text) {
		return slices.DeleteFunc([]string{v.Text}, func(text string) bool { return text == "" })
	}
	var lines []string
	for i, line := range slices.DeleteFunc(strings.Fields(strings.ReplaceAll(v.Text, `\n`, "\n")), func(line string) bool { return len(line) < 40 }) {
		// The first line of an OpenSSH key is the same in every key of its type.
		if i > 0 || !strings.HasPrefix(line, "b3BlbnNzaC1rZXkt") {
			lines = append(lines, line)
		}
	}
	return lines
}

func isPrivateKey(text string) bool {
	return strings.Contains(text, "PRIVATE KEY-----") || strings.Contains(text, "PRIVATE KEY BLOCK-----") || strings.HasPrefix(text, "PuTTY-User-Key-File")
}

// Held reports whether a file with this name and content holds a private key or a token.
func Held(file string, content []byte) bool {
	switch path.Ext(file) {
	case ".p12", ".pfx":
		return len(content) > 0
	case ".key":
		if isDERKey(content) {
			return true
		}
	}
	return slices.ContainsFunc(pairs(file, content), func(p Value) bool {
		named := SensitiveName(p.Key) && !isPlaceholder(p.Text) && !isPlainAddress(p)
		connects := !strings.HasPrefix(p.Text, "http") && len(namedWithin(p.Text)) > 0 // A key in a web address is often a browser's, and public.
		return named || connects || p.Key == privateKey || isPrivateKey(p.Text) || isWebhook(p) || isSecret(p) && looksRandom(p.Text) || holdsEmbedded(p.Text)
	})
}

// HoldsPrivateKey reports whether a JSON document is a service account's key.
func HoldsPrivateKey(content []byte) bool {
	text, err := config.DecodeText(content)
	if err != nil || !bytes.Contains(text, []byte("PRIVATE KEY-----")) {
		return false
	}
	var fields map[string]any
	if json.Unmarshal(text, &fields) != nil {
		return false
	}
	for _, field := range fields {
		if key, ok := field.(string); ok && isPrivateKey(key) {
			return true
		}
	}
	return false
}

// looksRandom reports whether text is one long run of letters and digits that alternate as no word's do.
func looksRandom(text string) bool {
	const minLength, minAlternations = 20, 6
	return len(text) >= minLength && alternations(text) >= minAlternations && !strings.ContainsAny(text, " .:") && strings.Count(text, "-") < 4
}

// alternations counts the changes between digits and other characters.
func alternations(text string) (n int) {
	for i := 1; i < len(text); i++ {
		if isDigit(text[i]) != isDigit(text[i-1]) {
			n++
		}
	}
	return n
}

// IsWord reports whether a value reads as a word or a name, which a project may use in other ways too.
func IsWord(text string) bool {
	const maxLength, maxAlternations = 48, 3
	isSpelt := strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz._-/"+digits) == ""
	return isSpelt && len(text) <= maxLength && alternations(text) <= maxAlternations
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isDERKey looks for a sequence that begins with a version, as PKCS #1, PKCS #8 and SEC 1 do.
func isDERKey(content []byte) bool {
	return len(content) > 32 && content[0] == 0x30 && bytes.Contains(content[2:6], []byte{2, 1})
}

// Values returns the secrets in a secret file, without its ordinary settings such as PORT.
func Values(file string, content []byte) []Value {
	if bytes.HasPrefix(content, []byte("b0")) && bytes.IndexByte(content, 0) >= 0 {
		return nil // A swap file holds its original's values, among scraps that are none.
	}
	var values []Value
	all, seen, mostlySettings := pairs(file, content), map[Value]bool{}, isMostlySettings(file)
	// A password that is also the database's or user's name is a word that the project uses everywhere.
	names := map[string]bool{}
	for _, p := range all {
		if endsIn(splitWords(p.Key), "name user username db database") {
			names[p.Text] = true
		}
		if password := passwordThatIsAName(p.Text); password != "" {
			names[password] = true
		}
	}
	for _, p := range all {
		texts := embedded(p.Text)
		markedAsSecret := SensitiveName(p.Key) && p.Key != "key" || isPrivateKey(p.Text)
		if isSecret(p) && (markedAsSecret || !mostlySettings) {
			texts = append(append(texts, p.Text), piecesOf(p)...)
		}
		if !isPublic(splitWords(p.Key)) {
			texts = append(texts, slices.DeleteFunc(namedWithin(p.Text), func(text string) bool { return mostlySettings && IsWord(text) })...)
		}
		for _, text := range texts {
			if v := (Value{File: file, Key: p.Key, Text: text}); len(text) >= MinLength && !isPlaceholder(text) && !names[text] && !seen[v] {
				seen[v] = true
				values = append(values, v)
			}
		}
	}
	return values
}

// passwordThatIsAName returns the password of an address such as postgres://shop:shop@db/shop, or "".
func passwordThatIsAName(text string) string {
	a, _ := parseAddress(text)
	if IsWord(a.password) && (a.password == a.user || a.password == path.Base(a.path)) {
		return a.password
	}
	return ""
}

// isMostlySettings knows the files in which a long value is no secret unless its key says so.
func isMostlySettings(file string) bool {
	name := path.Base(file)
	if strings.Contains(name, "secret") || strings.Contains(name, "credential") {
		return false
	}
	return strings.Contains(name, ".tfstate") || words.In(name, "config .envrc") ||
		words.In(path.Ext(name), ".json .xml .tfvars .properties .bashrc .bash_profile .profile .zshrc .zshenv .zprofile")
}

// namesOfThings end the keys whose values the code and its output mention too.
const namesOfThings = "tag queue topic folder deployment zone image branch channel theme title format strategy adapter engine stage " +
	"table collection index network schema language currency service group runtime target flags options encoding charset collation " +
	"slug label org organization team repo repository issuer audience method plan role profile template layout transport " +
	"sort order flag feature features store mailer suffix status policy preset variant style lang acl configuration"

func isSecret(p Value) bool {
	parts := splitWords(p.Key)
	switch {
	case isPlainAddress(p):
		return false
	case isPrivateKey(p.Text) || SensitiveName(p.Key):
		return true
	case isPublic(parts) || endsIn(parts, settingWords):
		return false
	case endsIn(parts, namesOfThings) && !looksRandom(p.Text) && !holdsEmbedded(p.Text):
		return false
	case strings.Contains(p.Text, "://"):
		return holdsEmbedded(p.Text) || isWebhook(p) || looksRandom(path.Base(p.Text))
	case strings.IndexAny(p.Text, "/.~") == 0, strings.Contains(p.Text, "$") && !looksRandom(p.Text), isDottedName(p.Text):
		return false
	case hintsAtSecret(parts):
		return len(p.Text) >= shortestPart
	case strings.ContainsAny(p.Text, " ,@") || strings.Trim(p.Text, digits+".:-") == "":
		return false
	}
	return isLongForASetting(p.Text)
}

// isLongForASetting judges a value whose key says nothing. Settings are mostly words joined by punctuation, paths or media types.
func isLongForASetting(text string) bool {
	switch {
	case strings.ContainsAny(text, digits):
		return len(text) >= 10
	case strings.Trim(text, letters) == "":
		return len(text) >= 12
	}
	return len(text) >= 16 && (!strings.Contains(text, "/") || text != strings.ToLower(text))
}

// isPlainAddress reports whether a value only says where a service is, as TOKEN_URL does.
func isPlainAddress(p Value) bool {
	namesAddress := endsIn(splitWords(p.Key), "url uri endpoint")
	return namesAddress && strings.HasPrefix(p.Text, "http") && !strings.ContainsAny(p.Text, "@?") && !looksRandom(path.Base(p.Text)) && !isWebhook(p)
}

// isDottedName reports whether text reads as a host with its port, a module or a file.
func isDottedName(text string) bool {
	host, port, _ := strings.Cut(text, ":")
	isName := strings.Trim(host, "abcdefghijklmnopqrstuvwxyz._-/"+digits) == "" && strings.Trim(port, digits) == ""
	return isName && strings.ContainsAny(text, ".:") && !slices.ContainsFunc(strings.Split(host, "."), looksRandom)
}

// isWebhook reports whether a value is an address that works for whoever knows it.
func isWebhook(p Value) bool {
	last := path.Base(p.Text)
	return strings.HasPrefix(p.Text, "https://") && strings.Contains(strings.ToLower(p.Key+p.Text), "hook") && strings.ContainsAny(last, digits) && !strings.Contains(last, ".")
}

const digits = "0123456789"

// isPlaceholder reports whether text is a reference, a switch, a blank to fill in or a service's well-known default.
func isPlaceholder(text string) bool {
	lower := strings.ToLower(text)
	if words.In(lower, commonValues) || refersElsewhere(text) || strings.Trim(lower, "x*.") == "" {
		return true
	}
	isSmallNumber := len(text) < MinLength && strings.Trim(text, digits) == ""
	isBlank := strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">")
	return isSmallNumber || isBlank || slices.ContainsFunc(placeholderStarts, func(start string) bool { return strings.HasPrefix(lower, start) })
}

const commonValues = "null none undefined true false yes no on off enabled disabled required optional default localhost " +
	"changeme change-me change_me changeit password pass secret postgres postgresql mysql root admin guest minioadmin " +
	"example dummy placeholder todo dev test testing local staging development production"

// placeholderStarts begin a blank, a template's field or the path of the real secret.
var placeholderStarts = []string{"your-", "your_", "{{", "op://", "~/", "./", "../", "$home/", "/home/", "/users/", "/etc/", "/run/", "/var/"}

// pairs reads every key and value of a file, by the format that its name or content shows.
func pairs(file string, content []byte) []Value {
	content, err := config.DecodeText(content)
	if err != nil {
		return nil
	}
	text := strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)))
	var document any
	switch name := path.Base(file); {
	case strings.HasPrefix(text, "{") && json.Unmarshal(content, &document) == nil:
		return jsonPairs(nil, "", document)
	case strings.HasPrefix(text, "<"):
		return xmlPairs(text)
	case name == ".netrc" || name == "_netrc":
		return netrcPairs(text)
	case name == ".pgpass" || name == "pgpass.conf":
		return pgpassPairs(text)
	case isKeyFile(name, text):
		return keyPairs(text)
	case !strings.ContainsAny(strings.TrimRight(text, "="), "=: \n\x00") && len(text) >= 16:
		return []Value{{Key: "token", Text: text}}
	}
	return assignments(text)
}

func isKeyFile(name, text string) bool {
	extension := path.Ext(name)
	return strings.HasPrefix(text, "-----BEGIN") || strings.HasPrefix(text, "PuTTY-") || (extension == ".pem" || extension == ".key") && strings.Contains(text, "-----BEGIN")
}

// keyPairs leaves out the certificates that a PEM file holds beside its key.
func keyPairs(text string) (found []Value) {
	for block := range strings.SplitSeq(text, "-----BEGIN") {
		if isPrivateKey(block) {
			found = append(found, Value{Key: privateKey, Text: block})
		}
	}
	return found
}

func jsonPairs(found []Value, key string, node any) []Value {
	switch node := node.(type) {
	case string:
		found = append(found, Value{Key: key, Text: node})
	case float64, bool:
		found = append(found, Value{Key: key, Text: fmt.Sprint(node)})
	case []any:
		for _, element := range node {
			found = jsonPairs(found, key, element)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			if name == "value" && key != "" { // as in Terraform's outputs
				found = jsonPairs(found, key, node[name])
			} else {
				found = jsonPairs(found, name, node[name])
			}
		}
	}
	return found
}

// xmlPairs reads the elements that hold only text, as Maven's <password> does.
func xmlPairs(text string) (found []Value) {
	for element := range strings.SplitSeq(text, "<") {
		name, value, _ := strings.Cut(element, ">")
		value = strings.TrimSpace(value)
		if value != "" && !strings.ContainsAny(name, "/!? ") {
			found = append(found, Value{Key: name, Text: value})
		}
	}
	return found
}

func netrcPairs(text string) (found []Value) {
	words, machine := strings.Fields(text), "default"
	for i := 0; i+1 < len(words); i++ {
		switch words[i] {
		case "machine":
			machine = words[i+1]
		case "password":
			found = append(found, Value{Key: machine + " password", Text: strings.Trim(words[i+1], `"`)})
		}
	}
	return found
}

func pgpassPairs(text string) (found []Value) {
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.SplitN(line, ":", 5); len(fields) == 5 && line[0] != '#' {
			found = append(found, Value{Key: fields[0] + " password", Text: strings.NewReplacer(`\:`, ":", `\\`, `\`).Replace(fields[4])})
		}
	}
	return found
}
