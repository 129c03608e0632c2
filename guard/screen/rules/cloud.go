package rules

import (
	"github.com/guardian-fs/guardian/guard/argv"
	"github.com/guardian-fs/guardian/guard/screen/grammar"
)

// containerTools manage containers, clusters and infrastructure.
var containerTools = []tool{
	{
		names:  "docker podman nerdctl",
		syntax: argv.Syntax{Valued: "-H -c -l --context --host"},
		dryRun: "--dry-run",
		patterns: []pattern{
			{words: "volume rm|remove|prune", rule: Volumes},
			{words: "system prune", with: "--volumes", rule: Volumes},
			{words: "system prune|reset", rule: Prune},
			{words: "container|pod prune", without: "--filter", rule: Prune},
			{words: "image prune", with: "-a|--all", without: "--filter", rule: Prune},
			{words: "rm|rmi", with: "-a|--all", rule: Prune},
			{words: "compose down", with: "-v|--volume|--volumes", rule: Volumes},
			{words: "stack rm|remove|down", rule: Cluster},
			{words: "service|secret rm|remove", rule: Cluster},
			{words: "swarm leave", with: "-f|--force", rule: Cluster},
			{words: "machine rm|reset", rule: Volumes},
		},
	},
	{
		names:  "docker-compose podman-compose",
		syntax: argv.Syntax{Valued: "-f -p"},
		dryRun: "--dry-run",
		patterns: []pattern{
			{words: "down", with: "-v|--volume|--volumes", rule: Volumes},
		},
	},
	{
		names:  "kubectl oc",
		syntax: argv.Syntax{Valued: "-n --namespace --context -l --selector -f -k -o -c"},
		dryRun: "--dry-run -h",
		patterns: []pattern{
			{words: "delete", with: "-A|--all-namespaces|--all", rule: Cluster},
			{words: "delete ** pv*/*|persistent*/*|ns/*|namespace*/*|deploy*/*|stateful*/*|sts/*|secret*/*|svc/*|service*/*", rule: Cluster},
			{words: "delete pod|pods|po|pod/*|pods/*|po/*|job|jobs|job/*"},
			{words: "delete|drain|delete-project", rule: Cluster},
			{words: "replace", with: "--force", rule: Cluster},
			{words: "apply", with: "--prune", rule: Cluster},
		},
	},
	{
		names:  "helm helmfile",
		syntax: argv.Syntax{Valued: "-n --namespace"},
		dryRun: "--dry-run -h",
		family: Family{Role: grammar.Keeper, Rule: Cluster},
		patterns: []pattern{
			{words: "uninstall|un", rule: Cluster},
			{words: "repo|plugin|rollback"},
		},
	},
	{
		names: "kops",
		patterns: []pattern{
			{words: "delete", without: "-y --yes"},
		},
	},
	{
		names: "oc",
		patterns: []pattern{
			{words: "adm prune", without: "--confirm"},
		},
	},
	{
		names:  "minikube microk8s kind k3d colima eksctl kops flux argocd velero kubeadm talosctl istioctl",
		dryRun: "--dry-run -h",
		family: Family{Role: grammar.Keeper, Rule: Cluster},
		patterns: []pattern{
			{words: "uninstall", rule: Cluster},
			{words: "image|addons"},
		},
	},
	{
		names:  "terraform tofu terragrunt cdktf",
		syntax: argv.Syntax{Words: true},
		dryRun: "-h",
		patterns: []pattern{
			{words: "force-unlock", rule: Infrastructure},
			{words: "apply $", with: "-auto-approve", rule: Infrastructure},
			{words: "apply", with: "-var|-var-file|-target|-replace -auto-approve", rule: Infrastructure},
			{words: "run-all|run apply", rule: Infrastructure},
			{words: "state push", without: "-dry-run", rule: Infrastructure},
		},
		family: Family{Role: grammar.Keeper, Rule: Infrastructure},
	},
	{
		names:  "pulumi",
		syntax: argv.Syntax{Valued: "-s -C --stack --cwd"},
		dryRun: "--preview-only -h",
		patterns: []pattern{
			{words: "down|dn", rule: Infrastructure},
			{words: "up|update", with: "-y|-f|--skip-preview|--yes", rule: Infrastructure},
		},
		family: Family{Role: grammar.Keeper, Rule: Infrastructure},
	},
	{
		names:  "cdk aws-cdk serverless sls sam sst vagrant azd amplify copilot eb",
		dryRun: "-h",
		family: Family{Role: grammar.Keeper, Rule: Infrastructure},
		patterns: []pattern{
			{words: "down", rule: Infrastructure},
		},
	},
	{
		names: "virsh vboxmanage vmrun qm pct multipass lxc incus prlctl",
		patterns: []pattern{
			{words: "snapshot-revert|reverttosnapshot|rollback|restore", rule: Backups},
			{words: "snapshot * restore*", rule: Backups},
		},
	},
}

