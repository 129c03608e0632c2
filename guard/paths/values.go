package paths

import (
	"context"
	"errors"
	"io/fs"

	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// Values reads the secrets in the workspace's secret files. Beside an error,
// which names each file that it could not read, it returns those that it has.
func (r *Rules) Values(ctx context.Context) ([]secrets.Value, error) {
	files, err := new(Census).Files(ctx, r)
	values, _, problems := r.ValuesIn(files)
	return values, errors.Join(problems, err)
}

// ValuesIn reads those of the files that are secret. It also returns the links
// that it could not follow, as when they lead out of the workspace.
func (r *Rules) ValuesIn(files []string) (values []secrets.Value, links []string, problems error) {
	for _, file := range files {
		content, err := ReadFile(r.workspace.FS, file, secrets.MaxFileSize)
		if err != nil {
			if _, linkErr := fs.ReadLink(r.workspace.FS, file); linkErr == nil {
				links = append(links, file)
			}
		}
		if r.Secret(file) == nil {
			continue
		}
		if errors.Is(err, fs.ErrPermission) {
			problems = errors.Join(problems, err)
		}
		values = append(values, secrets.Values(file, content)...)
	}
	return values, links, problems
}

// LoginValues reads the secrets of the credential files and SSH keys in a home folder.
func LoginValues(ctx context.Context, settings *config.Settings, home string) []secrets.Value {
	r := New(settings, Workspace{Source: home, FS: DirFS(home)})
	places := []string{".ssh", ".netrc", "_netrc", ".git-credentials", ".pgpass"}
	for _, place := range homePlaces(Normal(home)) {
		if below, inHome := subpath.Below(place.path, Normal(home)); inHome && place.rule.Secret {
			places = append(places, below)
		}
	}
	files := []string{".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".m2/settings.xml", ".gradle/gradle.properties"}
	for _, place := range places {
		_ = r.Find(ctx, place, func(found Found) bool { files = append(files, found.Path); return true })
	}
	values, _, _ := r.ValuesIn(files)
	return values
}
