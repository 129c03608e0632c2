package screen

import (
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// unknownOutput is what a program prints when nothing is known of that.
const unknownOutput = shell.Unknown + "\n"

// judge follows a call of a program, and returns what that prints.
type judge func(*check, call) string

// judges is a table of them. Each is inside a function, since a variable could not refer to judges that use it in turn.
type judges []struct {
	programs string
	judge    judge
}

func (table judges) of(program string) judge {
	for _, row := range table {
		if shell.In(program, row.programs) {
			return row.judge
		}
	}
	return nil
}

// fileJudgeOf returns the judge of a program that changes the files that it is given, or nil.
func fileJudgeOf(program string) judge {
	return judges{
		{"rm unlink", (*check).remove},
		{"rimraf del-cli premove", (*check).removeTree},
		{"shred srm wipe sdelete", (*check).shred},
		{"mkdir", (*check).mkdir},
		{"touch", (*check).touch},
		{"cp install", (*check).copy},
		{"mv", (*check).move},
		{"ln", (*check).link},
		{"tee sponge", (*check).tee},
		{"truncate", (*check).truncate},
		{"dd", (*check).dd},
		{"chmod chown chgrp", (*check).chmod},
		{"rsync", (*check).rsync},
		{"scp", (*check).scp},
		{"robocopy", (*check).robocopy},
		{"tar", (*check).tar},
		{"zip", (*check).zip},
		{"7z 7za 7zz", (*check).sevenZip},
		{"find", (*check).find},
		{"forfiles", (*check).forfiles},
		{"fd fdfind", (*check).fd},
		{"curl wget", (*check).fetch},
		{"http https xh xhs", (*check).httpie},
	}.of(program)
}

// judgeOf returns the judge of any other program, or nil.
func judgeOf(program string) judge {
	return judges{
		// These matter for what they print.
		{"echo", (*check).echo},
		{"printf", (*check).printf},
		{"cat less more bat batcat pv", (*check).cat},
		{"head tail sort uniq tac shuf", (*check).lines},
		{"json.tool gunzip", (*check).convert},
		{"tr envsubst", func(_ *check, k call) string { return shell.Derived(k.stdin) + "\n" }},
		{"diff sdiff colordiff fc", (*check).compare},
		{"base64", (*check).base64},
		{"cut", (*check).cut},
		{"jq yq", (*check).jq},
		{"grep egrep fgrep rg ag ack ugrep ug findstr", (*check).grep},
		{"sed", (*check).sed},
		{"awk mawk nawk", (*check).awk},
		{"ls", (*check).ls},
		{"dirname basename realpath readlink which", (*check).pathName},
		{"printenv", (*check).printenv},
		{"export", (*check).export},
		{"pwd", func(_ *check, k call) string { return k.Dir + "\n" }},
		{"whoami", func(_ *check, k call) string { return k.Get("USER") + "\n" }},
		{"mktemp", func(*check, call) string { return temporaryName + "\n" }},
		{"date seq uuidgen nproc uname hostname id", func(*check, call) string { return shell.Token + "\n" }},

		// These run other programs or code. Plain wrappers are in package programs.
		{programs.POSIXShells, (*check).posixShell},
		{"powershell pwsh", (*check).powershell},
		{"cmd", (*check).cmd},
		{"xargs parallel", (*check).xargs},
		{"python node nodejs deno tsx ts-node ruby perl php", (*check).interpreter},
		{"java", (*check).java},
		{"npm pnpm yarn bun npx pnpx bunx", (*check).packageManager},
		{"concurrently run-s run-p npm-run-all", (*check).multiplexer},
		{"tmux byobu", (*check).tmux},
		{"screen", (*check).gnuScreen},
		{"zellij wezterm kitty kitten", (*check).terminalRemote},
		{"expect", (*check).expect},
		{"ansible", (*check).ansible},
		{"at batch", func(c *check, k call) string { return c.commandLine(k.Scope, k.stdin, "") }},
		{"cmake", (*check).cmake},
		{"ssh", (*check).ssh},
		{"docker podman nerdctl docker-compose podman-compose", (*check).docker},
		{"kubectl oc", (*check).kubectl},

		// These have subjects of their own. SQL clients are in database.go.
		{"git", (*check).git},
		{"git-filter-repo bfg", (*check).filterRepo},
		{"patch", (*check).patch},
		{"ssh-keygen", (*check).sshKeygen},
		{"crontab", (*check).crontab},
		{"setx", (*check).setx},
		{"kill pkill killall taskkill fkill fkill-cli", (*check).kill},
		{"fuser", (*check).fuser},
		{"ps pgrep pidof tasklist lsof", (*check).listProcesses},
		{"pg_dump mysqldump mariadb-dump", (*check).dump},
		{"redis-cli valkey-cli keydb-cli", (*check).redis},
		{"mongosh mongo", (*check).mongo},
		{"nc ncat netcat socat mail sendmail", (*check).netcat},
		{"guardian", (*check).guardian},
		{"umount fusermount fusermount3", (*check).unmount},
	}.of(program)
}
