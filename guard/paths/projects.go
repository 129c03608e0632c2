package paths

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// projectDepth reaches src/HOST/OWNER/NAME.
const projectDepth = 3

func mayNameProject(name string) bool { return name[0] != '.' && name != "node_modules" }

// MayBeProject reports whether ConfiguredProjects would look for a settings file in this folder.
func MayBeProject(fsys fs.FS, folder string) bool {
	for depth := 1; depth <= projectDepth && mayNameProject(path.Base(folder)); depth++ {
		folder = path.Dir(folder)
		if _, err := fs.Lstat(fsys, path.Join(folder, ".git")); err == nil {
			return false
		}
		if folder == "." {
			return true
		}
	}
	return false
}

// AdoptProjects adds the settings of the projects that ConfiguredProjects found in source.
func AdoptProjects(files config.Files, settings *config.Settings, source string, projects []string) error {
	for _, inside := range projects {
		inner, err := files.Load(filepath.Join(source, inside))
		if err != nil {
			return err
		}
		Adopt(settings, inner, inside)
	}
	return nil
}

// Adopt adds the settings of the folder at inside.
func Adopt(outer, inner *config.Settings, inside string) {
	outer.MaxFiles, outer.MaxBytes = min(outer.MaxFiles, inner.MaxFiles), min(outer.MaxBytes, inner.MaxBytes)
	if inner.ConfirmBy == config.Person {
		outer.ConfirmBy = config.Person
	}
	outer.Ignored = append(outer.Ignored, inner.Ignored...)
	outer.Protect = append(outer.Protect, rebased(inner.Protect, inside)...)
	outer.Secret = append(outer.Secret, rebased(inner.Secret, inside)...)
	outer.NotSecret = append(outer.NotSecret, rebased(inner.NotSecret, inside)...)
	outer.Disposable = append(outer.Disposable, rebased(inner.Disposable, inside)...)
}

// rebased returns a folder's patterns as the root above it must spell them.
func rebased(patterns []config.Pattern, folder string) (moved []config.Pattern) {
	for _, pattern := range patterns {
		glob, negated := strings.CutPrefix(pattern.Text, "!")
		if len(AbsolutePatterns([]config.Pattern{pattern})) > 0 && filepath.Base(pattern.Origin.Source) == config.WorkspaceFile {
			moved = append(moved, pattern)
		}
		switch {
		case strings.HasPrefix(glob, "~/"):
			continue
		case strings.Contains(strings.TrimSuffix(glob, "/"), "/"):
			glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		default:
			glob = "**/" + glob
		}
		pattern.Text = "./" + gitignore.Literal(folder) + "/" + glob
		if negated {
			pattern.Text = "!" + pattern.Text
		}
		moved = append(moved, pattern)
	}
	return moved
}

// AdoptMountPoint makes the settings that name a path by way of the mount point hold for the source.
func AdoptMountPoint(settings *config.Settings, source, point string) {
	if point == source {
		return
	}
	for _, list := range [...]*[]config.Pattern{&settings.Protect, &settings.Secret, &settings.NotSecret, &settings.Disposable} {
		var both []config.Pattern
		for _, pattern := range *list {
			both = append(both, pattern)
			glob := strings.TrimPrefix(pattern.Text, "!")
			if inside, ok := subpath.Below(config.ExpandHome(glob), gitignore.Literal(point)); ok {
				pattern.Text = strings.TrimSuffix(pattern.Text, glob) + "./" + cmp.Or(inside, "*")
				both = append(both, pattern)
			}
		}
		*list = both
	}
	for _, path := range settings.ProtectedPaths {
		if inside, ok := subpath.Below(path.Text, point); ok {
			settings.ProtectedPaths = append(settings.ProtectedPaths, config.Pattern{Text: filepath.Join(source, inside), Origin: path.Origin})
		}
	}
}
