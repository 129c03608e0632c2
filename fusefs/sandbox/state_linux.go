package sandbox

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/words"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// stateFolder is an agent's folder, at its real path.
type stateFolder struct {
	agents.Folder
	path, program string
}

func stateFolders(home string) (folders []stateFolder) {
	for _, agent := range agents.All {
		for _, folder := range agent.Folders {
			if folder.Passes || folder.Records != "" {
				folders = append(folders, stateFolder{folder, paths.Resolve(folder.Path.Locate(home, os.Getenv)), agent.Command()})
			}
		}
	}
	return folders
}

func emptySettings(name string) string {
	switch {
	case strings.HasSuffix(name, ".toml"):
		return ""
	case strings.HasPrefix(name, "mcp"):
		return "{\"mcpServers\": {}}\n"
	}
	return "{}\n"
}

// movedStateFolders returns those that a variable or a link has put outside the home folder.
func movedStateFolders(home string) (folders []string) {
	for _, state := range stateFolders(home) {
		if folder := state.path; state.Passes && !subpath.Within(folder, home) && canGuard(folder) == nil {
			folders = append(folders, folder)
		}
	}
	return folders
}

// keepAgentsInside sets each agent's OwnProcess variable, unless the user has.
func keepAgentsInside() (err error) {
	for _, agent := range agents.All {
		if name, value, has := strings.Cut(agent.OwnProcess, "="); has && os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// addStateFolders passes through the folders in which agents write as they work.
// What cannot be made again keeps its guarded view.
func (l *layout) addStateFolders(rules *paths.Rules) {
	for _, state := range stateFolders(l.home) {
		folder := state.path
		l.noteRecords(state)
		if state.Server != "" {
			l.add(hidden, filepath.Join(folder, state.Server))
		}
		if !state.Passes || l.rootOf(folder) == "" || !l.mayPass(folder) || rules.MatchAbsolute(folder) != nil {
			continue
		}
		if !paths.Exists(folder) && installed(state.program) {
			_ = os.MkdirAll(folder, 0o700) // Else the agent makes it, guarded.
		}
		if isFolder(folder) && state.prepare() == nil {
			l.passState(state, rules)
		}
	}
}

func (l *layout) noteRecords(state stateFolder) {
	for name := range strings.FieldsSeq(state.Records) {
		l.routine = append(l.routine, gitignore.Literal(state.path)+"/"+name)
	}
	for name := range strings.FieldsSeq(state.Scratch) {
		l.disposable = append(l.disposable, gitignore.Literal(state.path)+"/"+name)
	}
}

// prepare makes what must exist for a guarded view to be put on it.
func (s stateFolder) prepare() error {
	names := strings.Fields(s.Settings)
	if first, _, _ := strings.Cut(s.Records, " "); first != "" {
		names = append(names, first+"/")
	}
	for _, name := range names {
		var err error
		switch path := filepath.Join(s.path, name); {
		case paths.Exists(path):
		case strings.HasSuffix(name, "/"):
			err = os.Mkdir(path, 0o700)
		default:
			err = createFile(path, strings.NewReader(emptySettings(name)), 0o600)
		}
		if err != nil && !os.IsExist(err) {
			return err
		}
	}
	return nil
}

func (l *layout) passState(state stateFolder, rules *paths.Rules) {
	entries, err := os.ReadDir(state.path)
	if err != nil {
		return
	}
	passing := layer{Kind: native, Path: state.path}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(state.path, entry.Name())
		// Rules know the usual path, which a link may lead away from.
		usual := filepath.Join(state.Path.Usual(l.home), name)
		rule := cmp.Or(rules.MatchEntry(path), rules.MatchEntry(usual))
		ruled := rule != nil || words.In(name, strings.ReplaceAll(state.Settings, "/", ""))
		if rule != nil && rule.Owners != "" { // The agent renews its login as it works.
			l.routine = append(l.routine, gitignore.Literal(path))
		}
		switch {
		case !ruled && isTransient(name):
		case words.In(name, state.Renamed) && entry.Type().IsRegular() && l.mayStart(state.program):
			l.logins = append(l.logins, path)
		case !ruled && entry.IsDir() && words.In(name, state.Databases):
			l.add(native, path) // As a mount point it cannot be removed.
			l.addLooseFilesIn(path)
		case ruled, entry.Type() == os.ModeSymlink, entry.IsDir() && !words.In(name, state.Scratch), strings.HasSuffix(name, ".md"),
			words.In(name, state.Records):
			passing.Guarded = append(passing.Guarded, name)
		case entry.Type().IsRegular():
			l.addLooseFile(path)
		}
	}
	l.layers = append(l.layers, passing)
}

func (l *layout) mayStart(program string) bool {
	return installed(program) || slices.ContainsFunc(l.command, func(word string) bool { return filepath.Base(word) == program })
}

func (l *layout) addLooseFilesIn(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type().IsRegular() && !isTransient(entry.Name()) {
			l.addLooseFile(filepath.Join(folder, entry.Name()))
		}
	}
}

// addLooseFile makes a database a mount point, which cannot be removed or renamed
// over. Agents replace their other files by renaming, so those can only be put back.
func (l *layout) addLooseFile(path string) {
	if extension := filepath.Ext(path); extension == ".db" || extension == ".sqlite" {
		l.add(native, path)
	} else {
		l.looseFiles = append(l.looseFiles, path)
	}
}

// isTransient names what agents and SQLite remove themselves.
func isTransient(name string) bool {
	for _, suffix := range [...]string{".lock", ".pid", "-wal", "-shm", "-journal"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return strings.Contains(name, ".tmp")
}
