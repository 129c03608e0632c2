package blast

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/words"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// outputRule is evidence that a folder is a build's output. Each list is of patterns.
type outputRule struct {
	names string
	// One of these files must lie beside the folder, or else in it.
	beside, inside string
	// private marks a tool's working folder, which nobody ships or reads.
	private bool
}

var outputRules = [...]outputRule{
	{names: ".next .nuxt .svelte-kit .turbo .angular .astro .docusaurus .nyc_output .rollup.cache", beside: "package.json", private: true},
	{names: "dist build .output coverage storybook-static", beside: "package.json deno.json"},
	{names: "out", inside: "_next"},
	{names: "public .cache", beside: "gatsby-config.*"},
	{names: "target", beside: "Cargo.toml pom.xml build.sbt project.clj"},
	{names: "build", beside: "build.gradle* settings.gradle* CMakeLists.txt meson.build pubspec.yaml"},
	{names: ".gradle", beside: "build.gradle* settings.gradle*", private: true},
	{names: "bin obj", beside: "*.csproj *.fsproj *.vbproj"},
	{names: "build dist htmlcov *.egg-info", beside: "pyproject.toml setup.py setup.cfg"},
	{names: "cmake-build-*", beside: "CMakeLists.txt"},
	{names: "*", inside: "CMakeCache.txt build.ninja"},
	{names: "_build", beside: "mix.exs rebar.config dune-project conf.py"},
	{names: ".build", beside: "Package.swift", private: true},
	{names: ".dart_tool", beside: "pubspec.yaml", private: true},
	{names: "zig-out .zig-cache", beside: "build.zig"},
	{names: "dist-newstyle .stack-work", beside: "*.cabal", private: true},
	{names: "public", beside: "hugo.toml hugo.yaml"},
	{names: "_site", beside: "_config.yml .eleventy.js eleventy.config.*"},
	{names: "site", beside: "mkdocs.yml"},
}

// selfMarkingProjects have the builds whose output the rules know by what is inside.
const selfMarkingProjects = "next.config.* CMakeLists.txt meson.build"

// dataEndings are those of databases and results, which a program that a build tool starts may leave among the output.
const dataEndings = ".db .db-wal .sqlite .sqlite-wal .sqlite3 .sqlite3-wal .duckdb .csv .tsv .parquet .xlsx .ipynb .pt .pth .ckpt .safetensors .h5 .npy .npz .pkl"

// outputFolder is a folder that evidence shows to be a build's output. It need not exist any more.
type outputFolder struct {
	path    string // "" for none
	private bool
}

// outputOf returns the output folder in which git ignores this path.
func (c *Classifier) outputOf(at string) outputFolder {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expire()
	parent, name := subpath.Split(at)
	f := c.folder(parent)
	output := c.outputAround(f)
	if output.path == "" || !c.isIgnored(f, name) || c.isTracked(f, name) || words.In(path.Ext(name), dataEndings) {
		return outputFolder{}
	}
	return output
}

// canBuildAgain reports whether a path at which a build once wrote is still the place for its output.
// Evidence that lay inside the folder goes with each clean-up, and then the project beside it has to do.
func (c *Classifier) canBuildAgain(at string) bool {
	if c.outputOf(at).path != "" {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	parent, name := subpath.Split(at)
	f := c.folder(parent)
	project := f
	for project.parent != nil && c.isIgnored(project, anyName) {
		project = project.parent
	}
	return project != f && c.isIgnored(f, name) && !c.isTracked(f, name) && c.holdsAny(project.path, selfMarkingProjects)
}

func (c *Classifier) outputAround(f *folder) outputFolder {
	if f.parent == nil || f.inGit || f.depth > maxDepth {
		return outputFolder{}
	}
	if f.output == nil {
		f.output = new(c.outputAround(f.parent))
		if f.output.path == "" && c.isIgnored(f, anyName) {
			*f.output = c.findOutput(f)
		}
		if f.output.path != "" && c.has(f.path, ".git") {
			*f.output = outputFolder{}
		}
	}
	return *f.output
}

func (c *Classifier) findOutput(f *folder) outputFolder {
	parent, name := subpath.Split(f.path)
	for _, rule := range outputRules {
		if !matchesAny(rule.names, name) {
			continue
		}
		isSource := rule.inside != "" && c.has(f.path, "CMakeLists.txt")
		if !isSource && (c.holdsAny(parent, rule.beside) || c.holdsAny(f.path, rule.inside)) {
			return outputFolder{f.path, rule.private}
		}
	}
	if c.isOutDir(f) {
		return outputFolder{path: f.path}
	}
	return outputFolder{}
}

func matchesAny(patterns, name string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func (c *Classifier) holdsAny(folder, patterns string) bool {
	if !strings.Contains(patterns, "*") {
		return c.has(folder, strings.Fields(patterns)...)
	}
	entries, _ := fs.ReadDir(c.fsys, folder)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return matchesAny(patterns, entry.Name()) })
}

// LooksBuilt reports whether a folder has the evidence or the name of a build's output, whoever wrote what is in it.
func (c *Classifier) LooksBuilt(folder string) bool {
	return c.outputOf(path.Join(folder, anyName)).path != "" || c.Classify(folder, true) == buildOutput
}
