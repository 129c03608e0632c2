package rules

import "github.com/guardian-fs/guardian/guard/screen/argv"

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
			{words: "luksformat|lukserase|erase ** /dev/*", rule: Disk},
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
		names: "wsl",
		patterns: []pattern{
			{with: "--unregister", rule: Disk},
		},
	},
	{
		names: "vssadmin wbadmin tmutil",
		patterns: []pattern{
			{words: "delete*", rule: Backups},
		},
	},
	{
		names:  "restic borg",
		dryRun: "-n --dry-run",
		patterns: []pattern{
			{words: "forget|prune|delete", rule: Backups},
		},
	},
	{
		names: "clear-recyclebin trash-empty",
		patterns: []pattern{
			{rule: Backups},
		},
	},
	{
		names:  "crontab",
		syntax: argv.Syntax{Valued: "-u"},
		patterns: []pattern{
			{with: "-r", rule: Settings},
		},
	},
	{
		names:  "reg",
		syntax: argv.Syntax{Slashes: true},
		patterns: []pattern{
			{words: "delete", without: "/v", rule: Settings},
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
}
