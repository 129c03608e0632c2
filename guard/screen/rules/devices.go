package rules

import "github.com/guardian-fs/guardian/guard/argv"

// deviceTools reach phones, emulators and boards. On Android, pm and content are the device's own.
var deviceTools = []tool{
	{
		names:  "adb hdc pm cmd",
		syntax: argv.Syntax{Valued: "-s -t -H -P --user"},
		patterns: []pattern{
			{words: "uninstall|clear", without: "-k --cache-only", rule: Device},
			{words: "package uninstall|clear", without: "-k --cache-only", rule: Device},
		},
	},
	{
		names:  "fastboot",
		syntax: argv.Syntax{Valued: "-s"},
		patterns: []pattern{
			{with: "-w", rule: Device},
			{words: "format|format:*|flash|flashall|update", rule: Device},
			{words: "flashing|oem unlock*|lock*", rule: Device},
		},
	},
	{
		syntax: argv.Syntax{Words: true},
		names:  "xcrun simctl devicectl ideviceinstaller idb ios-deploy",
		patterns: []pattern{
			{words: "** uninstall", rule: Device},
			{with: "-U", rule: Device},
			{words: "** terminate|privacy|status_bar|location"},
		},
	},
	{
		names: "espefuse espefuse.py",
		patterns: []pattern{
			{words: "** burn*|write?protect*|read?protect*", rule: Device},
		},
	},
	{
		names:  "flashrom avrdude",
		syntax: argv.Syntax{Valued: "-p -c -U --programmer"},
		dryRun: "-n",
		patterns: []pattern{
			{with: "-E|-e|--erase", rule: Device},
			{with: "-p|--programmer=internal* -w|--write", rule: Device},
			{with: "-U=*fuse:w:*,lock:w:*", rule: Device},
		},
	},
	{
		names: "nrfjprog stm32_programmer_cli idevicerestore",
		patterns: []pattern{
			{with: "--recover|--chiperase|-e|--erase", rule: Device},
		},
	},
	{
		names: "ykman",
		patterns: []pattern{
			{words: "** reset", rule: Device},
			{words: "piv keys generate|import", rule: Device},
			{words: "otp static|chalresp|hotp|yubiotp", with: "-f|--force", rule: Device},
		},
	},
	{
		names:  "pio platformio",
		syntax: argv.Syntax{Valued: "-t --target"},
		patterns: []pattern{
			{words: "run", with: "-t|--target=erase*", rule: Device},
		},
	},
	{
		names: "heimdall idevicebackup2 nrfutil picotool",
		patterns: []pattern{
			{words: "flash|restore", rule: Device},
			{words: "device recover", rule: Device},
			{words: "otp set|load", rule: Device},
		},
	},
	{
		names:  "dfu-util",
		syntax: argv.Syntax{Valued: "-s"},
		patterns: []pattern{
			{with: "-s=*mass-erase*,*unprotect*", rule: Device},
		},
	},
	{
		names: "am",
		patterns: []pattern{
			{words: "broadcast ** *factory_reset|*master_clear", rule: Device},
			{},
		},
	},
	{
		names: "probe-rs pyocd espflash",
		patterns: []pattern{
			{words: "reset"},
		},
	},
}
