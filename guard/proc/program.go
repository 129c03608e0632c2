package proc

import "strings"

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
	Builder // a compiler, linker, build tool or package manager
	Wrapper // only starts another command: env, xargs, sudo, timeout
	Echo    // xargs with no command but echo, which prints what it reads
)

// Program is what a command line says about a process.
type Program struct {
	// Name is the program or, under an interpreter, its script: "rm", "claude", "tsc".
	Name string
	Kind Kind
	// Subcommand is set for git and guardian.
	Subcommand string
}

// Is reports whether the program has any of these traits.
func (p Program) Is(kind Kind) bool { return p.Kind&kind != 0 }

// Identify tells the program from a command line and, if known, its executable.
func Identify(args []string, exe string) Program { return identify(args, func() string { return exe }) }

func identify(args []string, exe func() string) Program {
	if len(args) == 0 {
		return Program{}
	}
	if len(args) == 1 && !strings.ContainsAny(args[0], `/\`) && strings.Contains(strings.TrimSpace(args[0]), " ") {
		args = strings.Fields(args[0]) // a title, such as "npm run build"
	}
	// The name it was called by comes first: one binary may be an agent and its rg.
	name := programName(args[0])
	if (name == "busybox" || name == "coreutils") && len(args) > 1 {
		return identify(args[1:], exe)
	}
	if program := byName(name, args[1:]); program.Kind != 0 || program.Name != name || program.Subcommand != "" {
		return program
	}
	path := exe()
	if agent := agentByPath(path); agent != "" {
		return Program{Name: agent, Kind: Agent}
	}
	if program := byName(programName(path), args[1:]); program.Kind&^Inline != 0 { // a title hides the script
		return program
	}
	return Program{Name: name}
}

// programName reduces /usr/bin/Vim.exe, -bash and cli.js to vim, bash and cli.
func programName(path string) string {
	name := strings.ToLower(strings.TrimLeft(path[strings.LastIndexAny(path, `/\`)+1:], "-."))
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		switch name[dot:] {
		case ".exe", ".cmd", ".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".ps1", ".basic", ".tiny", ".nox", ".gtk3", ".bfd", ".gold", ".lld":
			return name[:dot]
		}
	}
	return name
}

func byName(name string, args []string) Program {
	if agent := agentByName(name); agent != "" {
		return Program{Name: agent, Kind: Agent}
	}
	if helper, ok := strings.CutPrefix(name, "git-"); ok {
		return Program{Name: name, Kind: Git, Subcommand: helper}
	}
	switch name {
	case "git":
		program := Program{Name: name, Kind: Git, Subcommand: subcommand(args)}
		if program.Subcommand == "rm" {
			program.Kind |= Deleter
		}
		return program
	case "xargs", "gxargs":
		if command := xargsCommand(args); command == "" || command == "echo" || command == "printf" {
			return Program{Name: name, Kind: Wrapper | Echo}
		}
	case "guardian":
		return Program{Name: name, Subcommand: subcommand(args)}
	}
	if host, ok := interpreterOf(strings.TrimRight(name, "0123456789.")); ok {
		return host.identify(name, args)
	}
	return Program{Name: name, Kind: kindOf(name)}
}

// subcommand skips the options that git and guardian take before it.
func subcommand(args []string) string {
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "-C", "-c", "--git-dir", "--work-tree", "--namespace", "--super-prefix", "--config-env", "--attr-source", "--workspace":
			i++
		default:
			if !strings.HasPrefix(args[i], "-") {
				return args[i]
			}
		}
	}
	return ""
}

func xargsCommand(args []string) string {
	for i := 0; i < len(args); i++ {
		if !strings.HasPrefix(args[i], "-") {
			return programName(args[i])
		}
		switch strings.TrimLeft(args[i], "-0rt") { // the switches that may come before an option with a value
		case "a", "d", "E", "I", "L", "n", "P", "s", "arg-file", "delimiter", "max-args":
			i++
		}
	}
	return ""
}

func kindOf(name string) Kind {
	switch name {
	case "cat", "tac", "head", "tail", "less", "more", "most", "bat", "batcat", "nl", "od", "xxd", "hexdump", "hd", "strings",
		"grep", "egrep", "fgrep", "rg", "ag", "ack", "ugrep", "ug", "sed", "awk", "gawk", "mawk", "nawk", "cut", "sort", "uniq", "paste",
		"tr", "rev", "fold", "fmt", "pr", "column", "expand", "unexpand", "comm", "join", "shuf", "look", "tee", "iconv", "split", "csplit",
		"base64", "base32", "basenc", "diff", "sdiff", "diff3", "jq", "yq", "zcat", "findstr",
		"gcat", "ggrep", "gsed", "ghead", "gtail":
		return Printer
	case "cp", "gcp", "install", "ginstall", "rsync", "scp", "rclone", "dd", "ditto", "tar", "gtar", "bsdtar", "cpio", "pax", "zip", "unzip",
		"7z", "7za", "7zz", "unrar", "gzip", "gunzip", "bzip2", "xz", "zstd", "robocopy", "xcopy":
		return Copier
	case "rm", "grm", "rmdir", "unlink", "shred", "srm", "find", "gfind", "bfs", "fd", "fdfind", "rimraf", "del-cli", "trash", "trash-put":
		return Deleter
	case "vi", "vim", "nvim", "gvim", "view", "ex", "nano", "pico", "micro", "emacs", "emacsclient", "hx", "helix", "kak", "ed", "joe", "mg",
		"gedit", "gnome-text-editor", "kate", "kwrite", "mousepad", "geany", "sublime_text", "subl", "zed", "zed-editor", "notepad", "notepad++",
		"code", "code-insiders", "code-oss", "code-server", "codium", "cursor", "windsurf", "kiro", "xcode", "textedit", "bbedit",
		"idea", "goland", "pycharm", "webstorm", "clion", "phpstorm", "rubymine", "rider", "rustrover", "studio":
		return Editor
	case "env", "xargs", "parallel", "sudo", "doas", "su", "timeout", "time", "nice", "ionice", "nohup", "setsid", "stdbuf", "flock", "watch",
		"script", "expect", "unbuffer", "npx", "bunx", "uvx", "bwrap", "sandbox-exec":
		return Wrapper
	case "make", "gmake", "cmake", "ninja", "meson", "bazel", "just", "task", "go", "gofmt", "compile", "link", "cargo", "rustc",
		"npm", "npm-cli", "pnpm", "yarn", "tsc", "tsup", "vite", "esbuild", "webpack", "rollup", "next", "turbo", "nx", "swc", "babel",
		"pip", "pip3", "uv", "poetry", "javac", "mvn", "gradle", "gradlew", "dotnet", "msbuild", "swift", "xcodebuild", "zig", "ghc", "cabal",
		"mix", "composer", "bundle", "protoc", "buf", "sqlc", "hugo", "sphinx-build", "mkdocs", "ccache":
		return Builder
	}
	if application, _, ok := strings.Cut(name, " helper"); ok && kindOf(application) == Editor {
		return Editor // how macOS names the parts of an Electron application
	}
	return toolchainKind(name)
}

// toolchainKind knows compilers with a target before their name or a version after it.
func toolchainKind(name string) Kind {
	if name == "cc1" || name == "collect2" {
		return Builder
	}
	name = strings.TrimRight(name, "0123456789.-")
	switch name[strings.LastIndexByte(name, '-')+1:] {
	case "cc", "gcc", "g++", "c++", "clang", "clang++", "cc1plus", "gfortran", "as", "ld", "lld", "mold", "ar", "ranlib", "strip", "objcopy":
		return Builder
	}
	return 0
}
