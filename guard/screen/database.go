package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/screen/argv"
	"github.com/guardian-fs/guardian/guard/screen/inline"
	"github.com/guardian-fs/guardian/guard/screen/query"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// client is a program that runs SQL from its arguments, files or input.
type client struct {
	names    string
	verb     string // an operand without which it runs none
	syntax   argv.Syntax
	code     string // options whose value is SQL
	files    string // options that name a file of SQL
	operands bool   // operands are SQL too
	mysql    bool
}

var clients = []client{
	{names: "psql pgcli usql cockroach", syntax: argv.Syntax{Valued: "-c -e -f -d -h -p -U -v -o -F -P --command --execute --file", Abbreviated: true}, code: "-c --command --execute -e", files: "-f --file"},
	{names: "mysql mariadb mycli mysqlsh", syntax: argv.Syntax{Valued: "-e -h -u -P -D -S --execute --init-command", Attached: "-p", Abbreviated: true}, code: "-e --execute --init-command", mysql: true},
	{names: "sqlite3 sqlite duckdb litecli", syntax: argv.Syntax{Words: true, Valued: "-cmd -c -s -init -separator"}, code: "-cmd -c -s", files: "-init", operands: true},
	{names: "sqlcmd osql", syntax: argv.Syntax{Valued: "-Q -q -i -S -U -P -d -o --query"}, code: "-Q -q --query", files: "-i"},
	{names: "invoke-sqlcmd", syntax: argv.Syntax{Slashes: true, Valued: "/query /q /inputfile"}, code: "/query /q", files: "/inputfile", operands: true},
	{names: "clickhouse clickhouse-client snowsql cqlsh trino", syntax: argv.Syntax{Valued: "-q -e -f --query --execute --file"}, code: "-q -e --query --execute", files: "-f --file"},
	{names: "sqlplus"},
	{names: "bq", verb: "query", operands: true, mysql: true},
	{names: "turso", verb: "shell", operands: true},
	{names: "wrangler prisma", verb: "execute", syntax: argv.Syntax{Valued: "--command --file"}, code: "--command", files: "--file"},
	{names: "rails", verb: "dbconsole"},
	{names: inline.SQLProgram, operands: true},
}

func (c *check) sqlClient(k call) (string, bool) {
	i := slices.IndexFunc(clients, func(each client) bool { return shell.In(k.name, each.names) })
	if i < 0 {
		return "", false
	}
	program := &clients[i]
	a := program.syntax.Parse(k.args)
	if program.verb != "" && !slices.Contains(a.Operands, program.verb) {
		return "", false
	}
	if a.Help() || a.Has("--dry_run -readonly") || strings.HasPrefix(k.name, "sqlite") && c.recoverable(k, a.Operand(0)) {
		return shell.Unknown + "\n", true
	}
	texts := append(a.Values(program.code), k.stdin)
	for _, file := range a.Values(program.files) {
		texts = append(texts, c.Read(k.Scope, file))
	}
	for i, operand := range a.Operands {
		// The first names the database, and one word is no statement.
		if program.operands && (i > 0 || !strings.HasPrefix(k.name, "sqlite")) && strings.Contains(operand, " ") {
			texts = append(texts, operand)
		}
	}
	if text := c.contents(strings.Join(texts, "\n;\n")); c.budget.Spend(4 * len(text)) {
		c.reportQuery(k.Scope, query.SQL(text, program.mysql))
	}
	return shell.Unknown + "\n", true
}

// recoverable reports whether a database file is a throwaway, or kept by a mount.
func (c *check) recoverable(k call, file string) bool {
	p := c.resolve(k.Scope, c.Absolute(k.Scope, file))
	return file == ":memory:" || file != "" && (c.temporary(k.Scope, p) || c.mounted(k.Scope, p))
}

func (c *check) reportQuery(s *shell.Scope, findings []query.Finding) {
	for _, finding := range findings {
		if finding.Database {
			c.report(s, rules.DropDatabase, finding.Statement)
		} else {
			c.report(s, rules.DestroyData, finding.Statement)
		}
	}
}

// Destroys implements inline.Host.
func (c *check) Destroys(s *shell.Scope, finding query.Finding) {
	c.reportQuery(s, []query.Finding{finding})
}

func (c *check) redis(k call) string {
	a := argv.Syntax{Words: true, Ordered: true, Valued: "-h -p -s -a -u -n -r -i -d -user -pass -pattern -cacert -cert -key -sni -cluster"}.Parse(k.args)
	c.reportQuery(k.Scope, query.Redis(a.Operands))
	if len(a.Operands) == 0 {
		for _, line := range shell.Lines(c.contents(k.stdin)) {
			c.reportQuery(k.Scope, query.Redis(strings.Fields(line)))
		}
	}
	if a.Has("-scan") && shell.In(a.Value("-pattern")+"*", "* **") || strings.EqualFold(a.Operand(0), "keys") && shell.Spell(a.Operand(1)) == "*" {
		return shell.Star + "\n"
	}
	return shell.Unknown + "\n"
}

func (c *check) mongo(k call) string {
	a := argv.Syntax{Valued: "--eval -f --file -u -p"}.Parse(k.args)
	texts := append(a.Values("--eval"), k.stdin)
	for _, file := range append(a.Values("-f --file"), a.Operands...) {
		if strings.HasSuffix(file, ".js") {
			texts = append(texts, c.Read(k.Scope, file))
		}
	}
	inline.Run(c, k.Process(), inline.Mongo, c.contents(strings.Join(texts, "\n")))
	return shell.Unknown + "\n"
}
