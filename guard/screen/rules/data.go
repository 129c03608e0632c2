package rules

import (
	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
)

// dataTools manage databases and queues without a query language.
var dataTools = []tool{
	{
		names:  "dropdb pg_dropcluster",
		syntax: argv.Syntax{Valued: "-h -p -U"},
		patterns: []pattern{
			{words: "*", rule: DropDatabase},
		},
	},
	{
		names:  "mysqladmin mariadb-admin",
		syntax: argv.Syntax{Valued: "-h -P -u -S", Attached: "-p"},
		patterns: []pattern{
			{words: "drop", rule: DropDatabase},
		},
	},
	{
		names:  "pg_restore",
		syntax: argv.Syntax{Valued: "-d -h -p -U -f -j -n -t -F -L"},
		dryRun: "-l --list",
		patterns: []pattern{
			{with: "-c|--clean -d|--dbname", rule: DestroyData},
		},
	},
	{
		names:  "pg_resetwal",
		dryRun: "-n --dry-run",
		patterns: []pattern{
			{rule: DestroyData},
		},
	},
	{
		names:  "influx",
		family: Family{Role: grammar.Keeper, Rule: DestroyData},
		patterns: []pattern{
			{words: "bucket delete", rule: DropDatabase},
			{words: "bucket update", with: "-r|--retention", rule: DestroyData},
		},
	},
	{
		names:  "etcdctl",
		family: Family{Role: grammar.Keeper, Rule: DestroyData},
		patterns: []pattern{
			{words: "del", without: "--from-key --prefix"},
		},
	},
	{
		prefixes: "kafka-",
		syntax:   argv.Syntax{Valued: "--add-config"},
		patterns: []pattern{
			{with: "--reset-offsets", without: "--execute"},
			{with: "--add-config=*retention.*", rule: DestroyData},
		},
	},
	{
		names:    "mysqlimport mongorestore mongoimport rabbitmqctl rabbitmqadmin nats rpk pulsar-admin celery rq nodetool neo4j-admin",
		prefixes: "kafka-",
		family:   Family{Role: grammar.Keeper, Rule: DestroyData},
	},
	{
		names:  "hdfs hadoop",
		syntax: argv.Syntax{Words: true},
		patterns: []pattern{
			{words: "namenode", with: "-format", rule: DestroyData},
		},
	},
	{
		names:  "dbt",
		syntax: argv.Syntax{Valued: "-t --target"},
		patterns: []pattern{
			{words: "run|build|seed", with: "-f|--full-refresh -t|--target=prod*", rule: DestroyData},
		},
	},
	{
		names:  "pgloader pg_rewind",
		dryRun: "-n --dry-run -V --version",
		patterns: []pattern{
			{rule: DestroyData},
		},
	},
	{
		names: "pt-table-sync",
		patterns: []pattern{
			{with: "--execute", rule: DestroyData},
		},
	},
	{
		names: "nodetool",
		patterns: []pattern{
			{words: "flush"},
		},
	},
	{
		names: "rpk kaf pulsar-admin rabbitmqadmin",
		patterns: []pattern{
			{words: "profile"},
			{words: "group seek|commit", rule: DestroyData},
			{words: "topic|topics trim*|skip*|reset-cursor", rule: DestroyData},
			{words: "get ** ackmode=*requeue_false", rule: DestroyData},
		},
	},
	{
		names: "consul nomad vault",
		patterns: []pattern{
			{words: "** snapshot restore", rule: DestroyData},
		},
	},
	{
		names: "sqlpackage",
		patterns: []pattern{
			{words: "** /p:blockonpossibledataloss=false|/p:createnewdatabase=true", rule: DestroyData},
		},
	},
}

// migrationTools are the ORMs and frameworks that can empty a database.
var migrationTools = []tool{
	{
		names:  "rails rake",
		dryRun: "-T -D --tasks --describe --dry-run",
		family: Family{Role: grammar.Keeper, Rule: ORMReset},
		patterns: []pattern{
			{words: "** db:schema:load|db:schema:load:*|db:structure:load|db:setup|db:seed:replant|db:fixtures:load|jobs:clear", rule: ORMReset},
			{words: "db:migrate ** version=0", rule: ORMReset},
			{words: "destroy|d"},
		},
	},
	{
		names:  "manage.py django-admin django",
		family: Family{Role: grammar.Keeper, Rule: ORMReset},
		patterns: []pattern{
			{words: "migrate * zero", without: "--plan --fake", rule: ORMReset},
		},
	},
	{
		names: "prisma artisan ace console doctrine symfony sequelize sequelize-cli typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm mikro-orm knex " +
			"liquibase flyway diesel sqlx sea-orm-cli goose dbmate sqitch atlas wp drush bench strapi magento",
		dryRun: "--pretend --dump --dump-sql --dry-run",
		family: Family{Role: grammar.Keeper, Rule: ORMReset},
		patterns: []pattern{
			{words: "queue:flush|queue:forget|queue:prune-*"},
			{words: "** migrate:refresh|migration:refresh|db:migrate:undo:all|db:seed:undo:all|d:d:d|d:s:d", rule: ORMReset},
			{words: "** doctrine:fixtures:load|d:f:l", without: "--append", rule: ORMReset},
			{words: "migrate refresh", rule: ORMReset},
			{words: "** down-to 0", rule: ORMReset},
			{with: "--cleanup-database", rule: ORMReset},
			{words: "db import", rule: ORMReset},
			{words: "db|schema clean", rule: ORMReset},
			{words: "clean $", rule: ORMReset},
			{words: "schema apply", with: "--auto-approve", rule: ORMReset},
			{words: "import|transfer", with: "--force", rule: ORMReset},
			{words: "** site:install|site-install|si|sql:sync|sql-sync|sql:create|sql-create", rule: ORMReset},
			{words: "key:generate", with: "--force", without: "--show", rule: Settings},
		},
	},
	{
		names: "mvn mvnw gradle gradlew sbt",
		patterns: []pattern{
			{words: "** flyway:clean|flywayclean|*:flywayclean|liquibase:dropall|dropall", rule: ORMReset},
			{words: "** uninstallall|*:uninstallall", rule: Device},
		},
	},
	{
		names:  "alembic",
		dryRun: "--sql",
		patterns: []pattern{
			{words: "downgrade base", rule: ORMReset},
		},
	},
	{
		names: "flask",
		patterns: []pattern{
			{words: "db downgrade base", rule: ORMReset},
		},
	},
	{
		names: "drizzle-kit",
		patterns: []pattern{
			{words: "push|push:*", with: "--force", rule: ORMReset},
		},
	},
	{
		names:  "dotnet dotnet-ef mix cargo",
		dryRun: "--dry-run",
		patterns: []pattern{
			{words: "help"},
			{words: "** database|db drop|reset", rule: ORMReset},
			{words: "** ecto.drop*|ecto.reset", rule: ORMReset},
			{words: "** migrations|user-secrets remove"},
			{words: "** database update 0", rule: ORMReset},
		},
	},
	{
		names: "update-database",
		patterns: []pattern{
			{words: "** 0", rule: ORMReset},
		},
	},
	{
		names:  "migrate",
		syntax: argv.Syntax{Words: true, Valued: "-path -database -source"},
		patterns: []pattern{
			{words: "drop", rule: ORMReset},
			{words: "down $", rule: ORMReset},
		},
	},
}
