package screen

import (
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/programs"
	"github.com/guardian-fs/guardian/guard/screen/rules"
	"github.com/guardian-fs/guardian/guard/screen/shell"
)

// call is a run of a program in a scope.
type call struct {
	*shell.Scope
	name  string // as programs.Name gives it
	args  []string
	stdin string
}

// Run implements shell.Host.
func (c *check) Run(s *shell.Scope, run shell.Call) string {
	args := run.Args
	if len(args) == 0 || !c.budget.Spend(64+8*len(args)+len(run.Stdin)/4+8*strings.Count(run.Stdin, "\n")) {
		return ""
	}
	c.calls = append(c.calls, args)
	defer func() { c.calls = c.calls[:len(c.calls)-1] }()
	switch {
	case strings.Contains(args[0], shell.Download):
		c.report(s, rules.RunDownload, "")
		return ""
	case (args[0] == shell.Unset || args[0] == shell.Unknown) && len(args) > 1:
		c.changes = true
		return c.inner(s, args[1:], run.Stdin) // as in: $SUDO rm
	}
	c.customRules(s, args)
	c.traced(s, args...)
	k := call{s, programs.Name(args[0]), args[1:], run.Stdin}
	if !onlyReads(k) || !isInstalled(args[0]) {
		c.mayChange(s)
		c.runsIn(s)
	}
	out, settled := c.tabled(k)
	for _, family := range []func(call) (string, bool){c.fileProgram, c.textProgram, c.runner, c.tool} {
		if printed, known := family(k); known {
			return out + printed
		}
	}
	if !settled {
		out = c.general(k, args[0])
	}
	out += c.executable(k, args[0])
	if out == "" {
		return shell.Unknown + "\n"
	}
	return out
}

// inner runs the command that a wrapper is given.
func (c *check) inner(s *shell.Scope, args []string, stdin string) string {
	if !c.budget.Enter() {
		return ""
	}
	defer c.budget.Leave()
	return c.Run(s, shell.Call{Args: args, Stdin: stdin})
}

// tabled applies the rules that are patterns of words. If one matches, that settles what the call's words mean.
func (c *check) tabled(k call) (printed string, settled bool) {
	switch rule, found := c.tools.Match(k.name, k.args); {
	case rule == nil:
		printed = c.console(k)
		return printed, printed != ""
	case rule == rules.Harmless, rule == rules.ORMReset && testDatabase(k):
	case rule == rules.Disk && !slices.ContainsFunc(k.args, isDevice) && slices.ContainsFunc(k.args, shell.Opaque):
		c.unknownDevice(k, k.name)
	case rule == rules.SecretValue:
		return c.secret(shell.SecretValue, "what "+found+" gives") + "\n", true
	case k.name == "dropdb" && c.ownTargets(k, k.args[len(k.args)-1:]):
	case rule == rules.OtherDiscard && c.checkoutIsKept(k):
	default:
		c.report(k.Scope, rule, found)
	}
	return "", true
}

// testDatabase reports whether Rails or Mix is pointed at its test database,
// which they keep apart and empty for every run.
func testDatabase(k call) bool {
	variable := map[string]string{"rails": "RAILS_ENV", "rake": "RAILS_ENV", "mix": "MIX_ENV"}[k.name]
	value, _ := k.Lookup(variable)
	_, redirected := k.Lookup("DATABASE_URL")
	return value == "test" && !redirected
}

func (c *check) fileProgram(k call) (string, bool) {
	var judge func(call) string
	switch k.name {
	case "rm", "unlink":
		judge = c.remove
	case "rimraf", "del-cli", "premove":
		judge = c.removeTree
	case "shred", "srm", "wipe", "sdelete":
		judge = c.shred
	case "mkdir":
		judge = c.mkdir
	case "touch":
		judge = c.touch
	case "cp", "install":
		judge = c.copy
	case "mv":
		judge = c.move
	case "ln":
		judge = c.link
	case "tee", "sponge":
		judge = c.tee
	case "truncate":
		judge = c.truncate
	case "dd":
		judge = c.dd
	case "chmod", "chown", "chgrp":
		judge = c.chmod
	case "rsync":
		judge = c.rsync
	case "scp":
		judge = c.scp
	case "robocopy":
		judge = c.robocopy
	case "tar":
		judge = c.tar
	case "zip":
		judge = c.zip
	case "7z", "7za", "7zz":
		judge = c.sevenZip
	case "find":
		judge = c.find
	case "forfiles":
		judge = c.forfiles
	case "fd", "fdfind":
		judge = c.fd
	case "curl", "wget":
		judge = c.fetch
	case "http", "https", "xh", "xhs":
		judge = c.httpie
	default:
		return "", false
	}
	if !c.affords(k) {
		return "", true
	}
	return judge(k), true
}

