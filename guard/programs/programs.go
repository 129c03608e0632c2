// Package programs is the one table of programs: what each is called, and what kind it is.
// The mount asks it about running processes, and the screen about command lines. It is
// constant data, because the hook starts on every tool call.
package programs

import (
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/words"
)

// Kind is a set of traits of a program.
type Kind uint16

// The traits.
const (
	Agent   Kind = 1 << iota // an agent's own process
	Editor                   // including those with an agent built in, where a person works too
	Printer                  // shows files: cat, grep, sed
	Copier                   // copies, packs or unpacks: cp, rsync, tar
	Inline                   // an interpreter given its code on the command line or standard input
	Deleter                  // rm, find, git rm
	Git
	Shell
	Builder // a build tool, which the log names in place of its steps. No hold depends on it
	Wrapper // only starts another command: env, xargs, sudo, timeout
	Echo    // xargs with no command but echo, which prints what it reads
)

var kinds = [...]struct {
	kind  Kind
	names string
}{
	{Printer, "cat tac head tail less more most bat batcat pv nl od xxd hexdump hd strings grep egrep fgrep rg ag ack ugrep ug sed awk mawk nawk " +
		"cut sort uniq paste tr rev fold fmt pr column expand unexpand comm join shuf look tee iconv split csplit envsubst " +
		"base64 base32 basenc diff sdiff diff3 colordiff fc jq yq zcat findstr"},
	{Copier, "cp install rsync scp rclone dd ditto tar bsdtar cpio pax zip unzip 7z 7za 7zz unrar gzip gunzip bzip2 xz zstd robocopy xcopy"},
	{Deleter, "rm rmdir unlink shred srm wipe sdelete find bfs fd fdfind rimraf del-cli premove trash trash-put"},
	{Editor, "vi vim nvim gvim view ex nano pico micro emacs emacsclient hx helix kak ed joe mg " +
		"gedit gnome-text-editor kate kwrite mousepad geany sublime_text subl notepad notepad++ xcode textedit bbedit " +
		"idea goland pycharm webstorm clion phpstorm rubymine rider rustrover studio"},
	{Wrapper, "xargs parallel npx pnpx bunx expect bwrap"}, // beside those whose arguments a Wrapping can describe
	{Builder, "make cmake ninja meson bazel just task go gofmt compile link cargo rustc npm npm-cli pnpm yarn tsc tsup vite esbuild webpack " +
		"rollup next turbo nx swc babel pip uv poetry javac mvn gradle gradlew dotnet msbuild swift xcodebuild zig ghc cabal " +
		"mix composer bundle protoc buf sqlc hugo sphinx-build mkdocs ccache cc1 collect2"},
}

// compilers may have a target before their name, and a version after it.
const compilers = "cc gcc g++ c++ clang clang++ cc1plus gfortran as ld lld mold ar ranlib strip objcopy"

// POSIXShells are the shells whose commands read as those of bash do.
const POSIXShells = "bash sh zsh dash ash ksh mksh fish"

// How git reads the options before its subcommand, and xargs those before its command.
var (
	GitSyntax   = argv.Syntax{Valued: "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source", Ordered: true}
	XargsSyntax = argv.Syntax{Valued: "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --max-chars --jobs", Attached: "-i -l -e", Ordered: true}
)

// interpreter describes how a program that runs others reads its options.
type interpreter struct {
	names string
	kind  Kind
	// code holds the letters of the options that give code, and valued those that take another value.
	code, valued string
}

var interpreters = [...]interpreter{
	{names: POSIXShells + " csh tcsh nu pwsh powershell cmd", kind: Shell, code: "c", valued: "oO"},
	{names: "python", code: "c", valued: "WX"},
	{names: "node nodejs bun deno tsx ts-node", code: "ep", valued: "rC"},
	{names: "perl ruby lua osascript rscript", code: "eE", valued: "Ir"},
	{names: "php", code: "r", valued: "dc"},
}

// KindOf returns the traits that a Name has whatever its arguments.
func KindOf(name string) Kind {
	for _, row := range kinds {
		if words.In(name, row.names) {
			return row.kind
		}
	}
	application, _, _ := strings.Cut(name, " helper") // how macOS names the parts of an Electron application
	unversioned := strings.TrimRight(name, "0123456789.-")
	switch w := WrapperOf(name); {
	case w != nil && w.Verbs == "":
		return Wrapper
	case agents.IsEditor(application):
		return Editor
	case words.In(unversioned[strings.LastIndexByte(unversioned, '-')+1:], compilers):
		return Builder
	}
	return 0
}

// Base reduces C:\bin\Vim.exe and /usr/bin/vim.basic to vim.
func Base(file string) string {
	name := strings.ToLower(file[strings.LastIndexAny(file, `/\`)+1:])
	if extension := path.Ext(name); extension != name && words.In(extension, ".exe .com .cmd .bat .phar .basic .tiny .nox .gtk3 .bfd .gold .lld") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// Name is Base without what tells versions and variants apart: python3.12 is python, and gsed is sed.
func Name(file string) string {
	name := Base(file)
	switch stem := strings.TrimRight(name, "0123456789."); {
	case words.In(stem, "python pythonw py pypy"):
		return "python"
	case words.In(stem, "php pip perl ruby lua node bash zsh ksh"):
		return stem
	case strings.HasPrefix(name, "bfg-"):
		return "bfg"
	case strings.HasPrefix(name, "newfs_"):
		return "newfs"
	case words.In(name, "grm gfind gsed gxargs gtimeout gawk gdd gtar gcat ggrep ghead gtail gcp ginstall gmake"):
		return name[1:]
	}
	return name
}
