package screen

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/paths"
	"github.com/guardian-fs/guardian/guard/screen/shell"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// The screen often meets a folder that is not there yet, is on another machine,
// or is only a pattern. With no evidence to read, it goes by these names. They can
// waive a question, but never a copy: package blast alone says what is disposable.
const (
	// cacheFolders are likely caches, wherever they are.
	cacheFolders = "node_modules bower_components .pnpm-store __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis " +
		".tox .nox .egg .eggs .ipynb_checkpoints .cache .parcel-cache .turbo .vite .next .nuxt .svelte-kit .angular .astro .docusaurus " +
		".nyc_output .sass-cache .dart_tool _cacache _npx deriveddata cmakefiles autom4te.cache .venv __macosx"
	// outputFolders are build output inside a project, unless git tracks something in them.
	outputFolders = "dist build _build .build out .output target obj bin coverage htmlcov tmp .tmp temp .temp cache venv vendor " +
		".gradle .terraform .expo .serverless .vs pods _site storybook-static test-results testresults playwright-report .deps .libs"
	// sharedNames are those of both lists that people also give to folders of their own.
	sharedNames = "bin vendor tmp .tmp temp .temp cache .cache venv .venv"
	// buildFiles show that something is built in the folder that holds them.
	buildFiles = "package.json CMakeLists.txt CMakeCache.txt Makefile meson.build pyproject.toml setup.py Cargo.toml go.mod " +
		"pom.xml build.gradle build.gradle.kts build.sbt mix.exs pubspec.yaml Package.swift"
	// leftovers are the endings of files that tools leave behind.
	leftovers = ".o .obj .a .so .lo .la .d .gch .class .pyc .pyo .pdb .gcda .gcno .tsbuildinfo .log .tmp .temp .bak .orig .rej " +
		".swp .swo .pid .out .prof .test .aux .coverage .eslintcache .ds_store"
	// litter are the leftovers that are never a person's, in any folder.
	litter = ".pyc .ds_store"
	// authored are the endings of source code, documents and data.
	authored = ".go .rs .c .h .cc .cpp .hpp .cs .java .kt .swift .py .rb .php .js .jsx .ts .tsx .vue .svelte .css .scss .sh .ps1 .sql .tf " +
		".md .tex .ipynb .yaml .yml .toml .csv .db .sqlite .sqlite3 .doc .docx .xls .xlsx .psd .jpg .jpeg"
	otherFiles = ".txt .json .jsonl .xml .html .mjs .cjs .map .lock .lockb .mod .sum .hcl .ini .cfg .conf .csproj .sln .png .gif .svg .pdf " +
		".zip .tar .gz .tgz .xz .bz2 .whl .jar .exe .dll .dylib .wasm .bin .img .info .patch .diff .sock"
)

// temporaryName starts every path that mktemp gives.
const temporaryName = "/tmp/tmp." + shell.Token

func isCacheName(name string) bool {
	name = strings.ToLower(strings.TrimSuffix(name, shell.Some))
	return shell.In(name, cacheFolders) || strings.HasSuffix(name, ".egg-info")
}

func isOutputName(name string) bool {
	name = strings.ToLower(strings.TrimSuffix(name, shell.Some))
	stem, _, _ := strings.Cut(strings.NewReplacer("_", "-", ".", "-", shell.Star, "-").Replace(strings.TrimPrefix(name, ".")), "-")
	return shell.In(name, outputFolders) || strings.HasPrefix(name, "cmake-build-") || shell.In(stem, "tmp temp dist build venv coverage") && !hasExtension(name)
}

func isLeftover(p string) bool {
	name := strings.ToLower(strings.TrimSuffix(path.Base(p), shell.Some))
	if ending := path.Ext(name); shell.Wild(ending) && len(ending) < 64 { // as in *.py[co]
		matches := func(list string) bool {
			return slices.ContainsFunc(strings.Fields(list), func(known string) bool { return shell.Match(ending, known) })
		}
		return matches(leftovers) && !matches(authored) && !matches(otherFiles)
	}
	return shell.In(path.Ext(name), leftovers) || strings.HasSuffix(name, "~") || name == "thumbs.db" || name == "._"+shell.Star
}

func extension(p string) string { return strings.ToLower(path.Ext(strings.TrimSuffix(p, shell.Some))) }

// hasExtension reports whether p is named as a file is, and no folder or branch.
func hasExtension(p string) bool {
	return shell.In(extension(p), authored) || shell.In(extension(p), otherFiles) || isLeftover(p) && extension(p) != ".bak"
}

func inCache(p string) bool {
	lower := strings.ToLower(p)
	return slices.ContainsFunc(strings.Split(p, "/"), isCacheName) || inSystemCache(lower) ||
		strings.Contains(lower, "/library/caches/") || strings.Contains(lower, "/.gradle/caches")
}

// inSystemCache reports whether p is where the system keeps what it can fetch again. Like /tmp, that is no user's place.
func inSystemCache(p string) bool {
	return within(p, "/var/lib/apt/lists") || strings.HasPrefix(p, "/var/cache/")
}

// inUserCache reports whether p lies where the user's programs keep what they can make again, by the platform's own rule.
// A cache folder that holds the project or the home folder does not count.
func (c *check) inUserCache(s *shell.Scope, p string) bool {
	configured, _ := c.getenv("XDG_CACHE_HOME", false)
	return slices.ContainsFunc([]string{c.realHome() + "/.cache", c.realHome() + "/Library/Caches", paths.Normal(configured)}, func(cache string) bool {
		return s.Machine == nil && strings.Count(cache, "/") > 1 && within(p, cache) && !within(c.realRoot(), cache) && !within(c.realHome(), cache)
	})
}