// cloudTools are the clients of hosting providers.
var cloudTools = []tool{
	{
		names:  "aws awslocal",
		syntax: argv.Syntax{Valued: "--profile --region --endpoint-url --output --query"},
		dryRun: "--dryrun --dry-run --generate-cli-skeleton",
		family: Family{Role: grammar.Keeper, Rule: Cloud},
		patterns: []pattern{
			{words: "** help $"},
			{words: "* delete-message*"},
			{words: "s3 sync", with: "--delete", rule: Cloud},
			{words: "* deregister-image|schedule-key-deletion|close-account", rule: Cloud},
		},
	},
	{
		names:  "gcloud",
		dryRun: "--dry-run -h",
		family: Family{Role: grammar.Keeper, Rule: Cloud},
		patterns: []pattern{
			{words: "config|components|topic"},
			{words: "pubsub subscriptions seek", rule: Cloud},
			{words: "** storage rsync", with: "--delete-unmatched-destination-objects", rule: Cloud},
		},
	},
	{
		names:  "gsutil",
		syntax: argv.Syntax{Valued: "-o -h -u"},
		dryRun: "-n",
		patterns: []pattern{
			{words: "rm|rb", rule: Cloud},
			{words: "rsync", with: "-d", rule: Cloud},
		},
	},
	{
		names:  "az",
		syntax: argv.Syntax{Valued: "-n -g --name --resource-group --query --ids"},
		dryRun: "--dryrun --dry-run --what-if -h",
		patterns: []pattern{
			{words: "find|config|extension"},
			{words: "account clear"},
			{words: "cdn|afd endpoint purge"},
			{words: "** delete", rule: Cloud}, // also after a group that is named as a verb, as in: appservice plan
			{words: "deployment ** create", with: "--mode=complete", rule: Cloud},
		},
		family: Family{Role: grammar.Keeper, Rule: Cloud},
	},
	{
		prefixes: "remove-az remove-s3 remove-ec2 remove-rds remove-ddb remove-cfn remove-eks remove-gce remove-gcs",
		family:   Family{Role: grammar.Keeper, Rule: Cloud},
	},
	{
		names:  "azcopy",
		dryRun: "--dry-run",
		family: Family{Role: grammar.Keeper, Rule: Cloud},
		patterns: []pattern{
			{words: "sync", with: "--delete-destination", rule: Cloud},
		},
	},
	{
		names:  "s3cmd s5cmd mc",
		dryRun: "-n --dry-run",
		patterns: []pattern{
			{words: "sync|mirror", with: "--delete-removed|--remove|--delete", rule: Cloud},
			{words: "ilm ** add|edit", with: "--expire-days", rule: Cloud},
		},
		family: Family{Role: grammar.Keeper, Rule: Cloud},
	},
	{
		names:  "rclone",
		dryRun: "-n --dry-run",
		patterns: []pattern{
			{words: "deletefile|sync|cleanup|dedupe", rule: Cloud},
			{words: "bisync", with: "--resync|--force", rule: Cloud},
		},
		family: Family{Role: grammar.Keeper, Rule: Cloud},
	},
	{
		names:  "fly flyctl vercel netlify railway wrangler doctl hcloud linode-cli supabase turso pscale neonctl neon oci bq heroku firebase firebase-tools",
		dryRun: "--dry-run --dry_run -h",
		family: Family{Role: grammar.Keeper, Rule: Cloud},
		patterns: []pattern{
			{words: "down|hosting:disable|database:set|pg:copy", rule: Cloud},
			{words: "d1 time-travel restore", rule: Cloud},
			{words: "db reset", rule: ORMReset},
			{words: "query", with: "--replace", rule: Cloud},
			{words: "cp", with: "-f|--force", rule: Cloud},
			{words: "stop", with: "--no-backup", rule: Cloud},
		},
	},
	{
		names: "fastly varnishadm",
		patterns: []pattern{
			{words: "purge"},
		},
	},
	{
		names:  "gh glab",
		syntax: argv.Syntax{Valued: "-R --repo -X --method --visibility -t --title -b --body -f -F -H -q"},
		dryRun: "-h",
		patterns: []pattern{
			{words: "variable delete|remove", rule: Hosting},
			{words: "pr|mr|api"},
			{words: "* edit", without: "--visibility"},
			{words: "repo edit", with: "--visibility=public", rule: Hosting},
			{words: "repo sync", with: "--force", rule: ForcePush},
		},
		family: Family{Role: grammar.Keeper, Rule: Hosting},
	},
	{
		names:  "npm pnpm yarn",
		dryRun: "--dry-run",
		patterns: []pattern{
			{words: "unpublish", rule: Hosting},
		},
	},
	{
		names:  "regctl crane oras skopeo",
		family: Family{Role: grammar.Keeper, Rule: Hosting},
		patterns: []pattern{
			{words: "tag rm|del|delete", rule: Hosting},
		},
	},
	{
		names:  "hcloud doctl linode-cli openstack nova incus lxc",
		dryRun: "-h",
		patterns: []pattern{
			{words: "rebuild", rule: Cloud},
			{words: "** server|droplet-action|linodes rebuild", rule: Cloud},
		},
	},
	{
		names: "aws-nuke",
		patterns: []pattern{
			{without: "--no-dry-run"},
			{rule: Cloud},
		},
	},
}