// affords pays for a judge that goes through the options, and a target, for each operand.
func (c *check) affords(k call) bool {
	options, longest := 0, 0
	for _, arg := range k.args {
		if longest = max(longest, len(arg)); strings.HasPrefix(arg, "--") {
			options++
		} else if strings.HasPrefix(arg, "-") {
			options += len(arg) - 1
		}
	}
	return c.budget.Spend(len(k.args) * (options/8 + longest/64))
}

func (c *check) textProgram(k call) (string, bool) {
	var judge func(call) string
	switch k.name {
	case "echo":
		judge = echo
	case "printf":
		judge = c.printf
	case "cat", "less", "more", "bat", "batcat", "pv":
		judge = c.cat
	case "head", "tail", "sort", "uniq", "tac", "shuf":
		judge = c.lines
	case "json.tool", "gunzip":
		judge = c.convert
	case "tr", "envsubst":
		return shell.Derived(k.stdin) + "\n", true
	case "diff", "sdiff", "colordiff", "fc":
		judge = c.compare
	case "base64":
		judge = c.base64
	case "cut":
		judge = c.cut
	case "jq", "yq":
		judge = c.jq
	case "grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep", "ug", "findstr":
		judge = c.grep
	case "sed":
		judge = c.sed
	case "awk", "mawk", "nawk":
		judge = c.awk
	case "ls":
		judge = ls
	case "dirname", "basename", "realpath", "readlink", "which":
		judge = c.pathName
	case "printenv":
		judge = c.printenv
	case "export":
		judge = c.export
	case "split", "csplit": // They write what they read into files.
		return "", false
	default:
		if programs.KindOf(k.name) != programs.Printer {
			return c.constant(k)
		}
		judge = c.convert
	}
	return judge(k), true
}

// constant is for programs whose output does not depend on their arguments.
func (c *check) constant(k call) (string, bool) {
	switch k.name {
	case "pwd":
		return k.Dir + "\n", true
	case "mktemp":
		return temporaryName + "\n", true
	case "date", "seq", "uuidgen", "nproc", "uname", "hostname", "id":
		return shell.Token + "\n", true
	case "whoami":
		return k.Get("USER") + "\n", true
	}
	return "", false
}

func (c *check) tool(k call) (string, bool) {
	var judge func(call) string
	switch k.name {
	case "git":
		judge = c.git
	case "git-filter-repo", "bfg":
		k.args = append([]string{"filter-repo"}, k.args...)
		judge = c.git
	case "ssh-keygen":
		judge = c.sshKeygen
	case "crontab":
		judge = c.crontab
	case "setx":
		judge = c.setx
	case "patch":
		judge = c.patch
	case "fuser":
		judge = c.fuser
	case "pg_dump", "mysqldump", "mariadb-dump":
		judge = dump
	case "java":
		judge = c.java
	case "kill", "pkill", "killall", "taskkill", "fkill", "fkill-cli":
		judge = c.kill
	case "ps", "pgrep", "pidof", "tasklist", "lsof":
		judge = listProcesses
	case "redis-cli", "valkey-cli", "keydb-cli":
		judge = c.redis
	case "mongosh", "mongo":
		judge = c.mongo
	case "guardian":
		judge = c.guardian
	case "umount", "fusermount", "fusermount3":
		judge = c.unmount
	case "make":
		c.makeEchoes(k)
		return "", false
	case "unzip":
		if a := gnu("-d -P").Parse(k.args); a.Has("-p -c") {
			return c.unpacked(k, a.Operand(0), a.From(1)), true
		}
		return "", false
	case "gh", "glab":
		c.publishes(k)
		return "", false
	case "nc", "ncat", "netcat", "socat", "mail", "sendmail":
		c.send(k, k.stdin)
		if first, _, _ := strings.Cut(k.stdin, "\n"); shell.In(strings.ToLower(strings.TrimSpace(first)), "flush_all flushall flushdb") {
			c.report(k.Scope, rules.DestroyData, "Emptying Memcached or Redis")
		}
		return shell.Download + "\n", true
	default:
		if agents.ByCommand(k.name) != "" {
			c.agent(k) // The general rule still applies: another program may have the name, as AWS's copilot does.
		}
		return c.sqlClient(k)
	}
	return judge(k), true
}