// cached reports whether p lies in a cache folder. Folders above the workspace
// or the home folder do not count, since a project may be kept anywhere.
func (c *check) cached(p string) bool {
	for _, top := range []string{c.realRoot(), c.realHome()} {
		if within(p, top) {
			return inCache("~/" + p[min(len(top), len(p)):])
		}
	}
	return inCache(p)
}

// regenerated reports whether p is, or lies in, a folder that a tool can make again.
func (c *check) regenerated(s *shell.Scope, p string) bool {
	folder, _ := splitPattern(p)
	inside, inProject := c.relative(s, p)
	switch {
	case inProject && c.tracked(folder) && (shell.Literal(p) || c.namedOutput(folder)):
		return false
	case c.inUserCache(s, folder), onDisk(s, folder) && !c.counts(folder):
		return true
	case inProject:
		named := c.cached(p) || slices.ContainsFunc(strings.Split(inside, "/"), isOutputName)
		return named && !c.beliesName(s, folder)
	case c.cached(p):
		return true
	case onDisk(s, folder):
		return false
	}
	// Elsewhere there is no project to go by, only the depth.
	names := strings.Split(strings.ToLower(folder), "/")
	if profileAround(p) != "" && len(names) > 5 {
		return slices.ContainsFunc(names[5:], isOutputName)
	}
	return strings.Count(p, "/") > 3 && shell.In(names[len(names)-1], "dist build obj target tmp cache")
}

// beliesName reports whether a folder that is named as a cache or as output holds
// more of people's files than a mount would let go without a hold.
func (c *check) beliesName(s *shell.Scope, folder string) bool {
	named := c.cached(folder) || c.namedOutput(folder)
	return named && c.isFolder(s, folder) && !c.ignored(folder) && !c.besideBuildFile(s, folder) && c.measure(folder).Over(c.settings)
}

// besideBuildFile reports whether a folder of the project is, or lies in, one that a build beside it fills.
func (c *check) besideBuildFile(s *shell.Scope, folder string) bool {
	for ; len(folder) > len(c.realRoot()); folder = parent(folder) {
		name := strings.ToLower(path.Base(folder))
		named := (isCacheName(name) || shell.In(name, outputFolders)) && !shell.In(name, sharedNames)
		isBeside := func(file string) bool { return c.exists(s, parent(folder)+"/"+file) }
		if named && slices.ContainsFunc(strings.Fields(buildFiles), isBeside) || isOutputName(name) && c.exists(s, folder+"/CMakeCache.txt") {
			return true
		}
	}
	return false
}

// counts reports whether the classifier would count the delete of p toward a hold.
func (c *check) counts(p string) bool {
	classifier, inside := c.classifier().Locate(native(p))
	return classifier.Classify(inside, mayBeFolder(p)).Counted
}

// preciousParts returns what a copy must cover before p is destroyed.
func (c *check) preciousParts(p string) []string {
	classifier, inside := c.classifier().Locate(native(p))
	parts := classifier.PreciousParts(inside, mayBeFolder(p))
	for i, part := range parts {
		below, _ := subpath.Below(part, inside)
		parts[i] = path.Join(p, below)
	}
	return parts
}

func mayBeFolder(p string) bool {
	info, err := os.Lstat(p)
	return err != nil || info.IsDir()
}

func (c *check) namedOutput(folder string) bool {
	return len(folder) > len(c.realRoot()) && slices.ContainsFunc(strings.Split(folder[len(c.realRoot()):], "/"), isOutputName)
}

// temporary reports whether p lies in a temporary folder, or in one that the
// command has just made. A project or home that is kept there is not temporary.
func (c *check) temporary(s *shell.Scope, p string) bool {
	for end := len(p); end > 0; end = strings.LastIndexByte(p[:end], '/') {
		if c.made[p[:end]] {
			return true
		}
	}
	return c.inTemporaryFolder(s, p)
}

// canSpare reports whether nothing is lost with p: it is temporary or recoverable. Its links must be resolved.
func (c *check) canSpare(s *shell.Scope, p string) bool {
	return c.temporary(s, p) || c.recoverable(s, p)
}

func (c *check) inTemporaryFolder(s *shell.Scope, p string) bool {
	for _, root := range c.temporaryRoots(p) {
		if !within(p, root) || len(p) <= len(root) {
			continue
		}
		name, _, _ := strings.Cut(p[len(root)+1:], "/")
		if top := root + "/" + name; s.Machine != nil || !within(c.realRoot(), top) && !within(c.realHome(), top) {
			namesEntry := strings.Trim(name, shell.Star+shell.Tree+shell.Unset+shell.Unknown+".") != ""
			searchesByName := strings.Contains(p, shell.Tree+"/") && !everything(path.Base(p))
			return namesEntry || searchesByName
		}
	}
	return false
}

func (c *check) temporaryRoots(p string) []string {
	roots := []string{"/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/dev/shm", "C:/Windows/Temp", "C:/Temp", "C:/tmp"}
	const windows = "/appdata/local/temp"
	if i := strings.Index(strings.ToLower(p), windows); i >= 0 && i+len(windows) <= len(p) {
		roots = append(roots, p[:i+len(windows)])
	}
	for _, name := range []string{"TMPDIR", "TEMP", "TMP"} {
		// A variable that points at something precious does not make it temporary.
		if dir, _ := c.getenv(name, false); strings.Count(paths.Normal(dir), "/") > 1 && !within(c.home, paths.Normal(dir)) && !within(c.root, paths.Normal(dir)) {
			roots = append(roots, paths.Normal(dir), "/private"+paths.Normal(dir))
		}
	}
	return roots
}
