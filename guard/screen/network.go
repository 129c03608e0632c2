package screen

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
	"github.com/guardian-fs/guardian/guard/screen/query"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// fetch judges curl and wget.
func (c *check) fetch(k call) string {
	syntax := argv.Syntax{Valued: "-o -d -F -T -H -X -u -A -e -b -c -m -w -x -K --output --data --data-binary --data-raw --data-urlencode " +
		"--json --form --upload-file --header --request --user --url"}
	outputs := "-o --output"
	if k.name == "wget" {
		syntax.Valued, outputs = "-O -o -P -T -t --output-document --post-data --post-file --body-file --method", "-O --output-document"
	}
	a := syntax.Parse(k.args)
	c.uploads(k, a)
	url := a.Value("--url")
	if i := slices.IndexFunc(a.Operands, func(operand string) bool { return strings.Contains(operand, "://") }); i >= 0 {
		url = a.Operands[i]
	} else if url == "" {
		url = a.Operand(0)
	}
	body := strings.Join(a.Values("-d --data --data-raw --data-binary --data-urlencode --json --post-data"), "\n")
	if body == "@-" {
		body = k.stdin
	}
	method := a.Value("-X --request --method")
	if method == "" && body != "" {
		method = "POST"
	}
	c.request(k, method, url, body)
	file := a.Value(outputs)
	if file == "" && (k.name == "wget" || a.Has("-O --remote-name")) {
		file = path.Base(url)
	}
	if file == "" || file == "-" {
		return shell.Download + "\n"
	}
	c.Write(k.Scope, file, shell.Download, false)
	return ""
}

func (c *check) uploads(k call, a argv.Args) {
	sent := a.Values("-T --upload-file --post-file --body-file")
	for _, data := range a.Values("-d -F --data --data-binary --data-urlencode --json --form") {
		c.leaked(k.Scope, data, shell.Environment, rules.Environment)
		if data == shell.SecretFile { // a key within other data is the program's to use
			c.send(k, data)
		}
		if _, file, ok := strings.Cut(data, "@"); ok {
			sent = append(sent, file)
		}
	}
	for _, file := range sent {
		if file == "-" {
			c.send(k, k.stdin)
		} else {
			c.send(k, c.Read(k.Scope, file))
		}
	}
}

// publishes judges what gh posts for others to read, and its raw requests.
func (c *check) publishes(k call) {
	a := gnu("-b -d -f -F -n -t -X -H --method --body --body-file --desc --filename --notes --notes-file --title").Parse(k.args)
	switch {
	case a.Operand(0) == "api":
		if strings.Contains(a.Operand(1), "/git/refs/") && slices.Contains(a.Values("-f -F"), "force=true") {
			c.report(k.Scope, rules.ForcePush, "A forced update of a reference")
		}
		if slices.ContainsFunc(a.Values("-f -F"), func(field string) bool { return shell.In(field, "private=false visibility=public") }) {
			c.report(k.Scope, rules.Hosting, "Making a repository public")
		}
		deletes := strings.EqualFold(a.Value("-X --method"), "delete") && !grammar.NamesLittle(strings.Split(a.Operand(1), "/"))
		if deletes || slices.ContainsFunc(a.Values("-f -F"), func(field string) bool { return deletesByGraphQL(strings.TrimPrefix(field, "query=")) }) {
			c.report(k.Scope, rules.Hosting, "A request that deletes")
		}
	case a.Operand(0) == "gist" && a.Operand(1) == "create":
		c.send(k, c.input(k, a.From(2)))
	case shell.In(a.Operand(0), "issue pr release"):
		c.printed(k.Scope, strings.Join(a.Values("-b -n -t --body --notes --title"), ""))
		if files := a.Values("-F --body-file --notes-file"); len(files) > 0 {
			c.printed(k.Scope, c.input(k, files))
		}
	}
}

// netcat is for the programs that send their input to another machine.
func (c *check) netcat(k call) string {
	c.send(k, k.stdin)
	if first, _, _ := strings.Cut(k.stdin, "\n"); shell.In(strings.ToLower(strings.TrimSpace(first)), "flush_all flushall flushdb") {
		c.report(k.Scope, rules.DestroyData, "Emptying Memcached or Redis")
	}
	return shell.Download + "\n"
}

