package paths

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/guardian-fs/guardian/guard/agents"
	"github.com/guardian-fs/guardian/guard/config"
	"github.com/guardian-fs/guardian/trash/subpath"
)

// place is a rule for a literal path and all below it.
type place struct {
	path string
	rule *Rule
}

var (
	startupFile = Rule{ID: "shell-startup", Pattern: "shell start-up files",
		Reason: "a start-up file, which every later shell runs", Instead: "Set the variable in the command itself, or leave the change to a person."}
	sshSettings = Rule{ID: "ssh-settings", Pattern: "SSH settings",
		Reason: "part of the settings that decide who can log in, and where", Instead: insteadOfProtected}
	userHooks    = Rule{ID: "agent-settings", Pattern: "agents' hook settings", Reason: reasonOfHooks, Instead: insteadOfProtected}
	userSettings = Rule{ID: "guardian-settings", Pattern: "guardian's settings", Reason: reasonOfGuardian, Instead: insteadOfProtected}
	ownData      = Rule{ID: "guardian-data", Pattern: "guardian's trash",
		Reason: "where guardian keeps deleted files", Instead: "Use `guardian trash list` and `guardian trash restore`; only a person can purge."}
)

// The lists hold paths below the home folder, separated by commas.
const (
	startupFiles = ".bashrc,.bash_profile,.bash_login,.bash_logout,.bash_aliases,.profile,.zshrc,.zshenv,.zprofile,.zlogin,.zlogout," +
		".cshrc,.tcshrc,.kshrc,.xprofile,.config/fish/config.fish,.config/fish/conf.d,.config/nushell/config.nu,.config/nushell/env.nu," +
		".config/powershell/profile.ps1,.config/powershell/Microsoft.PowerShell_profile.ps1," +
		"Documents/PowerShell/profile.ps1,Documents/PowerShell/Microsoft.PowerShell_profile.ps1," +
		"Documents/WindowsPowerShell/profile.ps1,Documents/WindowsPowerShell/Microsoft.PowerShell_profile.ps1"
	sshFiles        = ".ssh/authorized_keys,.ssh/config,.ssh/rc"
	settingsFolders = ".config/guardian,AppData/Roaming/guardian"
	dataFolders     = ".local/share/guardian,Library/Application Support/guardian,AppData/Local/guardian"
)

// logins are the credentials in the home folder, and the programs that refresh them.
var logins = [...]struct {
	paths, owners string
	byContent     bool
}{
	{paths: ".aws/credentials,.aws/sso/cache,.aws/cli/cache", owners: "aws aws-vault saml2aws terraform tofu"},
	{paths: ".config/gcloud/credentials.db,.config/gcloud/access_tokens.db,.config/gcloud/legacy_credentials," +
		".config/gcloud/application_default_credentials.json,AppData/Roaming/gcloud/credentials.db,AppData/Roaming/gcloud/access_tokens.db",
		owners: "gcloud gsutil bq"},
	{paths: ".azure/msal_token_cache.json,.azure/msal_token_cache.bin,.azure/accessTokens.json,.azure/service_principal_entries.json", owners: "az azure.cli"},
	{paths: ".kube/config", owners: "kubectl kubectx kubens oc kind k3d minikube aws eksctl gcloud az azure.cli doctl"},
	{paths: ".docker/config.json", owners: "docker podman gcloud"},
	{paths: ".config/gh/hosts.yml,AppData/Roaming/GitHub CLI/hosts.yml", owners: "gh"},
	{paths: ".config/glab-cli/config.yml", owners: "glab"},
	{paths: ".config/git/credentials", owners: "git git-credential-store"},
	{paths: ".config/rclone/rclone.conf", owners: "rclone"},
	{paths: ".config/doctl/config.yaml", owners: "doctl"},
	{paths: ".config/sops/age/keys.txt"},
	{paths: ".gnupg/private-keys-v1.d,.gnupg/secring.gpg", owners: "gpg gpg2 gpg-agent"},
	{paths: ".cargo/credentials.toml,.cargo/credentials", owners: "cargo"},
	{paths: ".gem/credentials", owners: "gem"},
	{paths: ".terraform.d/credentials.tfrc.json", owners: "terraform tofu"},
	{paths: ".pulumi/credentials.json", owners: "pulumi"},
	{paths: ".cache/huggingface/token", owners: "hf huggingface-cli"},
	{paths: ".npmrc", owners: "npm pnpm yarn", byContent: true},
	{paths: ".pypirc", byContent: true},
}

