package paths

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/secrets"
)

// Which files an agent may not be shown: the one decision for the mount, the screen, diff and trash show.
// These are the secret paths, and some files that stay writable because an editor or a tool keeps them.

var (
	editorCopy = Rule{ID: "secret-copy", Pattern: "swap and backup files of secrets", Secret: true,
		Reason: "a swap or backup file of a secret", Instead: "Leave it to the editor that made it. `guardian keys FILE` lists the keys of its original."}
	settingsWithSecret = Rule{ID: "settings-with-secret", Pattern: "untracked settings that hold a token", Secret: true, ByContent: true, LoadedByAgents: true,
		Reason: "a settings file that holds a token or password", Instead: insteadOfCredentials}
	serviceAccount = Rule{ID: "key-file", Pattern: "untracked JSON files that hold a private key", Secret: true, ByContent: true, keyOnly: true,
		Reason: "a file that holds a private key", Instead: insteadOfCredentials}
)

// MayBeSecret reports, without I/O, whether a file's name gives reason to ask Secret.
func (r *Rules) MayBeSecret(file string) bool {
	if rule := r.ByName(file, false); rule != nil && rule.Secret {
		return true
	}
	if r.isSettings(file) && !r.isForeign(parentOf(file)) {
		return true
	}
	return slices.ContainsFunc(originalsOf(file), r.MayBeSecret)
}

// Secret returns the rule against showing a file of the workspace, or nil.
func (r *Rules) Secret(file string) *Rule { return r.secretBy(file, r.reader(file)) }

// SecretVersion is Secret for the given content of a file, such as a version in the trash.
func (r *Rules) SecretVersion(file string, content io.ReaderAt) *Rule {
	return r.secretBy(file, func() ([]byte, error) { return io.ReadAll(io.NewSectionReader(content, 0, secrets.MaxFileSize)) })
}

func (r *Rules) secretBy(file string, read reader) *Rule {
	if rule := r.decide(r.ByName(file, false), file, read); rule != nil && rule.Secret {
		return rule
	}
	if r.lists().notSecret.Match(file, false) != nil {
		return nil
	}
	for _, original := range originalsOf(file) {
		// A swap file is not text, so its original's content speaks for it too.
		if r.secretBy(original, read) != nil || r.Secret(original) != nil {
			return &editorCopy
		}
	}
	rule := writableSecret(file, r.isSettings(file))
	if rule == nil || r.isForeign(parentOf(file)) {
		return nil
	}
	return r.decide(rule, file, read)
}

// SecretAbsolute is Secret for any path of this machine, as written and after following links. A daemon must not call it.
func (r *Rules) SecretAbsolute(file string) *Rule {
	if rule := r.MatchAbsolute(file); rule != nil && rule.Secret {
		return rule
	}
	real := Resolve(file)
	if inside, ok := r.Relative(real); ok {
		return r.Secret(inside)
	}
	if r.lists().notSecret.matchOutside(real, false) != nil {
		return nil
	}
	if slices.ContainsFunc(originalsOf(real), func(original string) bool { return r.secretOriginal(original, real) }) {
		return &editorCopy
	}
	rule := writableSecret(real, isSettingsName(baseName(real)))
	if rule != nil && !inForeignFolder(real) && rule.foundIn(real, pathReader(real)) {
		return rule
	}
	return nil
}

// secretOriginal reports whether duplicate is a copy of a secret outside the workspace.
func (r *Rules) secretOriginal(original, duplicate string) bool {
	rule := r.outside(original, false)
	if rule == nil || !rule.Secret {
		return false
	}
	return !rule.ByContent || rule.foundIn(original, pathReader(original)) || rule.foundIn(original, pathReader(duplicate))
}

// writableSecret returns the rule by which a file that anyone may change is secret, if its content is.
func writableSecret(file string, isSettings bool) *Rule {
	switch {
	case isSettings:
		return &settingsWithSecret
	case strings.HasSuffix(file, ".json"):
		return &serviceAccount
	}
	return nil
}

func (r *Rules) isSettings(file string) bool { return isSettingsName(baseName(r.spelling.key(file))) }

// isSettingsName knows the settings into which people commonly paste a token.
func isSettingsName(name string) bool {
	switch name {
	case ".mcp.json", "mcp.json", "mcp_config.json", "mcp-config.json", "claude_desktop_config.json", ".claude.json",
		"gradle.properties", "local.properties", "keystore.properties", "key.properties", "settings.xml", "local.settings.json",
		".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile":
		return true
	}
	return false
}

// originalsOf returns the files of which file may be a swap or backup file.
func originalsOf(file string) []string {
	name := baseName(file)
	folder, extension := file[:len(file)-len(name)], path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	switch {
	case len(name) < 3:
		return nil
	case name[0] == '#' && name[len(name)-1] == '#': // Emacs
		return []string{folder + name[1:len(name)-1]}
	case name[0] == '.' && len(stem) > 1 && isSwapExtension(extension):
		return []string{folder + stem, folder + stem[1:]} // vim adds no second dot to a hidden file's name.
	case strings.HasPrefix(extension, ".~") && stem != "": // Emacs and cp number their backups.
		return []string{folder + stem}
	case name[len(name)-1] == '~':
		return []string{file[:len(file)-1]}
	case stem != "" && isBackupExtension(extension):
		return []string{folder + stem}
	}
	return nil
}

func isSwapExtension(extension string) bool {
	return len(extension) == len(".swp") && strings.HasPrefix(extension, ".sw") || extension == ".un~" || extension == ".kate-swp"
}

func isBackupExtension(extension string) bool {
	switch extension {
	case ".bak", ".backup", ".orig", ".old", ".save":
		return true
	}
	return false
}