// secretTools print a credential, which matters only if it reaches the agent.
var secretTools = []tool{
	{
		names: "gh glab",
		patterns: []pattern{
			{words: "auth status", with: "-t|--show-token", rule: SecretValue},
		},
	},
	{
		names: "aws",
		patterns: []pattern{
			{words: "configure get *secret*|*token*", rule: SecretValue},
			{words: "iam create-access-key", rule: SecretValue},
		},
	},
	{
		names: "gcloud",
		patterns: []pattern{
			{words: "secrets versions access", rule: SecretValue},
		},
	},
	{
		names: "az",
		patterns: []pattern{
			{words: "storage account keys list", rule: SecretValue},
			{words: "acr credential show", rule: SecretValue},
			{words: "ad sp|app credential reset", rule: SecretValue},
			{words: "** show-connection-string", rule: SecretValue},
		},
	},
	{
		names:  "kubectl oc",
		syntax: argv.Syntax{Valued: "-n --namespace -o --output"},
		patterns: []pattern{
			{words: "get secret|secrets|secret/*|secrets/*", with: "-o|--output=yaml,json,*.data*,*template*", rule: SecretValue},
			{words: "config view", with: "--raw", rule: SecretValue},
			{words: "whoami", with: "-t", rule: SecretValue},
			{words: "view-secret", rule: SecretValue},
			{words: "create token", rule: SecretValue},
		},
	},
	{
		names: "vault",
		patterns: []pattern{
			{words: "kv get", rule: SecretValue},
			{words: "read secret/*|kv/*|*/creds/*", rule: SecretValue},
		},
	},
	{
		names: "op",
		patterns: []pattern{
			{words: "read", without: "-o --out-file", rule: SecretValue},
			{words: "inject", without: "-o --out-file", rule: SecretValue},
		},
	},
	{
		names: "security",
		patterns: []pattern{
			{words: "find-generic-password|find-internet-password", with: "-g|-w", rule: SecretValue},
			{words: "dump-keychain", with: "-d", rule: SecretValue},
		},
	},
	{
		names: "heroku",
		patterns: []pattern{
			{words: "config|pg:credentials:url", rule: SecretValue},
			{words: "config:get *_url", rule: SecretValue},
		},
	},
	{
		names:  "doppler infisical railway",
		syntax: argv.Syntax{Valued: "-p -c -e -s --project --config --env --format"},
		patterns: []pattern{
			{words: "secrets|variables|export $", without: "--only-names --set", rule: SecretValue},
		},
	},
	{
		names:  "gpg gpg2 age rage agenix",
		syntax: argv.Syntax{Valued: "-o --output"},
		patterns: []pattern{
			{with: "-d", without: "-o --output --in-place", rule: SecretValue},
		},
	},
	{
		names: "sops",
		patterns: []pattern{
			{with: "-d", without: "--output -i --in-place", rule: SecretValue},
		},
	},
	{
		names:  "openssl",
		syntax: argv.Syntax{Words: true},
		patterns: []pattern{
			{words: "enc|aes*|smime|cms", with: "-d", without: "-out -base64 -a", rule: SecretValue},
			{words: "rsa|ec|pkey", with: "-in", without: "-out -noout -pubout -pubin", rule: SecretValue},
			{words: "pkcs12", with: "-nodes|-noenc", without: "-out -noout -nokeys", rule: SecretValue},
		},
	},
	{
		names: "ansible-vault",
		patterns: []pattern{
			{words: "view", rule: SecretValue},
			{words: "decrypt", without: "--output"},
		},
	},
	{
		names:    "pass gopass lpass rbw bw bws keyring secret-tool chamber credstash berglas dotenvx",
		prefixes: "docker-credential- git-credential-",
		patterns: []pattern{
			{words: "show|get|getall|access|lookup|read|export", without: "-c --clip --output", rule: SecretValue},
			{words: "list items", rule: SecretValue},
			{words: "secret list", rule: SecretValue},
			{words: "*/* $", without: "-c --clip", rule: SecretValue},
		},
	},
	{
		names: "netsh",
		patterns: []pattern{
			{words: "** key=clear", rule: SecretValue},
		},
	},
	{
		names: "dotnet",
		patterns: []pattern{
			{words: "user-secrets list", rule: SecretValue},
		},
	},
	{
		names: "wg",
		patterns: []pattern{
			{words: "showconf", rule: SecretValue},
		},
	},
	{
		names: "netlify",
		patterns: []pattern{
			{words: "env:list", with: "--json|--plain", rule: SecretValue},
		},
	},
	{
		names: "npm",
		patterns: []pattern{
			{words: "config get *authtoken", rule: SecretValue},
		},
	},
	{
		names: "keepassxc-cli nmcli",
		patterns: []pattern{
			{words: "** show", with: "-s|--show-protected", rule: SecretValue},
		},
	},
	{
		names: "kwallet-query",
		patterns: []pattern{
			{with: "-r|--read-password", rule: SecretValue},
		},
	},
	{
		names: "rclone",
		patterns: []pattern{
			{words: "config show|dump", rule: SecretValue},
		},
	},
}
