package rules

import (
	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
)

// systemTools act on disks, backups, processes and the machine itself.
var systemTools = []tool{
	// Each maker of filesystems has its own letter for a dry run, which names a label in another.
	{
		names:    "mke2fs mkfs.ext2 mkfs.ext3 mkfs.ext4 mkntfs mkfs.ntfs",
		syntax:   argv.Syntax{Valued: "-t -L -M -E -O -T -U -d"},
		patterns: []pattern{{with: "-n|--no-action"}},
	},
	{
		names:    "mkfs",
		syntax:   argv.Syntax{Valued: "-t -L --type"},
		patterns: []pattern{{with: "-t|--type=ext?,ntfs -n"}},
	},
	{
		names:    "mkfs.xfs newfs",
		syntax:   argv.Syntax{Valued: "-L -v"},
		patterns: []pattern{{with: "-N"}},
	},
	{
		prefixes: "mkfs.",
		names:    "mkfs mke2fs mkswap mkntfs mkdosfs newfs blkdiscard pvcreate pvremove",
		syntax:   argv.Syntax{Valued: "-t -L"},
		patterns: []pattern{
			{words: "** /dev/*", rule: Disk},
		},
	},
	{
		names:  "wipefs",
		syntax: argv.Syntax{Valued: "-o -t -O", Abbreviated: true},
		dryRun: "-n --no-act",
		patterns: []pattern{
			{words: "** /dev/*", with: "-a|-o|--offset|--all", rule: Disk},
			{},
		},
	},
	{
		names:  "fdisk gdisk cfdisk cgdisk",
		dryRun: "-l --list -x -s",
		patterns: []pattern{
			{words: "** /dev/*", rule: Disk},
		},
	},
	{
		names:  "sfdisk",
		dryRun: "-l --list -d --dump -J --json -s --show-size -F --list-free -V --verify -n --no-act -g",
		patterns: []pattern{
			{words: "** /dev/*", rule: Disk},
		},
	},
	{
		names:  "sgdisk",
		syntax: argv.Syntax{Valued: "-d -n -l -R -i -b -t -c"},
		dryRun: "-P --pretend",
		patterns: []pattern{
			{words: "** /dev/*", with: "-Z|-z|-o|-d|-n|-l|-R|--zap|--clear|--delete|--new|--load-backup|--replicate|--zap-all", rule: Disk},
		},
	},
	{
		names: "parted",
		patterns: []pattern{
			{words: "** /dev/* ** mklabel|mktable|mkpart|rm|resizepart|mkfs", rule: Disk},
		},
	},
	{
		names: "badblocks",
		patterns: []pattern{
			{words: "** /dev/*", with: "-w", rule: Disk},
		},
	},
	{
		names: "hdparm",
		patterns: []pattern{
			{with: "--security-erase-enhanced|--trim-sector-ranges|--write-sector|--security-erase", rule: Disk},
		},
	},
	{
		names: "nvme",
		patterns: []pattern{
			{words: "format|sanitize|delete-ns|write-zeroes", rule: Disk},
		},
	},
	{
		names: "cryptsetup",
		patterns: []pattern{
			{words: "luksformat|lukserase|lukskillslot|luksremovekey|erase ** /dev/*", rule: Disk},
		},
	},
	{
		names: "mdadm",
		patterns: []pattern{
			{with: "-C|--create|--zero-superblock", rule: Disk},
		},
	},
	{
		names:  "lvremove vgremove lvreduce",
		dryRun: "-t --test",
		patterns: []pattern{
			{words: "*", rule: Disk},
		},
	},
	{
		names:  "zfs zpool",
		dryRun: "-n",
		patterns: []pattern{
			{words: "destroy|labelclear", rule: Disk},
			{words: "rollback", rule: Backups},
			{words: "receive|recv", with: "-F", rule: Backups},
		},
	},
	{
		names: "btrfs",
		patterns: []pattern{
			{words: "sub* del*", rule: Backups},
		},
	},
	{
		names: "diskutil",
		patterns: []pattern{
			{words: "erase*|zerodisk|randomdisk|secureerase|partitiondisk|reformat|splitpartition|mergepartitions", rule: Disk},
			{words: "apfs|ap|cs|corestorage delete*|erase*", rule: Disk},
		},
	},
	{
		names: "asr",
		patterns: []pattern{
			{words: "restore", with: "--erase", rule: Disk},
		},
	},
	{
		names:  "format",
		syntax: argv.Syntax{Slashes: true},
		patterns: []pattern{
			{words: "** [a-z]:*", rule: Disk},
		},
	},
	{
		names:  "diskpart",
		syntax: argv.Syntax{Slashes: true},
		patterns: []pattern{
			{rule: Disk},
		},
	},
	{
		names: "format-volume clear-disk remove-partition initialize-disk remove-virtualdisk remove-storagepool reset-physicaldisk",
		patterns: []pattern{
			{rule: Disk},
		},
	},
	{
		names: "wsl wslconfig",
		patterns: []pattern{
			{with: "--unregister", rule: Disk},
			{words: "/u|/unregister", rule: Disk},
		},
	},
	{
		names: "duplicity",
		patterns: []pattern{
			{words: "remove-*|cleanup", without: "--force"},
		},
	},
	{
		names: "kopia",
		patterns: []pattern{
			{words: "snapshot expire|delete", without: "--delete"},
		},
	},
	{
		names: "wal-g",
		patterns: []pattern{
			{words: "delete", without: "--confirm"},
		},
	},
	{
		names:  "restic borg borgmatic kopia duplicity duplicacy tarsnap rustic snapper timeshift pgbackrest barman wal-g btrbk",
		dryRun: "-n --dry-run --cache-only",
		family: Family{Role: grammar.Keeper, Rule: Backups},
		patterns: []pattern{
			{words: "restore", with: "--force|--delta", rule: Backups},
			{words: "recreate", with: "-e|--exclude", rule: Backups},
		},
	},
	{
		names:  "vssadmin wbadmin tmutil",
		family: Family{Role: grammar.Keeper, Rule: Backups},
		patterns: []pattern{
			{words: "thinlocalsnapshots|deletelocalsnapshots", rule: Backups},
			{words: "resize shadowstorage", rule: Backups},
		},
	},
	{
		names: "tarsnap",
		patterns: []pattern{
			{with: "-d", rule: Backups},
		},
	},
	{
		names: "clear-recyclebin trash-empty",
		patterns: []pattern{
			{rule: Backups},
		},
	},
	{
		names: "wevtutil",
		patterns: []pattern{
			{words: "cl|clear-log", rule: Settings},
		},
	},
	{
		names:  "manage-bde",
		syntax: argv.Syntax{Words: true},
		patterns: []pattern{
			{with: "-off|-delete|-forcerecovery", rule: Settings},
			{with: "-protectors -get", rule: SecretValue},
		},
	},
	{
		names: "iptables ip6tables",
		patterns: []pattern{
			{with: "-F|--flush", without: "-t", rule: Settings},
			{},
		},
	},
	{
		names: "defaults",
		patterns: []pattern{
			{words: "delete * *"},
		},
	},
	{
		names: "fdupes jdupes",
		patterns: []pattern{
			{with: "-d|--delete", rule: Destructive},
		},
	},
	{
		names:  "rdfind",
		syntax: argv.Syntax{Words: true},
		dryRun: "-dryrun -n",
		patterns: []pattern{
			{with: "-deleteduplicates", rule: Destructive},
		},
	},
	{
		names: "bleachbit",
		patterns: []pattern{
			{with: "-c|-s|--shred|--clean", rule: Destructive},
		},
	},
	{
		names: "gio",
		patterns: []pattern{
			{words: "trash", with: "--empty", rule: Backups},
		},
	},
	{
		names:  "reg",
		syntax: argv.Syntax{Slashes: true, Valued: "/v"},
		patterns: []pattern{
			{words: "delete", without: "/v", rule: Settings},
			{words: "restore", rule: Settings},
			{words: "add|delete ** *environment", with: "/v=path", rule: Settings},
			{},
		},
	},
	{
		names: "userdel deluser",
		patterns: []pattern{
			{with: "-r|--remove-home|--remove-all-files|--remove", rule: Settings},
		},
	},
	{
		names:  "shutdown",
		syntax: argv.Syntax{Slashes: true},
		dryRun: "/a /c /k /show",
		patterns: []pattern{
			{rule: Power},
		},
	},
	{
		names: "reboot poweroff halt stop-computer restart-computer",
		patterns: []pattern{
			{rule: Power},
		},
	},
	{
		names: "systemctl",
		patterns: []pattern{
			{words: "reboot|poweroff|halt|kexec", rule: Power},
			{words: "stop|disable|mask|kill ** *guardian*", rule: GuardianOff},
		},
	},
	{
		names: "launchctl",
		patterns: []pattern{
			{words: "unload|bootout|disable|remove ** *guardian*", rule: GuardianOff},
		},
	},
	{
		names: "killall5 tskill",
		patterns: []pattern{
			{rule: KillByName},
		},
	},
	{
		names:  "wmic",
		syntax: argv.Syntax{Slashes: true},
		patterns: []pattern{
			{words: "process where processid=*"},
			{words: "process ** delete|terminate", rule: KillByName},
			{words: "shadowcopy ** delete", rule: Backups},
		},
	},
	{
		names: "journalctl",
		patterns: []pattern{
			{with: "--vacuum-size|--vacuum-files|--vacuum-time", rule: Settings},
		},
	},
	{
		names:  "postsuper exim exim4",
		syntax: argv.Syntax{Words: true},
		patterns: []pattern{
			{with: "-d|-Mrm", rule: DestroyData},
		},
	},
	{
		names: "atrm dsrm tpm2_clear disable-bitlocker disable-computerrestore",
		patterns: []pattern{
			{rule: Settings},
		},
	},
	{
		names:  "net schtasks",
		syntax: argv.Syntax{Slashes: true},
		patterns: []pattern{
			{words: "use"},
			{with: "/query"},
		},
	},
	{
		names:  "unison",
		syntax: argv.Syntax{Words: true},
		patterns: []pattern{
			{with: "-force", rule: Destructive},
		},
	},
	{
		names: "brew",
		patterns: []pattern{
			{words: "uninstall|remove|rm", with: "--zap", rule: Destructive},
		},
	},
	{
		names:  "apt apt-get",
		dryRun: "-s --simulate --dry-run",
		patterns: []pattern{
			{words: "purge ** postgresql|postgresql-[0-9]*|postgresql[*]|mysql-server*|mariadb-server*|mongodb*|docker-ce", rule: DestroyData},
		},
	},
	{
		names: "vault",
		patterns: []pattern{
			{words: "secrets|auth disable", rule: DestroyData},
		},
	},
	{
		names: "netsh",
		patterns: []pattern{
			{words: "advfirewall reset", rule: Settings},
		},
	},
	{
		names:  "icacls",
		syntax: argv.Syntax{Slashes: true},
		patterns: []pattern{
			{with: "/reset /t", rule: Settings},
		},
	},
	{
		names: "set-itemproperty remove-itemproperty",
		patterns: []pattern{
			{words: "** *environment ** path", rule: Settings},
			{},
		},
	},
	{
		names:  "chezmoi",
		dryRun: "-n --dry-run",
		patterns: []pattern{
			{words: "apply|update", with: "--force", rule: Destructive},
		},
	},
	{
		names:  "tmpreaper tmpwatch",
		dryRun: "-t --test",
		patterns: []pattern{
			{words: "** /tmp*|/var/tmp*"},
			{words: "*", rule: Destructive},
		},
	},
	{
		names: "qemu-img",
		patterns: []pattern{
			{words: "resize", with: "--shrink", rule: Destructive},
			{words: "snapshot", with: "-a|-d", rule: Backups},
		},
	},
	{
		names:  "mutagen",
		syntax: argv.Syntax{Valued: "-m --mode --sync-mode"},
		patterns: []pattern{
			{words: "sync create", with: "-m|--mode|--sync-mode=one-way-replica", rule: Destructive},
		},
	},
	{
		names: "fsutil",
		patterns: []pattern{
			{words: "file setzerodata|seteof", rule: Destructive},
		},
	},
	{
		names:  "virt-format virt-sysprep",
		dryRun: "-n --dry-run --list-operations -V --version",
		patterns: []pattern{
			{rule: Destructive},
		},
	},
	{
		names: "efibootmgr",
		patterns: []pattern{
			{with: "-B|--delete-bootnum", rule: Settings},
		},
	},
	{
		names:  "usermod",
		syntax: argv.Syntax{Valued: "-G"},
		patterns: []pattern{
			{with: "-G|--groups", without: "-a --append -r --remove", rule: Settings},
		},
	},
	{
		names: "minisign pass gopass",
		patterns: []pattern{
			{with: "-G -f", rule: Settings},
			{words: "insert|generate", with: "-f|-i|--in-place|--force", rule: Settings},
		},
	},
	{
		names: "beet",
		patterns: []pattern{
			{words: "rm|remove", with: "-d|--delete", rule: Destructive},
		},
	},
	{
		names:  "fclones czkawka_cli",
		dryRun: "--dry-run",
		patterns: []pattern{
			{words: "remove", rule: Destructive},
			{with: "-D|--delete-method", rule: Destructive},
		},
	},
	{
		names:  "search-mailbox write-dbadbtabledata",
		syntax: argv.Syntax{Slashes: true},
		patterns: []pattern{
			{with: "/deletecontent|/truncate", rule: DestroyData},
		},
	},
	{
		names: "k3s-uninstall.sh k3s-agent-uninstall.sh rke2-uninstall.sh",
		patterns: []pattern{
			{rule: Cluster},
		},
	},
}
