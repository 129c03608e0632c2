package paths

import (
	"path"
	"slices"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
)

// The built-in rules that hold at any depth.
var (
	envFile = Rule{ID: "env-file", Pattern: ".env and its variants", Secret: true, Versioned: true, floating: true,
		Reason: "an environment file, which holds secrets", Instead: insteadOfSecret}
	envVariant = Rule{ID: "env-file", Pattern: ".env and its variants", Secret: true, Versioned: true, floating: true, trackedByContent: true,
		Reason: "an environment file, which holds secrets", Instead: insteadOfSecret}
	direnvFile = Rule{ID: "env-file", Pattern: ".envrc with a token or password in it", Secret: true, Versioned: true, floating: true,
		ByContent: true, Presumed: true, evenTracked: true, Owners: "direnv", Reason: "an environment file, which holds secrets", Instead: insteadOfSecret}
	terraformFile = Rule{ID: "terraform", Pattern: "untracked Terraform state and variables that hold a secret", Secret: true, Versioned: true, floating: true,
		ByContent: true, Owners: "terraform tofu terragrunt", Reason: "a Terraform file that holds a password or key", Instead: insteadOfCredentials}
	accountKey = Rule{ID: "key-file", Pattern: "untracked JSON files that hold a private key", Secret: true, Versioned: true, floating: true,
		ByContent: true, keyOnly: true, Owners: "gcloud", Reason: "a file that holds a private key", Instead: insteadOfCredentials}
	sshKey = Rule{ID: "ssh-key", Pattern: "SSH private keys", Secret: true, Versioned: true, floating: true, Owners: "ssh-keygen",
		Reason: "an SSH private key", Instead: "Let ssh or git use the key, or read the .pub file beside it."}
	credentialFile = Rule{ID: "credentials", Pattern: "credential files", Secret: true, Versioned: true, floating: true,
		Reason: "a credential file", Instead: insteadOfCredentials}
	gitCredentials = Rule{ID: "credentials", Pattern: ".git-credentials", Secret: true, floating: true, Owners: "git git-credential-store",
		Reason: "a credential file", Instead: insteadOfCredentials}
	possibleKey = Rule{ID: "key-file", Pattern: "untracked files that hold a private key or token", Secret: true, Versioned: true, floating: true,
		ByContent: true, Reason: "a file that holds a private key or token", Instead: insteadOfCredentials}
	likelyKey = Rule{ID: "key-file", Pattern: "untracked files that hold a private key or token", Secret: true, Versioned: true, floating: true,
		ByContent: true, Presumed: true, Owners: "ssh-keygen", Reason: "a file that holds a private key or token", Instead: insteadOfCredentials}
	projectHooks = Rule{ID: "agent-settings", Pattern: "agents' hook settings", Versioned: true, floating: true,
		Reason: reasonOfHooks, Instead: insteadOfProtected}
	workspaceSettings = Rule{ID: "guardian-settings", Pattern: ".guardian.toml", Versioned: true, floating: true,
		Reason: reasonOfGuardian, Instead: insteadOfProtected}
)

const (
	insteadOfCredentials = "Let the program that needs it read it; `guardian keys FILE` lists its keys without their values. A person can lift the protection with `guardian allow`."
	reasonOfHooks        = "an agent's settings, which can turn guardian's hook off"
	reasonOfGuardian     = "part of guardian's own settings"
)

