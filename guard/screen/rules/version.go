package rules

import "github.com/guardian-fs/guardian/guard/argv"

// versionTools are the version control systems other than git. Their words have meanings of their own: a clean or a
// revert loses work, and a remove or a forget does not. So most end in a pattern that passes all other calls.
var versionTools = []tool{
	{
		names:  "hg sl chg",
		syntax: argv.Syntax{Valued: "-R -r -m --cwd --config"},
		dryRun: "-n --dry-run -p --print",
		patterns: []pattern{
			{words: "update|up|checkout|co|goto", with: "-C|--clean", rule: OtherDiscard},
			{words: "purge|clean|rollback", rule: OtherDiscard},
			{words: "revert|strip", with: "--no-backup", rule: OtherDiscard},
			{words: "revert", with: "-C", rule: OtherDiscard},
			{words: "revert", with: "-a|--all", rule: OtherDiscard},
			{words: "strip", with: "-f|--force", rule: OtherDiscard},
			{words: "shelve", with: "-d|--delete|--cleanup", rule: OtherDiscard},
			{words: "push", with: "-f|--force", rule: ForcePush},
			{},
		},
	},
	{
		names:  "svn",
		syntax: argv.Syntax{Valued: "-m -r --depth --accept"},
		patterns: []pattern{
			{words: "revert", rule: OtherDiscard},
			{words: "cleanup", with: "--remove-unversioned|--remove-ignored", rule: OtherDiscard},
			{words: "rm|del|delete|remove ** *://*|^/*", rule: Hosting},
			{words: "rm|del|delete|remove", with: "--force", without: "--keep-local", rule: OtherDiscard},
			{with: "--accept=theirs-full,tf", rule: OtherDiscard},
			{},
		},
	},
	{
		names:  "fossil bzr brz darcs pijul",
		dryRun: "-n --dry-run",
		patterns: []pattern{
			{words: "revert|clean|clean-tree|obliterate|unpull|reset|purge|scrub|shun", rule: OtherDiscard},
			{words: "stash drop|rm", rule: OtherDiscard},
			{words: "checkout|co", with: "-f|--force", rule: OtherDiscard},
			{words: "push|pull", with: "--overwrite", rule: OtherDiscard},
			{},
		},
	},
	{
		names:  "p4",
		syntax: argv.Syntax{Valued: "-c -p -u -P -H"},
		dryRun: "-n",
		patterns: []pattern{
			{words: "revert", without: "-a -k", rule: OtherDiscard},
			{words: "clean", rule: OtherDiscard},
			{words: "reconcile", with: "-w", rule: OtherDiscard},
			{words: "sync", with: "-f", rule: OtherDiscard},
			{words: "shelve|client|depot|stream", with: "-d", rule: OtherDiscard},
			{words: "obliterate", with: "-y", rule: Hosting},
			{},
		},
	},
	{
		names:  "cvs",
		dryRun: "-n",
		patterns: []pattern{
			{words: "update|up", with: "-C", rule: OtherDiscard},
			{words: "release", with: "-d", rule: OtherDiscard},
			{},
		},
	},
	{
		names:  "jj",
		syntax: argv.Syntax{Valued: "--expire"},
		patterns: []pattern{
			{words: "op|operation abandon", rule: OtherDiscard},
			{words: "util gc", with: "--expire=now", rule: OtherDiscard},
			{},
		},
	},
	{
		names: "repo gclient",
		patterns: []pattern{
			{words: "revert", rule: OtherDiscard},
			{words: "sync", with: "--reset|--force-sync|--force-checkout|--force-remove-dirty", rule: OtherDiscard},
			{words: "abandon", rule: OtherDiscard},
		},
	},
	{
		names:  "dvc",
		dryRun: "--dry",
		patterns: []pattern{
			{words: "gc", with: "-c|--cloud", rule: Cloud},
			{words: "gc|destroy", rule: OtherDiscard},
			{words: "checkout|pull", with: "-f|--force", rule: OtherDiscard},
			{words: "remove|exp|queue"},
		},
	},
	{
		names:  "dolt",
		dryRun: "--dry-run",
		patterns: []pattern{
			{words: "reset", with: "--hard", rule: OtherDiscard},
			{words: "clean", rule: OtherDiscard},
			{words: "branch", with: "-D", rule: OtherDiscard},
			{words: "push", with: "-f|--force", rule: ForcePush},
		},
	},
	{
		names:  "tf cm cleartool bk",
		syntax: argv.Syntax{Slashes: true},
		dryRun: "/preview",
		patterns: []pattern{
			{words: "undo|scorch|treeclean|unco|uncheckout|unedit", rule: OtherDiscard},
		},
	},
}