// homePlaces lists the guarded paths of a home folder, which is in normal form.
func homePlaces(home string) []place {
	places := make([]place, 0, 160)
	add := func(list string, rule *Rule) {
		for path := range strings.SplitSeq(list, ",") {
			places = append(places, place{strings.TrimSuffix(home, "/") + "/" + path, rule})
		}
	}
	add(startupFiles, &startupFile)
	add(sshFiles, &sshSettings)
	add(settingsFolders, &userSettings)
	add(dataFolders, &ownData)
	for _, login := range logins {
		add(login.paths, loginRule(login.owners, login.byContent))
	}
	return agentPlaces(places, func(folder agents.Path) string { return folder.Usual(home) })
}

func loginRule(owners string, byContent bool) *Rule {
	return &Rule{
		ID: "credentials", Pattern: "credential files", Secret: true, ByContent: byContent, Presumed: byContent,
		Owners: owners, Reason: "a credential file", Instead: insteadOfCredentials,
	}
}

// agentPlaces adds the agents' settings and logins, in the folders for which locate gives a path.
func agentPlaces(places []place, locate func(agents.Path) string) []place {
	for i := range agents.All {
		agent := &agents.All[i]
		for _, folder := range agent.Folders {
			path := locate(folder.Path)
			if path == "" {
				continue
			}
			add := func(name string, rule *Rule) {
				places = append(places, place{path + "/" + strings.TrimSuffix(name, "/"), rule})
			}
			for name := range strings.FieldsSeq(folder.Settings) {
				add(name, &userHooks)
			}
			for name := range strings.FieldsSeq(folder.Shared) {
				add(name, userHooks.ownedBy(agent.Owners()))
			}
			for name := range strings.FieldsSeq(folder.Logins) {
				add(name, loginRule(agent.Owners(), false))
			}
		}
	}
	return places
}

// movedPlaces lists what this process's variables and settings have moved from its usual place.
func movedPlaces(settings *config.Settings) (places []place) {
	add := func(rule *Rule, folder string, names ...string) {
		for _, name := range names {
			if filepath.IsAbs(folder) {
				places = append(places, place{Normal(filepath.Join(folder, name)), rule})
			}
		}
	}
	settingsDir, _ := config.Dir()
	dataDir, _ := config.DataDir()
	add(&userSettings, settingsDir, "")
	add(&ownData, dataDir, "")
	add(&ownData, settings.TrashDir, "")
	add(&startupFile, os.Getenv("ZDOTDIR"), ".zshrc", ".zshenv", ".zprofile", ".zlogin")
	for _, moved := range agentPlaces(nil, func(folder agents.Path) string { return folder.Moved(os.Getenv) }) {
		add(moved.rule, moved.path, "")
	}
	return places
}

// covering returns the strictest rule for path or one of its parents.
func covering(places []place, path string) (rule *Rule) {
	for i := range places {
		if subpath.Within(path, places[i].path) {
			rule = stricter(rule, places[i].rule)
		}
	}
	return rule
}

// beneath returns the strictest rule for a path below folder.
func beneath(places []place, folder string) (rule *Rule) {
	for i := range places {
		if len(places[i].path) > len(folder) && subpath.Within(places[i].path, folder) {
			rule = stricter(rule, places[i].rule)
		}
	}
	return rule
}
