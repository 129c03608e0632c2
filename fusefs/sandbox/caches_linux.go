package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/guard/gitignore"
	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/trash/subpath"
)

type cache struct{ path, variable, program string }

// caches hold only what their tools download or build again. A missing one is
// made if its program is installed, since it could not pass through later.
var caches = []cache{
	{".npm", "npm_config_cache", "npm"},
	{".cache/pnpm", "", "pnpm"},
	{".local/share/pnpm/store", "", "pnpm"},
	{".cache/yarn", "YARN_CACHE_FOLDER", "yarn"},
	{".yarn/berry/cache", "", ""},
	{".bun/install/cache", "BUN_INSTALL_CACHE_DIR", "bun"},
	{".cache/deno", "DENO_DIR", ""},
	{".cache/node", "", ""},
	{".cache/node-gyp", "", ""},
	{".cache/ms-playwright", "", ""},
	{".cache/go-build", "GOCACHE", "go"},
	{"go/pkg/mod", "GOMODCACHE", ""},
	{"go/pkg/sumdb", "", ""},
	{".cache/golangci-lint", "", ""},
	{".cache/gopls", "", ""},
	{".cache/pip", "PIP_CACHE_DIR", "pip"},
	{".cache/uv", "UV_CACHE_DIR", "uv"},
	{".cache/pypoetry/cache", "", ""},
	{".cache/pypoetry/artifacts", "", ""},
	{".cache/pre-commit", "", ""},
	{".conda/pkgs", "", ""},
	{".cargo/registry", "", "cargo"},
	{".cargo/git", "", ""},
	{".cache/sccache", "SCCACHE_DIR", ""},
	{".cache/ccache", "CCACHE_DIR", ""},
	{".cache/bazel", "", ""},
	{".cache/zig", "", ""},
	{".gradle/caches", "", ""},
	{".m2/repository", "", ""},
	{".cache/coursier", "", ""},
	{".nuget/packages", "NUGET_PACKAGES", ""},
	{".cache/composer", "", ""},
	{".pub-cache/hosted", "", ""},
	{".cache/Microsoft", "", ""},
}

// routine matches what shells and tools rewrite in the home folder as they go,
// and an undo should not take for the latest mistake.
var routine = [...]string{
	".bash_history*", ".zsh_history*", ".zcompdump*", ".local/share/fish/fish_history*",
	".python_history*", ".node_repl_history", ".lesshs*", ".viminf*", ".wget-hsts", ".config/go/telemetry",
}

// place returns where a path that is usually below the home folder really is.
func place(home, path, variable string) string {
	if moved := os.Getenv(variable); filepath.IsAbs(moved) {
		return paths.Resolve(moved)
	}
	for _, base := range [...]struct{ usual, variable string }{
		{".cache/", "XDG_CACHE_HOME"}, {".local/share/", "XDG_DATA_HOME"}, {".local/state/", "XDG_STATE_HOME"},
		{"go/", "GOPATH"}, {".cargo/", "CARGO_HOME"}, {".gradle/", "GRADLE_USER_HOME"},
	} {
		moved, _, _ := strings.Cut(os.Getenv(base.variable), ":")
		if rest, below := strings.CutPrefix(path, base.usual); below && filepath.IsAbs(moved) {
			return paths.Resolve(filepath.Join(moved, rest))
		}
	}
	return paths.Resolve(filepath.Join(home, path))
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// addCaches passes the caches through, but none that a rule looks into.
func (l *layout) addCaches(rules *paths.Rules) {
	for _, each := range routine {
		l.routine = append(l.routine, gitignore.Literal(l.home)+"/"+each)
	}
	l.routine = append(l.routine, gitignore.Literal(place(l.home, ".cache/", "")))
	all := slices.Clone(caches)
	for _, agent := range agents.All {
		if agent.Cache != "" {
			all = append(all, cache{agent.Cache, "", agent.Command()})
		}
	}
	for _, cache := range all {
		folder := place(l.home, cache.path, cache.variable)
		// A link in a cache's place may lead to any of the user's folders.
		renamed := os.Getenv(cache.variable) == "" && filepath.Base(folder) != filepath.Base(cache.path)
		if !l.mayPass(folder) || renamed && l.rootOf(folder) != "" {
			continue
		}
		if cache.program != "" && !paths.Exists(folder) && installed(cache.program) {
			_ = os.MkdirAll(folder, 0o700) // Else it is guarded, or read-only as it is for the tool.
		}
		if isFolder(folder) && rules.MatchAbsolute(folder) == nil && rules.ParentAbsolute(folder) == nil {
			l.add(native, folder)
		}
	}
}

// mayPass reports whether a folder can go unguarded without taking work along.
func (l *layout) mayPass(folder string) bool {
	data, _ := config.DataDir()
	return !l.isBorrowed(folder) && !subpath.Within(paths.Resolve(data), folder) &&
		!slices.ContainsFunc(l.work, func(work string) bool { return subpath.Within(work, folder) })
}
