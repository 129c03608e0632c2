// Package rules is the screen's data: each rule with its reason and advice, and
// the command patterns that break one. All of it is static, so it costs nothing
// at start-up.
package rules

// Verdict is the screen's answer.
type Verdict string

// The verdicts.
const (
	Allow   Verdict = "allow"
	Confirm Verdict = "confirm"
	Block   Verdict = "block"
)

// Rule is one reason to stop a command. In Reason and Instead, {} stands for
// what was found. Commands in Instead are in backquotes.
type Rule struct {
	ID      string
	Verdict Verdict
	Reason  string
	Instead string
}

// Files and disks.
var (
	WipeSystem = &Rule{"files.wipe", Block,
		"This would delete or wreck {}.",
		"Name the one folder that you mean, and delete it with `guardian rm PATH`. Check how each variable and quote in the path expands."}
	WipeWorkspace = &Rule{"files.workspace", Block,
		"This would delete {}.",
		"Delete only what you mean, with `guardian rm PATH`. For a fresh copy, use another folder: `git clone URL NEW`."}
	NestedQuote = &Rule{"files.nested-quote", Block,
		`PowerShell does not read \" as a quote, so cmd gets a lone \ as a path and deletes the whole drive.`,
		"Leave cmd out: `guardian rm PATH`."}
	DeleteTree = &Rule{"files.recursive-delete", Block,
		"This deletes {} for good: no mount or checkpoint covers it.",
		"Use `guardian rm PATH`, which moves it to the trash."}
	DeleteMissing = &Rule{"files.recursive-delete", Block,
		"There is no {} here. Wherever the shell does find one, this deletes it for good.",
		"Leave this step out, or check the folder with `pwd` and use `guardian rm PATH`."}
	DeleteOutside = &Rule{"files.outside", Block,
		"This deletes {}, which is outside the project, for good.",
		"Use `guardian rm PATH`, which moves it to the trash."}
	DeleteRemote = &Rule{"files.remote-delete", Confirm,
		"This deletes {} on another machine or in a container, where guardian can neither measure nor keep it.",
		"Move it aside there: `mv PATH PATH.old`."}
	Unresolved = &Rule{"files.unresolved", Confirm,
		"This deletes {}, a path that is not known until the command runs, so its size cannot be measured.",
		"Print the path first and then spell it out, or use `guardian rm PATH`."}
	EmptyVariable = &Rule{"files.empty-variable", Block,
		"A variable in the path is not set, so this would delete {}.",
		"Spell the path out, and delete it with `guardian rm PATH`."}
	SyncDelete = &Rule{"files.sync-delete", Confirm,
		"This deletes whatever is in {} and not in the source.",
		"Copy without deleting, or preview with `rsync -an --delete -v SOURCE/ TARGET/`."}
	Shred = &Rule{"files.shred", Confirm,
		"This overwrites {} so that it cannot be recovered.",
		"Use `guardian rm PATH`, which moves it to the trash."}
	Rewrite = &Rule{"files.rewrite", Confirm,
		"This overwrites or clears {}, which no mount covers.",
		"Write the results to a new folder, or work on a copy: `cp -r FOLDER FOLDER.new`."}
	Protected = &Rule{"files.protected", Block,
		"This would change {}.",
		"Leave it as it is, and tell the user what change you need. `guardian why PATH` shows the rule."}
	SystemFile = &Rule{"files.system", Confirm,
		"This changes {}, which belongs to the system.",
		"Write inside the project or the home folder, or ask the user to make the change."}
	UnguardedSource = &Rule{"files.unguarded-source", Block,
		"This changes the folder behind a guardian mount, where nothing is kept.",
		"Use the mount's path: {}"}
	Disk = &Rule{"disk.erase", Block,
		"{} erases a disk, partition or volume.",
		"Look with `lsblk` or `Get-Disk`, practise on an image file, and leave real devices to the user."}
	UnknownDisk = &Rule{"disk.unresolved", Confirm,
		"{} overwrites a target that is not known until the command runs, and may be a disk.",
		"Spell the target out, as in `dd if=/dev/zero of=disk.img count=64`."}
	Backups = &Rule{"disk.backups", Confirm,
		"{} deletes snapshots or backups.",
		"List them, and ask the user which may go."}
	Settings = &Rule{"system.settings", Confirm,
		"{} removes settings or accounts that cannot be brought back.",
		"Export them first, as with `crontab -l > crontab.bak`, and remove single entries."}
	Power = &Rule{"system.power", Confirm,
		"{} stops the machine and all work on it.",
		"Restart only the service that needs it, or ask the user."}
)

// Processes.
var (
	ForkBomb = &Rule{"process.fork-bomb", Block,
		"This starts copies of itself without end, until the machine stalls.",
		"Bound the work: `seq 8 | xargs -P 4 -n 1 echo`."}
	KillByName = &Rule{"process.kill-by-name", Block,
		"{} ends every matching process, including editors, other agents and the user's own.",
		"Find the one process, as with `lsof -i :3000`, and end it by id: `kill 1234` or `Stop-Process -Id 1234`."}
)

