package paths

import (
	"path"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

var (
	systemTree = Rule{ID: "system", Pattern: "system folders", Reason: "part of the operating system",
		Instead: "Use the system's package manager."}
	systemSecret = Rule{ID: "credentials", Pattern: "the system's credentials", Secret: true, Reason: "a credential file", Instead: insteadOfCredentials}
	topFolder    = Rule{ID: "system-folder", Pattern: "top-level folders", FolderOnly: true, Reason: "a folder that the system needs", Instead: insteadOfFolder}
	volumeRoot   = Rule{ID: "volume-root", Pattern: "drive and volume roots", FolderOnly: true, Reason: "the root of a drive or volume", Instead: insteadOfFolder}
	homeFolder   = Rule{ID: "home", Pattern: "home folders", FolderOnly: true, Reason: "a home folder, or holds one", Instead: insteadOfFolder}
)

// Normal returns an absolute path, POSIX or Windows on any host, cleaned and
// with forward slashes: /home/me or C:/Users/me.
func Normal(name string) string {
	if isWindowsPath(name) {
		return cleanWindows(name)
	}
	return path.Clean(name)
}

func isWindowsPath(name string) bool {
	return hasDrive(name) || strings.HasPrefix(name, `\\`) || strings.HasPrefix(name, "//?/") || strings.HasPrefix(name, "//./")
}

func hasDrive(name string) bool {
	return len(name) >= 2 && isLetter(name[0]) && name[1] == ':' && (len(name) == 2 || name[2] == '/' || name[2] == '\\')
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// cleanWindows drops what Windows ignores: device prefixes, stream names, and dots and spaces that end a name.
func cleanWindows(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if strings.HasPrefix(name, "//?/") || strings.HasPrefix(name, "//./") {
		if share := name[4:]; hasDrive(share) {
			name = share
		} else if len(share) > 4 && strings.EqualFold(share[:4], "UNC/") {
			name = "/" + share[3:]
		}
	}
	volume := ""
	switch {
	case hasDrive(name):
		volume, name = strings.ToUpper(name[:2]), "/"+name[2:]
	case strings.HasPrefix(name, "//"):
		volume = "/"
	}
	names := strings.Split(name, "/")
	for i, each := range names {
		if each != "." && each != ".." {
			each, _, _ = strings.Cut(each, ":")
			names[i] = strings.TrimRight(each, ". ")
		}
	}
	return volume + path.Clean(strings.Join(names, "/"))
}

// driveBehind turns the spellings of WSL, Cygwin and, on Windows, Git Bash into a drive's own.
func driveBehind(name string, windows bool) string {
	for _, prefix := range [...]string{"/mnt/", "/cygdrive/", "/"} {
		rest, ok := strings.CutPrefix(name, prefix)
		if ok && (prefix != "/" || windows) && rest != "" && isLetter(rest[0]) && (len(rest) == 1 || rest[1] == '/') {
			return cleanWindows(rest[:1] + ":" + rest[1:])
		}
	}
	return name
}

// windowsSystem judges a folded path that begins with a drive or a server.
func windowsSystem(name string) *Rule {
	if !hasDrive(name) {
		if strings.Count(name, "/") <= 3 {
			return &volumeRoot
		}
		return nil
	}
	top, rest, _ := strings.Cut(name[3:], "/")
	switch top {
	case "":
		return &volumeRoot
	case "users", "documents and settings", "docume~1":
		if !strings.Contains(rest, "/") {
			return &homeFolder
		}
	case "windows":
		if !strings.HasPrefix(rest, "temp/") {
			return &systemTree
		}
	case "program files", "program files (x86)", "programdata", "progra~1", "progra~2", "progra~3",
		"system volume information", "$recycle.bin", "recovery", "boot", "efi", "bootmgr", "pagefile.sys":
		return &systemTree
	}
	return nil
}

// posixSystem judges a clean absolute path. macOS ignores case, and no other system has a use for /ETC.
func posixSystem(name string) *Rule {
	name = strings.ToLower(name)
	for _, alias := range [...]string{"/system/volumes/data", "/private"} {
		if rest, ok := subpath.Below(name, alias); ok {
			name = "/" + rest
		}
	}
	top, rest, _ := strings.Cut(name[1:], "/")
	depth := strings.Count(name, "/")
	switch top {
	case "":
		return &volumeRoot
	case "etc":
		if rest == "shadow" || rest == "gshadow" || rest == "master.passwd" || strings.HasPrefix(rest, "ssh/ssh_host_") && strings.HasSuffix(rest, "_key") {
			return &systemSecret
		}
		return &systemTree
	case "bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr", "boot", "efi", "proc", "sys", "snap", "nix", "system", "library", "applications":
		return &systemTree
	case "dev":
		return unless(isHarmlessDevice(rest), &systemTree)
	case "var":
		return inVar(rest)
	case "root":
		return unless(depth > 1, &homeFolder)
	case "home", "users":
		return unless(depth > 2, &homeFolder)
	case "volumes", "mnt":
		return unless(depth > 2, &volumeRoot)
	case "media":
		return unless(depth > 3, &volumeRoot)
	case "run":
		if subpath.Within(rest, "media") {
			return unless(depth > 4, &volumeRoot)
		}
		return unless(depth > 1, &topFolder)
	case "opt", "srv", "tmp":
		return unless(depth > 1, &topFolder)
	}
	return nil
}

func inVar(rest string) *Rule {
	second, deeper, _ := strings.Cut(rest, "/")
	switch second {
	case "lib", "db", "log", "spool", "mail", "backups", "root":
		return &systemTree
	case "home":
		return unless(strings.Contains(deeper, "/"), &homeFolder)
	}
	return unless(deeper != "", &topFolder)
}

func isHarmlessDevice(name string) bool {
	switch first, rest, _ := strings.Cut(name, "/"); first {
	case "null", "zero", "full", "random", "urandom", "stdin", "stdout", "stderr", "tty":
		return true
	case "fd", "pts", "shm", "tcp", "udp":
		return rest != ""
	}
	return false
}

func unless(harmless bool, rule *Rule) *Rule {
	if harmless {
		return nil
	}
	return rule
}