func (c *check) send(k call, content string) {
	c.leaked(k.Scope, content, shell.SecretFile, rules.SecretSent)
	c.leaked(k.Scope, content, shell.Environment, rules.Environment)
}

// deletingMutation reports whether a request's body is GraphQL such as mutation { volumeDelete(...) }.
func deletingMutation(body string) bool {
	var request struct{ Query string }
	return json.Unmarshal([]byte(body), &request) == nil && deletesByGraphQL(request.Query)
}

func deletesByGraphQL(document string) bool {
	if !strings.HasPrefix(strings.TrimSpace(document), "mutation") {
		return false
	}
	_, selection, _ := strings.Cut(strings.ToLower(document), "{")
	field, _, _ := strings.Cut(selection, "(")
	return (strings.Contains(field, "delete") || strings.Contains(field, "destroy")) && !strings.Contains(field, "comment") && !strings.Contains(field, "label")
}

// httpie judges HTTPie and xh.
func (c *check) httpie(k call) string {
	a := gnu("-a -A -o -p --auth --auth-type --output --print --raw --session").Parse(k.args)
	if !a.Has("--offline") {
		c.request(k, a.Operand(0), a.Operand(1), a.Value("--raw")+k.stdin)
	}
	return shell.Download + "\n"
}

// request judges an HTTP request by its method, the last names in its path, and its body.
// One to the developer's own server is a test of it, unless that is a database.
func (c *check) request(k call, method, url, body string) {
	if _, rest, found := strings.Cut(url, "://"); found {
		url = rest
	}
	url, parameters, _ := strings.Cut(url, "?")
	address, resource, _ := strings.Cut(url[strings.LastIndexByte(url, '@')+1:], "/")
	host, port, _ := strings.Cut(address, ":")
	names := strings.FieldsFunc(resource, func(r rune) bool { return r == '/' })
	names = names[max(len(names)-2, 0):]
	isStore := shell.In(port, "9200 5984 7700 6333 8108 8983 8123 8086 7474") // of search engines and databases
	isElsewhere := shell.Literal(host) && strings.Contains(host, ".") && !shell.In(host, "127.0.0.1 0.0.0.0") && !strings.HasSuffix(host, ".localhost")
	isLive := isElsewhere || shell.Opaque(host) && (c.production || grammar.NamesStore(names))
	deletes := strings.EqualFold(method, "delete")
	switch {
	case !shell.In(strings.ToUpper(method), "DELETE POST PUT") || grammar.NamesLittle(names):
	case deletes && isStore && (len(names) < 2 || grammar.NamesStore(names)):
		c.report(k.Scope, rules.DestroyData, "An HTTP DELETE")
	case deletes && isLive:
		c.report(k.Scope, rules.Cloud, "An HTTP DELETE at "+host)
	case isLive && deletingMutation(body):
		c.report(k.Scope, rules.Cloud, "A GraphQL mutation that deletes at "+host)
	case deletesAllDocuments(resource+"?"+parameters, body):
		c.report(k.Scope, rules.DestroyData, "Deleting by a query that matches everything")
	case isLive && len(names) > 0 && grammar.ActionDestroys(names[len(names)-1]):
		c.report(k.Scope, rules.Cloud, "A request to "+names[len(names)-1]+" at "+host)
	case isStore && strings.HasPrefix(body, "{") && c.budget.Spend(8*len(body)):
		for _, statement := range gjson.Get(body, "[statements.#.statement,query,sql].@flatten").Array() {
			c.Destroys(k.Scope, query.SQL(statement.Str, true)...)
		}
	case (isStore || query.IsKeyword(strings.SplitN(body, " ", 2)[0])) && c.budget.Spend(4*len(body)):
		c.Destroys(k.Scope, query.SQL(strings.TrimPrefix(strings.TrimPrefix(body, "q="), "query="), true)...)
	}
}

// deletesAllDocuments knows the requests that empty an index of Elasticsearch or Solr, or all of Dgraph.
func deletesAllDocuments(resource, body string) bool {
	if strings.HasPrefix(resource, "alter?") {
		return gjson.Get(body, "drop_all").Bool() || gjson.Get(body, "drop_op").Exists()
	}
	deletes := strings.Contains(resource, "_delete_by_query") || strings.Contains(resource, "/update") && strings.Contains(body, "delete")
	return deletes && (strings.Contains(body, "match_all") || strings.Contains(shell.Spell(resource+body), "*:*"))
}