// Named returns the built-in rule that a path's last names call for, wherever
// it is: in a workspace, a container or another machine. It does no I/O, so the
// rule may be ByContent.
func Named(path string, isDir bool) *Rule {
	if isWindowsPath(path) || strings.Contains(path, `\`) {
		path = Fold(cleanWindows(path))
	}
	rule := builtIn(path, isDir)
	if rule != nil && inForeignFolder(path) {
		return nil
	}
	return rule
}

func builtIn(path string, isDir bool) *Rule {
	if isDir {
		return nil // .env is a common name for a virtual environment
	}
	name, parent := baseName(path), parentOf(path)
	if rule := secretByName(name); rule != nil {
		return rule
	}
	if name == ".guardian.toml" {
		return &workspaceSettings
	}
	if strings.HasPrefix(parent, ".") || strings.Contains(parent, "/.") {
		return byFolder(baseName(parentOf(parent)), baseName(parent), name)
	}
	return nil
}

func secretByName(name string) *Rule {
	switch name {
	case ".env", ".dev.vars":
		return &envFile
	case ".envrc", ".envrc.local", ".envrc.private":
		return &direnvFile
	case ".netrc", "_netrc", ".pgpass", "pgpass.conf", "credentials.json", ".credentials.json", "credentials.toml", "credentials.tfrc.json",
		"application_default_credentials.json", ".vault-token", ".s3cfg", ".htpasswd":
		return &credentialFile
	case ".git-credentials":
		return &gitCredentials
	case ".npmrc", ".pypirc", ".yarnrc.yml", ".my.cnf", "kubeconfig", "credentials", "credentials.yml", "credentials.yaml", "secrets.toml":
		return &possibleKey
	case "secrets.json", "secrets.yml", "secrets.yaml", ".secrets":
		return &likelyKey
	}
	switch {
	case strings.HasPrefix(name, ".env") && strings.IndexByte("._-", name[4]) >= 0:
		return unlessHarmless(name[5:], &envVariant)
	case strings.HasPrefix(name, "id_"):
		return sshKeyByName(name[3:])
	}
	return secretByExtension(name)
}

func sshKeyByName(kind string) *Rule {
	for _, algorithm := range [...]string{"rsa", "dsa", "ecdsa", "ed25519"} {
		if rest, ok := strings.CutPrefix(kind, algorithm); ok && (rest == "" || strings.IndexByte("._-", rest[0]) >= 0) {
			return unlessHarmless(rest, &sshKey)
		}
	}
	return secretByExtension(kind)
}

func secretByExtension(name string) *Rule {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return nil
	}
	switch stem := name[:dot]; name[dot:] {
	case ".env":
		switch stem {
		case "prod", "production", "staging", "secret", "secrets", ".secrets", "local", ".local", ".prod", ".production":
			return &envVariant
		}
		return unlessHarmless(stem, &possibleKey)
	case ".tfstate", ".tfvars":
		return unlessHarmless(stem, &terraformFile)
	case ".key", ".ppk", ".p8", ".p12", ".pfx":
		return &likelyKey
	case ".pem":
		if (strings.Contains(stem, "key") || strings.Contains(stem, "priv")) && !strings.Contains(stem, "pub") {
			return &likelyKey
		}
		return &possibleKey
	case ".json":
		return jsonByName(stem)
	}
	return nil
}

func jsonByName(stem string) *Rule {
	for _, prefix := range [...]string{"client_secret", "service-account", "service_account", "serviceAccount", "serviceaccount"} {
		if strings.HasPrefix(stem, prefix) {
			return unlessHarmless(stem, &likelyKey)
		}
	}
	if strings.HasSuffix(stem, ".tfvars") {
		return unlessHarmless(stem, &terraformFile)
	}
	if suggestsAccountKey(stem) {
		return unlessHarmless(stem, &accountKey)
	}
	return nil
}

// suggestsAccountKey knows the names that Google Cloud and Firebase give a key, and those that people rename it to.
func suggestsAccountKey(stem string) bool {
	const keyIDLength = 12
	last := stem[strings.LastIndexAny(stem, "-_.")+1:]
	if last == "sa" || last != stem && len(last) == keyIDLength && strings.Trim(last, "0123456789abcdef") == "" {
		return true
	}
	for _, hint := range [...]string{"adminsdk", "firebase", "google", "gcp", "gcloud", "account", "Account", "cred", "Cred", "secret", "key", "Key"} {
		if strings.Contains(stem, hint) {
			return true
		}
	}
	return false
}

// unlessHarmless returns rule, unless the rest of a name shows a template, an
// editor's own file, source code, a public key or something encrypted.
func unlessHarmless(rest string, rule *Rule) *Rule {
	switch extension := rest[strings.LastIndexByte(rest, '.')+1:]; extension {
	case "js", "mjs", "cjs", "ts", "mts", "cts", "jsx", "tsx", "py", "pyc", "rb", "go", "rs", "c", "h", "java", "md", "html", "snap",
		"pub", "enc", "encrypted", "gpg", "age", "sops", "vault", "lock", "in":
		return nil
	default:
		if isSwapExtension("."+extension) || strings.HasSuffix(extension, "~") {
			return nil
		}
	}
	if IsTemplate(rest) {
		return nil
	}
	return rule
}

// byFolder knows the files whose meaning comes from the one or two folders above them.
func byFolder(outer, folder, name string) *Rule {
	switch {
	case folder == ".ssh":
		return inSSHFolder(name)
	case givesMeaning(folder):
		return agentSettings(folder + "/" + name)
	case givesMeaning(outer):
		return agentSettings(outer + "/" + folder + "/" + name)
	}
	return nil
}

// givesMeaning reports whether byFolder knows a folder of this name.
func givesMeaning(folder string) bool {
	if !strings.HasPrefix(folder, ".") || folder == ".git" {
		return false // at once, for nearly every path that a mount asks about
	}
	for i := range agents.All {
		if slices.ContainsFunc(agents.All[i].Project, func(pattern string) bool { return strings.HasPrefix(pattern, folder+"/") }) {
			return true
		}
	}
	return folder == ".ssh"
}

// agentSettings returns the rule for a path that begins at an agent's folder in a project.
func agentSettings(file string) *Rule {
	for i := range agents.All {
		agent := &agents.All[i]
		if file == agent.ProjectShared {
			return projectHooks.ownedBy(agent.Owners())
		}
		for _, pattern := range agent.Project {
			if matches, _ := path.Match(pattern, file); matches {
				return &projectHooks
			}
		}
	}
	return nil
}

// inSSHFolder goes by content, since ssh keeps sockets and temporary files beside keys of any name.
func inSSHFolder(name string) *Rule {
	for _, prefix := range [...]string{"known_hosts", "config", "authorized_keys", "allowed_signers"} {
		if strings.HasPrefix(name, prefix) {
			return nil
		}
	}
	return unlessHarmless(name, &likelyKey)
}

// inForeignFolder reports whether path is, or lies in, a folder whose names
// others chose: a dependency's fixtures, or a git branch called prod.env.
// It is for paths that no classifier can examine.
func inForeignFolder(path string) bool { return anyName(path, isForeignFolder) }

func isForeignFolder(name string) bool {
	switch name {
	case "node_modules", ".pnpm-store", "site-packages", "dist-packages", "bower_components", ".git":
		return true
	}
	return false
}

func anyName(path string, test func(string) bool) bool {
	for name := range strings.SplitSeq(path, "/") {
		if test(name) {
			return true
		}
	}
	return false
}
