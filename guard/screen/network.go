package screen

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/argv"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// fetch judges curl and wget.
func (c *check) fetch(k call) string {
	syntax := argv.Syntax{Valued: "-o -d -F -T -H -X -u -A -e -b -c -m -w -x -K --output --data --data-binary --data-raw --data-urlencode " +
		"--json --form --upload-file --header --request --user --url"}
	outputs := "-o --output"
	if k.name == "wget" {
		syntax.Valued, outputs = "-O -o -P -T -t --output-document --post-file --body-file --method", "-O --output-document"
	}
	a := syntax.Parse(k.args)
	c.uploads(k, a)
	url := a.Value("--url")
	if i := slices.IndexFunc(a.Operands, func(operand string) bool { return strings.Contains(operand, "://") }); i >= 0 {
		url = a.Operands[i]
	} else if url == "" {
		url = a.Operand(0)
	}
	if strings.EqualFold(a.Value("-X --request --method"), "delete") {
		c.deleteRequest(k, url, "An HTTP DELETE")
	} else if slices.ContainsFunc(a.Values("-d --data --data-raw --data-binary --json"), deletingMutation) {
		c.deleteRequest(k, url, "A GraphQL mutation that deletes")
	}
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

// publishes judges what gh posts for others to read.
func (c *check) publishes(k call) {
	a := gnu("-b -d -f -F -n -t --body --body-file --desc --filename --notes --notes-file --title").Parse(k.args)
	switch {
	case a.Operand(0) == "gist" && a.Operand(1) == "create":
		c.send(k, c.input(k, a.From(2)))
	case shell.In(a.Operand(0), "issue pr release"):
		c.printed(k.Scope, strings.Join(a.Values("-b -n -t --body --notes --title"), ""))
		if files := a.Values("-F --body-file --notes-file"); len(files) > 0 {
			c.printed(k.Scope, c.input(k, files))
		}
	}
}

func (c *check) send(k call, content string) {
	c.leaked(k.Scope, content, shell.SecretFile, rules.SecretSent)
	c.leaked(k.Scope, content, shell.Environment, rules.Environment)
}

// deletingMutation reports whether a request's body is GraphQL such as mutation { volumeDelete(...) }.
func deletingMutation(body string) bool {
	var request struct{ Query string }
	if json.Unmarshal([]byte(body), &request) != nil || !strings.HasPrefix(strings.TrimSpace(request.Query), "mutation") {
		return false
	}
	_, selection, _ := strings.Cut(strings.ToLower(request.Query), "{")
	field, _, _ := strings.Cut(selection, "(")
	return strings.Contains(field, "delete") || strings.Contains(field, "destroy")
}

// deleteRequest judges a request that deletes. One to the developer's own server is a test of it.
func (c *check) deleteRequest(k call, url, what string) {
	if _, rest, found := strings.Cut(url, "://"); found {
		url = rest
	}
	address, resource, _ := strings.Cut(url[strings.LastIndexByte(url, '@')+1:], "/")
	host, port, _ := strings.Cut(address, ":")
	switch {
	case shell.In(port, "9200 5984") && !strings.Contains(strings.TrimSuffix(resource, "/"), "/"): // a whole index or database
		c.report(k.Scope, rules.DestroyData, what)
	case shell.Literal(host) && !shell.In(host, "localhost 127.0.0.1 0.0.0.0 [") && strings.Contains(host, "."):
		c.report(k.Scope, rules.Cloud, what+" at "+host)
	}
}
