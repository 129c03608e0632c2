package agents

import (
	"encoding/json"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryRowIsComplete(t *testing.T) {
	seen := map[string]bool{}
	for _, a := range All {
		need := func(holds bool, what string) {
			if !holds {
				t.Errorf("%s: %s", a.Name, what)
			}
		}
		need(a.Name != "" && !seen[a.Name], "needs a name of its own")
		seen[a.Name] = true
		need(a.Commands+a.Editors+a.Installs+a.Variables != "", "cannot be recognised")
		need(a.Command() == "" || ByCommand(a.Command()) == a.Name, "shares its command with another")
		need((a.Title == "") == (len(a.Entries) == 0), "needs both a title and entries, or neither")
		if a.Title == "" {
			continue
		}
		need(len(a.Signs) > 0 && len(a.Folders) > 0, "needs signs and folders")
		need((a.OffSwitch == "") == (len(a.SwitchFiles) == 0), "needs both a switch and its files")
		need(a.ProjectShared == "" || len(a.Project) > 0, "needs a Project beside ProjectShared")
		for _, pattern := range a.Project {
			_, err := path.Match(pattern, "")
			depth := strings.Count(pattern, "/")
			need(err == nil && pattern[0] == '.' && (depth == 1 || depth == 2), pattern+" is not a dot folder and one or two names")
		}
		for _, f := range a.Folders {
			need(f.Path == EditorProfile || strings.HasPrefix(f.Path.Usual("/home"), "/home"), string(f.Path)+" is not in the home folder")
			need(f.Passes || f.Scratch+f.Databases+f.Renamed+f.Server == "", string(f.Path)+" has lists for a folder that passes")
			need(!f.Passes || !strings.Contains(strings.ReplaceAll(f.Settings+" ", "/ ", ""), "/"), string(f.Path)+" passes, and has nested settings")
		}
		for _, e := range a.Entries {
			isJSON := e.Form == Hooks || e.Form == VersionedHooks || e.Form == GroupedHooks || e.Form == Server
			hasEvents := e.Form == Scripts || isJSON && e.Form != Server
			need(e.Form != 0 && strings.HasPrefix(e.File.Usual("/home"), "/home/"), "an entry needs a form and a file")
			need(!isJSON || e.Key != "" && json.Valid([]byte(e.JSON)) && strings.Contains(e.JSON, `"$`), string(e.File)+" needs a key and JSON")
			need(hasEvents == (e.Events+e.Further != ""), string(e.File)+" lacks events, or has no use for them")
		}
	}
}

func TestPaths(t *testing.T) {
	elsewhere := t.TempDir()
	getenv := func(name string) string { return map[string]string{"A": elsewhere, "RELATIVE": "x"}[name] }
	for p, want := range map[Path][2]string{
		"~/.a":                 {"/h/.a", ""},
		"${A:-~/.a}/b":         {"/h/.a/b", elsewhere + "/b"},
		"${A:-~}":              {"/h", elsewhere},
		"${RELATIVE:-~/.a}/b":  {"/h/.a/b", ""},
		"${UNSET:-~}/.a/b.txt": {"/h/.a/b.txt", ""},
		".a/settings.json":     {".a/settings.json", ""},
	} {
		if usual, moved := p.Usual("/h/"), p.Moved(getenv); usual != want[0] || moved != filepath.FromSlash(want[1]) {
			t.Errorf("%s: %q and %q, want %q", p, usual, moved, want)
		}
	}
}