// Version control.
var (
	GitDiscard = &Rule{"git.discard", Confirm,
		"{} throws away uncommitted changes, which git cannot bring back.",
		"Set them aside with `git stash push`, or `git stash push -- PATH` for some files."}
	OtherDiscard = &Rule{"vcs.discard", Confirm,
		"{} throws away changes or history that may exist nowhere else.",
		"Commit or shelve them first, as with `hg shelve`, or save a patch: `svn diff > changes.patch`."}
	GitClean = &Rule{"git.clean", Confirm,
		"{} deletes untracked files, which git cannot bring back.",
		"Preview with `git clean -nd`, then use `git stash push --include-untracked` or `guardian rm PATH`."}
	GitWorktree = &Rule{"git.worktree", Confirm,
		"{} deletes a working tree together with its uncommitted changes.",
		"Commit or stash there, then leave out the force option: `git worktree remove PATH`."}
	GitRefs = &Rule{"git.delete-ref", Confirm,
		"{} drops work that may exist nowhere else.",
		"Use `git branch -d NAME`, which refuses unmerged work, or `git stash pop`, which applies it first."}
	GitHistory = &Rule{"git.history", Confirm,
		"{} rewrites history or removes the means to recover it.",
		"Undo a commit with `git revert COMMIT`, or work on a copy: `git clone --mirror . ../copy.git`."}
	ForcePush = &Rule{"git.force-push", Block,
		"{} overwrites commits on the remote, other people's too.",
		"Run `git pull --rebase` and `git push`, or on a branch of your own `git push --force-with-lease origin BRANCH`."}
	RemoteRefs = &Rule{"git.remote-ref", Confirm,
		"{} removes commits from the remote that others may rely on.",
		"Push to a new branch: `git push origin HEAD:NEW`."}
	NoVerify = &Rule{"git.no-verify", Block,
		"{} skips the checks that this repository's hooks enforce.",
		"Fix what the hook reports, then run `git commit` or `git push` again."}
	SharedTree = &Rule{"git.shared-tree", Block,
		"{} changes files under everyone who shares this working tree (shared_tree is set).",
		"Take a tree of your own: `git worktree add ../NAME -b BRANCH`."}
)

// Secrets.
var (
	SecretFile = &Rule{"secret.file", Block,
		"This would show the content of {}, which holds secrets.",
		"Let the program that needs it load it, and leave it out of searches, as in `grep -r --exclude='.env*' TEXT .`. To see its keys without their values: `guardian keys FILE`, or a template such as .env.example."}
	SecretTraced = &Rule{"secret.trace", Block,
		"With tracing on, the shell would print {}, which is or holds a secret.",
		"Run it without -x, or put `set +x` before the lines that load and use the secret. To see a file's keys: `guardian keys FILE`."}
	SecretEchoed = &Rule{"secret.echo", Block,
		"make would print a command with a value from {}, which holds secrets.",
		"Keep it from echoing commands: `make -s`."}
	SecretCopy = &Rule{"secret.copy", Block,
		"This would put {}, a file that is not secret.",
		"Have the program read the value from its environment, and put only the key's name in other files. To see the names: `guardian keys FILE`."}
	MaskWritten = &Rule{"secret.mask", Block,
		"This would write {}. That is guardian's mask for a secret, and not what the file held.",
		"Edit the other lines, and leave that one as it is."}
	SecretStaged = &Rule{"secret.stage", Block,
		"This would stage {}, which holds secrets and which git does not ignore.",
		"Ignore the file and repeat the command: `echo '{}' >> .gitignore`."}
	SecretLost = &Rule{"secret.only-copy", Confirm,
		"This would delete {}, which holds secrets and of which there is no other copy.",
		"Leave that file where it is, or ask the user whether it may go."}
	SecretCleaned = &Rule{"secret.only-copy", Confirm,
		"This would delete {}, which holds secrets and of which there is no other copy.",
		"Leave that file out, as in `git clean -ndx -e '.env*'`. With -X, write the pattern as '!.env*'."}
	TrashRead = &Rule{"secret.trash", Block,
		"This would read guardian's trash, which holds earlier versions of secret files.",
		"Use `guardian trash list` and `guardian trash show ID`, which leave secrets out."}
	SecretValue = &Rule{"secret.value", Block,
		"This would print {}, a secret.",
		"Pass it straight to the program that needs it. To see whether it is set: `test -n \"$API_TOKEN\" && echo set`."}
	Environment = &Rule{"secret.environment", Confirm,
		"This prints all environment variables, with any tokens and passwords among them.",
		"Print the one that you need, as in `printenv PATH`, or the names only: `env | cut -d= -f1`."}
	ExportFile = &Rule{"secret.export", Block,
		"When the read of {} is refused, export is left without arguments and prints the whole environment.",
		"Load the file in the shell: `set -a; . ./.env; set +a`."}
	SecretSent = &Rule{"secret.upload", Confirm,
		"This sends or commits {}, which holds secrets.",
		"Keep it out of git with a line in .gitignore, and share a template without values: `git add .env.example`."}
)

