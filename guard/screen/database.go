package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/argv"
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
	embedded bool // its first operand is a database file; without one it works in memory
}

var clients = []client{
	{names: "cockroach", verb: "sql", syntax: argv.Syntax{Valued: "-e -f --execute --file"}, code: "-e --execute", files: "-f --file"},
	{names: "psql pgcli usql", syntax: argv.Syntax{Valued: "-c -e -f -d -h -p -U -v -o -F -P --command --execute --file", Abbreviated: true}, code: "-c --command --execute -e", files: "-f --file"},
	{names: "mysql mariadb mycli mysqlsh", syntax: argv.Syntax{Valued: "-e -h -u -P -D -S --execute --init-command", Attached: "-p", Abbreviated: true}, code: "-e --execute --init-command", mysql: true},
	{names: "sqlite3 sqlite duckdb litecli", syntax: argv.Syntax{Words: true, Valued: "-cmd -c -s -init -separator"}, code: "-cmd -c -s", files: "-init", operands: true, embedded: true},
	{names: "sqlcmd osql", syntax: argv.Syntax{Valued: "-Q -q -i -S -U -P -d -o --query"}, code: "-Q -q --query", files: "-i"},
	{names: "invoke-sqlcmd", syntax: argv.Syntax{Slashes: true, Valued: "/query /q /inputfile"}, code: "/query /q", files: "/inputfile", operands: true},
	{names: "clickhouse clickhouse-client snowsql cqlsh trino hive beeline", syntax: argv.Syntax{Valued: "-q -e -f --query --execute --file"}, code: "-q -e --query --execute", files: "-f --file"},
	{names: "bq", verb: "query", operands: true, mysql: true},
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
	onlyReads := a.Help() || a.Has("--dry_run -readonly")
	if onlyReads || program.embedded && c.databaseIsKept(k, a) || a.Operand(0) == "local" {
		return unknownOutput, true
	}
	texts := append(a.Values(program.code), k.stdin)
	for _, file := range a.Values(program.files) {
		texts = append(texts, c.Read(k.Scope, file))
	}
	for i, operand := range a.Operands {
		// The first names the database, and one word is no statement.
		if program.operands && (i > 0 || !program.embedded) && strings.Contains(operand, " ") {
			texts = append(texts, operand)
		}
	}
	text := c.contents(strings.Join(texts, "\n;\n"))
	if !c.budget.Spend(8 * len(text)) {
		return "", true
	}
	findings := query.SQL(text, program.mysql)
	if !program.embedded && c.ownTargets(k, append(a.Values("-d --dbname -D --database"), a.Operands...)) {
		findings = slices.DeleteFunc(findings, func(f query.Finding) bool { return !f.Database })
	}
	c.Destroys(k.Scope, findings...)
	return query.Selected(text) + unknownOutput, true
}

// dump returns what matters of a database's dump: whether loading it drops the tables that are there.
func (*check) dump(k call) string {
	a := gnu("").Parse(k.args)
	if a.Has("-c --clean") && k.name == "pg_dump" || k.name != "pg_dump" && !a.Has("-t --no-create-info --skip-add-drop-table --compact") {
		return "DROP TABLE " + shell.Unknown + ";\n"
	}
	return unknownOutput
}

// databaseIsKept reports whether an embedded database is a throwaway, or recoverable.
func (c *check) databaseIsKept(k call, a argv.Args) bool {
	file := a.Operand(0)
	if file == "" || file == ":memory:" {
		text := strings.ToLower(strings.Join(k.args, " ") + k.stdin)
		return !strings.Contains(text, "attach ") && !strings.Contains(text, ".open ")
	}
	p := c.real(k.Scope, file)
	_, written := c.written[p]
	return c.canSpare(k.Scope, p) || written && c.lstat(k.Scope, p) == nil && !c.movedTo(p)
}

func (c *check) movedTo(p string) bool {
	return slices.ContainsFunc(c.moved, func(m move) bool { return within(p, m.to) })
}

func isDatabaseFile(p string) bool { return shell.In(extension(p), ".db .sqlite .sqlite3") }

// Destroys implements inline.Host.
func (c *check) Destroys(s *shell.Scope, findings ...query.Finding) {
	for _, finding := range findings {
		if finding.Database {
			c.report(s, rules.DropDatabase, finding.Statement)
		} else {
			c.report(s, rules.DestroyData, finding.Statement)
		}
	}
}

func (c *check) redis(k call) string {
	a := argv.Syntax{Words: true, Ordered: true, Valued: "-h -p -s -a -u -n -r -i -d -user -pass -pattern -cacert -cert -key -sni -cluster"}.Parse(k.args)
	if a.Value("-cluster") == "call" {
		a.Operands = a.From(1) // after a node's address
	}
	c.Destroys(k.Scope, query.Redis(a.Operands)...)
	if c.production && shell.In(strings.ToLower(a.Operand(0)), "del unlink") && shell.Opaque(a.Operand(1)) {
		c.report(k.Scope, rules.DestroyData, "Deleting the keys that a search finds")
	}
	if len(a.Operands) == 0 {
		for _, line := range shell.Lines(c.contents(k.stdin)) {
			c.Destroys(k.Scope, query.Redis(strings.Fields(line))...)
		}
	}
	if a.Has("-scan") && shell.In(a.Value("-pattern")+"*", "* **") || strings.EqualFold(a.Operand(0), "keys") && shell.Spell(a.Operand(1)) == "*" {
		return shell.Star + "\n"
	}
	return unknownOutput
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
	return unknownOutput
}
