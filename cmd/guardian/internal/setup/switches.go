package setup

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/trash/subpath"
)

// switchedOff says why an agent would skip a registered hook in the folder project.
func (h Host) switchedOff(agent Agent, project string) *Problem {
	var files []string
	for _, each := range agent.SwitchFiles {
		file := h.locate(each)
		if !filepath.IsAbs(file) {
			file = filepath.Join(project, file)
		}
		files = append(files, file)
	}
	problem := lastSetting(agent.OffSwitch, files)
	switch { // These two also keep records of what the user trusts.
	case problem == nil && agent.Name == "codex":
		return h.codexDistrust(project)
	case problem == nil && agent.Name == "gemini":
		return cmp.Or(h.geminiDisabled(files), geminiDistrust(filepath.Join(filepath.Dir(files[0]), "trustedFolders.json"), project))
	}
	return problem
}

// lastSetting reports a KEY=VALUE that holds in the last file that sets the key.
func lastSetting(setting string, files []string) *Problem {
	key, off, _ := strings.Cut(setting, "=")
	var p path
	for name := range strings.SplitSeq(key, ".") {
		p = append(p, name)
	}
	for _, file := range slices.Backward(files) {
		d := readDocument(file)
		switch {
		case d == nil || d.find(p) == nil:
		case textOf(d.find(p)) == off:
			return &Problem{fmt.Sprintf("%s is %s in %s, so no hook runs", key, off, file), "remove that setting"}
		default:
			return nil
		}
	}
	return nil
}

func (h Host) geminiDisabled(files []string) *Problem {
	for _, file := range files {
		d := readDocument(file)
		if d != nil && slices.ContainsFunc(children(d.find(path{"hooksConfig", "disabled"})), func(c child) bool {
			return h.isOurs(textOf(c.value))
		}) {
			return &Problem{"hooksConfig.disabled in " + file + " lists guardian's hook", "take it off that list"}
		}
	}
	return nil
}

// geminiDistrust reports a folder that the user declined to trust; the longest
// rule wins. Gemini CLI asks about a folder that has no rule.
func geminiDistrust(file, project string) *Problem {
	d := readDocument(file)
	if d == nil {
		return nil
	}
	var folder, level string
	for _, rule := range children(&d.root) {
		name := textOf(rule.name)
		covered := name
		if textOf(rule.value) == "TRUST_PARENT" {
			covered = filepath.Dir(name)
		}
		if _, inside := subpath.InRoot(project, covered); inside && filepath.IsAbs(covered) && len(name) > len(folder) {
			folder, level = name, textOf(rule.value)
		}
	}
	if level != "DO_NOT_TRUST" {
		return nil
	}
	return &Problem{file + " distrusts " + folder + ", so no hook runs there", "start gemini there and type /permissions"}
}