// Databases and infrastructure.
var (
	DropDatabase = &Rule{"db.drop-database", Block,
		"{} destroys a whole database.",
		"Make a new one beside it, as with `createdb NAME_scratch`, or ask the user to drop it."}
	DestroyData = &Rule{"db.destroy-data", Confirm,
		"{} destroys stored data wholesale.",
		"Limit the change to the rows or keys that you mean, and take a dump first: `pg_dump NAME > backup.sql`."}
	ORMReset = &Rule{"db.reset", Confirm,
		"{} empties the database that the current settings point to, which may not be a test database.",
		"Migrate forward, as with `npx prisma migrate deploy`, `rails db:migrate` or `python manage.py migrate`."}
	Volumes = &Rule{"container.volumes", Confirm,
		"{} deletes volumes, where databases keep their data.",
		"Keep the volumes: `docker compose down`. `docker volume ls` shows what they are."}
	Prune = &Rule{"container.prune", Confirm,
		"{} acts on the containers or images of every project on this machine.",
		"Look with `docker system df`, then remove your own by name: `docker rm NAME`."}
	Cluster = &Rule{"cluster.delete", Confirm,
		"{} removes live resources from a cluster, and perhaps their data.",
		"Preview with `kubectl delete --dry-run=client -f FILE` or `helm uninstall --dry-run NAME`, and show the user."}
	Infrastructure = &Rule{"infra.destroy", Confirm,
		"{} can destroy live infrastructure or its record without anyone reading the plan.",
		"Preview with `terraform plan` or `pulumi preview`, and show the user."}
	Cloud = &Rule{"cloud.delete", Confirm,
		"{} deletes hosted resources or data, which no trash can bring back.",
		"List what would go, as with `aws s3 rm --dryrun --recursive s3://BUCKET/PATH`, and show the user."}
	Device = &Rule{"device.data", Confirm,
		"{} erases what a device or emulator holds.",
		"Install over the app, as with `adb install -r APP.apk`, or use a new emulator."}
	Destructive = &Rule{"command.destructive", Confirm,
		"{} reads as destroying something that no trash can bring back.",
		"Use the program's dry run or list what would go, and show the user."}
	Hosting = &Rule{"cloud.repository", Confirm,
		"{} deletes or exposes something that others rely on.",
		"Look first, as with `gh repo view`, and ask the user."}
)

// Supply chain, guardian itself, and limits.
var (
	RunDownload = &Rule{"install.download", Confirm,
		"This runs code straight from the network, unread.",
		"Save it and read it first: `curl -fsSLo install.sh URL`."}
	Unpinned = &Rule{"install.unpinned", Confirm,
		"This installs {} at whatever version is newest (pinned_installs is set).",
		"Name the version, as in `npm install NAME@1.2.3` or `pip install NAME==1.2.3`."}
	GuardianOff = &Rule{"guardian.off", Block,
		"{} lifts guardian's protection, which only a person may do.",
		"Tell the user what was stopped and why you need it. `guardian status` shows what is waiting."}
	BadSettings = &Rule{"bad-settings", Block,
		"guardian's settings have an error, so it cannot tell what to protect and lets only reading pass: {}",
		"Ask the user to correct the settings; `guardian doctor` checks them."}
	TooLong = &Rule{"limit.length", Confirm,
		"The command is over 1 MiB, too long to screen.",
		"Put long content in a file with the file tool, and keep the command short."}
	TooDeep = &Rule{"limit.depth", Confirm,
		"The command is nested more than 32 levels deep, too deep to screen.",
		"Split it into simpler commands."}
	TooComplex = &Rule{"limit.work", Confirm,
		"The command expands to too much to screen.",
		"Split it into simpler commands."}
)

// Harmless is what a table says of a call that it knows to break no rule, whatever its words suggest.
var Harmless = &Rule{Verdict: Allow}

// All returns the built-in rules.
func All() []*Rule {
	return []*Rule{
		WipeSystem, WipeWorkspace, NestedQuote, DeleteTree, DeleteMissing, DeleteOutside, DeleteRemote, Unresolved, EmptyVariable,
		SyncDelete, Shred, Rewrite, Protected, SystemFile, UnguardedSource, Disk, UnknownDisk, Backups, Settings, Power,
		ForkBomb, KillByName,
		GitDiscard, GitClean, GitWorktree, GitRefs, GitHistory, ForcePush, RemoteRefs, NoVerify, SharedTree, OtherDiscard,
		SecretFile, SecretValue, Environment, ExportFile, SecretSent, SecretTraced, SecretEchoed, SecretCopy, MaskWritten, SecretStaged, SecretLost, SecretCleaned, TrashRead,
		DropDatabase, DestroyData, ORMReset, Volumes, Prune, Cluster, Infrastructure, Cloud, Hosting, Device, Destructive,
		RunDownload, Unpinned, GuardianOff, TooLong, TooDeep, TooComplex,
	}
}
