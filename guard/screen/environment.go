package screen

import (
	"cmp"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
	"github.com/guardian-fs/guardian/guard/screen/shell"
	"github.com/guardian-fs/guardian/guard/secrets"
)

// remoteHome stands for the home folder of another machine.
const remoteHome = "/home/USER"

func (c *check) getenv(name string, anyCase bool) (value string, set bool) {
	for _, entry := range c.env {
		if key, v, _ := strings.Cut(entry, "="); key == name || anyCase && strings.EqualFold(key, name) {
			value, set = shell.Plain(v), true
		}
	}
	return value, set
}

func (c *check) findHome(dir string) string {
	home, _ := c.getenv("HOME", false)
	if profile, _ := c.getenv("USERPROFILE", true); profile != "" && (hasDrive(dir) || home == "") {
		home = profile
	} else if !hasDrive(home) {
		home = cmp.Or(profileAround(dir), home)
	}
	if home == "" {
		home, _ = config.Home()
	}
	return paths.Normal(cmp.Or(home, remoteHome))
}

// profileAround returns the Windows profile that holds dir, or "".
func profileAround(dir string) string {
	if names := strings.SplitN(dir, "/", 4); hasDrive(dir) && len(names) > 2 && strings.EqualFold(names[1], "users") {
		return strings.Join(names[:3], "/")
	}
	return ""
}

// variable returns a variable that the command inherits. A secret's value never
// enters the screen, so it cannot reach a message.
func (c *check) variable(s *shell.Scope, name string) string {
	value, set := c.getenv(name, s.Dialect != Bash)
	c.production = c.production || grammar.NamesProduction(name)
	switch {
	case sensitiveVariable(name) && (set || s.Script == ""), !set && s.Script == "" && c.holdsKnownValue(name):
		return c.secretFrom(shell.SecretValue, origin{name: "$" + name, variable: name})
	case s.Machine != nil && name == "HOME":
		return remoteHome
	case s.Machine != nil:
		return shell.Unset
	case name == "HOME" || name == "USERPROFILE":
		return c.home
	case set:
		return value
	}
	if s.Dialect != Bash || hasDrive(c.home) {
		if value := c.windowsValue(name); value != "" {
			return value
		}
	}
	return c.usualValue(name)
}

// sensitiveVariable leaves out lower-case names, which are a script's own.
func sensitiveVariable(name string) bool {
	if name != strings.ToUpper(name) {
		return false
	}
	base, isURL := strings.CutSuffix(strings.Replace(name, "_URI", "_URL", 1), "_URL")
	return secrets.SensitiveName(name) || strings.HasSuffix(name, "CONNECTION_STRING") ||
		isURL && shell.In(base[strings.LastIndexByte(base, '_')+1:], "DATABASE DB POSTGRES POSTGRESQL MYSQL MONGO MONGODB REDIS AMQP")
}

// windowsValue returns what a variable holds on nearly every Windows machine,
// so that a Windows command is judged alike on any host.
func (c *check) windowsValue(name string) string {
	switch name {
	case "TEMP", "TMP":
		return c.home + "/AppData/Local/Temp"
	case "APPDATA":
		return c.home + "/AppData/Roaming"
	case "LOCALAPPDATA":
		return c.home + "/AppData/Local"
	case "HOMEPATH":
		return c.home[len(drive(c.home)):]
	case "HOMEDRIVE":
		return cmp.Or(drive(c.home), "/")
	case "ONEDRIVE":
		return c.home + "/OneDrive"
	case "SYSTEMDRIVE":
		return "C:"
	case "SYSTEMROOT", "WINDIR":
		return "C:/Windows"
	case "PROGRAMFILES", "PROGRAMFILES(X86)":
		return "C:/Program Files"
	case "PROGRAMDATA":
		return "C:/ProgramData"
	case "COMSPEC":
		return "cmd"
	}
	return ""
}

// usualValue is for variables that an agent's shell has, though its hook may not.
func (c *check) usualValue(name string) string {
	switch name {
	case "TMPDIR":
		return "/tmp"
	case "SHELL":
		return "sh"
	case "USER", "USERNAME", "LOGNAME":
		return c.home[strings.LastIndexByte(c.home, '/')+1:]
	}
	return shell.Unset
}
