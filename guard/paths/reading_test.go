package paths

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/config"
)

func TestWhichFilesAreSecret(t *testing.T) {
	const (
		token   = "API_TOKEN=marmalade-skies\n"
		plain   = "PORT=3000\nAPI_URL=http://localhost:3000\nDB=postgres://postgres:postgres@db/app\nJWT_SECRET=changeme\nUSE_AUTH=no\n"
		account = `{"type":"service_account","private_key":"-----BEGIN PRIVATE KEY-----\nmadeup\n-----END PRIVATE KEY-----\n"}`
	)
	type outcome int
	const (
		ordinary   outcome = iota
		unreadable         // but anyone may change it
		secret
	)
	cases := []struct {
		path, content string
		want          outcome
	}{
		{".env", plain, secret},
		{"tracked/.env", plain, secret},
		{".env.local", plain, secret},
		{"tracked/.env.development", plain, ordinary},
		{"tracked/.env.production", token, secret},
		{"tracked/.env.staging", "STRIPE=9f8a7b6c5d4e3f2a1b0c9d8e7f\n", secret},
		{".env~", token, unreadable},
		{".env.swp", "b0VIM\x00", unreadable},
		{".env.local.swo", "b0VIM\x00", unreadable},
		{".env.local.~1~", token, unreadable},
		{"#.env#", token, unreadable},
		{".env.example~", token, ordinary},
		{"tracked/.env.development~", plain, ordinary},
		{".notes.md.swp", token, ordinary},
		{".envrc", "export " + token, secret},
		{".envrc.swp", "b0VIM\x00", unreadable},
		{"tracked/.envrc", "export " + token, secret},
		{"nix/.envrc", "use flake\ndotenv\nexport SSH_KEY=~/.ssh/work\n", ordinary},
		{"terraform.tfvars", `db_password = "marmalade"`, secret},
		{"dev.tfvars", `region = "eu-west-1"`, ordinary},
		{"terraform.tfstate", `{"outputs":{"db_password":{"value":"marmalade"}}}`, secret},
		{"terraform.tfstate.backup", `{"password":"marmalade"}`, unreadable},
		{"shop-firebase-adminsdk-x1.json", account, secret},
		{"shop-0123456789ab.json", account, secret},
		{"anything.json", account, unreadable},
		{"tracked/gcp.json", account, ordinary},
		{"locales/keys.json", `{"password":"Enter your password"}`, ordinary},
		{"credentials.py", token, ordinary},
		{".mcp.json", `{"mcpServers":{"a":{"env":{"API_KEY":"marmalade"}}}}`, unreadable},
		{"clean/.mcp.json", `{"mcpServers":{"a":{"env":{"API_KEY":"${API_KEY}"}}}}`, ordinary},
		{"settings.xml", "<settings><password>marmalade</password></settings>", unreadable},
		{"node_modules/a/.env~", token, ordinary},
	}
	root := Resolve(t.TempDir())
	for _, c := range cases {
		file := filepath.Join(root, c.path)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rules := New(config.Defaults(), Workspace{Source: root, FS: DirFS(root), Tracked: func(path string) bool { return strings.HasPrefix(path, "tracked/") }})
	elsewhere := New(config.Defaults(), Workspace{})
	for _, c := range cases {
		hidden, absolute := c.want != ordinary, filepath.Join(root, c.path)
		if got := rules.Match(c.path, false).Class() == "secret"; got != (c.want == secret) {
			t.Errorf("%s: protected as a secret: %v", c.path, got)
		}
		answers := []*Rule{rules.Secret(c.path), rules.SecretVersion(c.path, strings.NewReader(c.content)), rules.SecretAbsolute(absolute)}
		if !strings.HasPrefix(c.path, "tracked/") {
			answers = append(answers, elsewhere.SecretAbsolute(absolute))
		}
		for i, rule := range answers {
			if (rule != nil) != hidden {
				t.Errorf("%s: answer %d is %s", c.path, i, rule.Class())
			}
		}
	}
}
