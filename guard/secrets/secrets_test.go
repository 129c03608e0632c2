package secrets

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

var byShape = NewFinder()

const dummy = "Zq9xZq9xZq9xZq9xZq9xZq9xZq9xZq9x"

func TestMaskCommandHides(t *testing.T) {
	for _, form := range []string{
		"API_TOKEN=% npm publish", "export DB_PASSWORD='% and more'", "PGPASSWORD=% psql", "tool --api-key %", "tool -v --token '%'",
		"tool --password=%", "aws configure set aws_secret_access_key %", "psql postgres://me:%@db/app", "psql postgres://me:a@%@db/app",
		`curl -H "Authorization: Bearer %" x`, "curl -H 'X-Api-Key: %' x", "curl -u me:% x", "curl 'x?a=b&access_token=%&a=b'",
		`curl -d '{"password": "%"}' x`, `curl -d "{\"apiKey\":\"%\"}" x`, "mysql -u root -p% app", "sshpass -p % ssh x",
		"docker login -u me -p %", "docker run --env=SECRET=% x", "redis-cli -a % ping", `psql -c "alter role a password '%'"`,
		"echo ghp_%", "echo sk-ant-%", "echo npm_%", "gh secret set NAME --body %", "openssl enc -pass pass:%", `$env:API_KEY = "%"`,
		"npm config set //registry.example/:_authToken %", `bash -c "TOKEN=% make"`, `CMD="TOKEN=% make"`,
		"echo STRIPE=% >> api/.env", `printf 'A=1\nB=%\n' > .env`, "cat > .env <<EOF\nA=%\nEOF", "sed -i s/A=.*/A=%/ .env",
		"echo '-----BEGIN RSA PRIVATE KEY-----\n%\n-----END RSA PRIVATE KEY-----'",
	} {
		if got := byShape.MaskCommand(strings.Replace(form, "%", dummy, 1)); strings.Contains(got, "Zq9x") || !strings.Contains(got, Masked) {
			t.Errorf("%s became %s", form, got)
		}
	}
}

func TestMaskCommandSpares(t *testing.T) {
	for _, line := range []string{
		"rm -rf src/tokens keys", "mkdir -p a/b", "git commit -m 'fix the password reset'", "sort --key=2 f", "git commit --author=me",
		"TOKEN=$GITHUB_TOKEN make", `tool --token "$T"`, "docker login --password-stdin x", "dd if=a of=b conv=notrunc",
		"git clone ssh://git@host:22/a", "PORT=1 node --env-file=.env a.js", "rm task-runner-configuration-file.md", "rm caf\xe9",
		"tool --key-file id.pem --max-tokens 5", "mysql -p app", "ssh -o StrictHostKeyChecking=no x", "mkdir login -p x/y",
	} {
		if got := byShape.MaskCommand(line); got != line {
			t.Errorf("%s became %s", line, got)
		}
	}
}

const keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCdummydummydummydummydummydummy00"

const pemKey = "-----BEGIN PRIVATE KEY-----\n" + keyLine + "\nAA==\n-----END PRIVATE KEY-----\n"

const certificate = "-----BEGIN CERTIFICATE-----\nMIIBpublicpublicpublicpublicpublicpublicpublicpublic\n-----END CERTIFICATE-----\n"

func TestValues(t *testing.T) {
	for _, c := range []struct {
		file, content string
		want          []string
	}{
		{".env", "\ufeffexport API_KEY = 'a b#c=d1'\r\nPORT=3000\r\nNODE_ENV=production\r\nTOKEN=abc123xyz # note\r\n", []string{"API_KEY a b#c=d1", "TOKEN abc123xyz"}},
		{".env", "# OLD_TOKEN=old-value\n# note: it's \"odd\nSECRET=\"q\\\"uote1\"\nA_KEY=\nB_KEY=changeme\nC_KEY=${A}\n", []string{"OLD_TOKEN old-value", `SECRET q"uote1`}},
		{".env", "APP_URL=https://example.com/a\nSTRIPE=r4nd0mV4lu3\nMODEL=gpt-4o-mini-1\nNEXT_PUBLIC_KEY=abcdef123456", []string{"STRIPE r4nd0mV4lu3"}},
		{".env", "TOKEN_STORAGE=localStorage\nDEFAULT_SORT=created_at_descending\nBUILD_FLAG=r4nd0mV4lu3r4nd0mV4lu3", []string{"BUILD_FLAG r4nd0mV4lu3r4nd0mV4lu3"}},
		{".env", "DB=postgres://me:p%40ssw0rd@h/a", []string{"DB p%40ssw0rd", "DB p@ssw0rd"}},
		{".env", "JWT=\"" + pemKey + "\"\nPASS=second1", []string{"JWT " + keyLine, "PASS second1"}},
		{"credentials", "[default]\naws_secret_access_key = abc/def+123\nregion = eu-central-1\n", []string{"aws_secret_access_key abc/def+123"}},
		{"credentials.json", `{"a": [{"client_secret": "s3cr3t!"}], "type": "service_account"}`, []string{"client_secret s3cr3t!"}},
		{"secrets.yml", "db:\n  password: hunter22\n  host: db.internal.example\n", []string{"password hunter22"}},
		{".npmrc", "//registry.example/:_authToken=abc123def\nfund=false", []string{"//registry.example/:_authToken abc123def"}},
		{".netrc", "machine h login me password hunter22", []string{"h password hunter22"}},
		{".pgpass", `h:5432:*:me:hun\:ter`, []string{"h password hun:ter"}},
		{"tls.pem", certificate + pemKey, []string{"private key " + keyLine}},
		{"master.key", "0123456789abcdef0123456789abcdef\n", []string{"token 0123456789abcdef0123456789abcdef"}},
		{".git-credentials", "https://me:hunter22@h\n", []string{"address of h hunter22", "address of h https://me:hunter22@h"}},
	} {
		var got []string
		for _, v := range Values(c.file, []byte(c.content)) {
			got = append(got, v.Key+" "+strings.Join(v.Forms(), " "))
		}
		if !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s %.30q: got %q, want %q", c.file, c.content, got, c.want)
		}
	}
}

func TestValueIsKnownHoweverItsLineIsWritten(t *testing.T) {
	const plain = "plumtreeharbour"
	for _, line := range []string{
		`API_KEY="%`, `API_KEY=%"`, `API_KEY="'%'"`, "API_KEY=“%”", "API_KEY=%\u200b", "API_KEY=%#old", "API_KEY=%,", "API_KEY ?= %", `set "API_KEY=%"`,
		`declare -x API_KEY="%"`, "export A=1 API_KEY=%", "API_KEY=%; export API_KEY", "API_KEY=${API_KEY:-%}", "API_KEYS=another1,%", "BASIC_AUTH=me:%",
		`HEADER="Bearer %"`, "DB=Server=h;User Id=sa;Password=%;", "DB=jdbc:postgresql://h/a?user=me&password=%", `DB="host=h password=%"`,
		"MAPS_URL=https://h.test/v1?key=%", "DB=me:%@tcp(h:3306)/a", `OPTIONS='{"password":"%"}'`, "ANYTHING=%",
	} {
		values := Values(".env", []byte(strings.Replace(line, "%", plain, 1)+"\nPORT=1\n"))
		if got := MaskValues("export API_KEY "+plain, values); got != "export API_KEY "+Masked {
			t.Errorf("%s: got %s", line, got)
		}
	}
}

func TestKeysThatHintAtASecret(t *testing.T) {
	for line, want := range map[string]bool{
		"DB_PW=plumtree": true, "DBPASS=plumtree": true, "DB_PASS_PROD=plumtree": true, "KEY_MAPS=plumtree": true, "PIN=48201937": true,
		"MNEMONIC=plum tree harbour": true, "RPC_URL=https://h.test/v2/a8Kd93jfLq02mZx71Pq9Tt": true,
		"SORT_KEY=created_at": false, "KEY_PREFIX=shopping": false, "KEY_PAIR=deploy.pem": false, "GREETING=Hello to you all": false,
		"ACCEPT=application/json": false, "LANG=en_US.UTF-8": false, "DEBUG=express:router": false, "DISK=local-uploads": false,
		"NEXT_PUBLIC_MAP=https://h.test/a?key=plumtree": false, "LIST_URL=https://h.test/a?sort_key=created_at": false,
	} {
		if got := len(Values(".env", []byte(line))) > 0; got != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
}

func TestHeld(t *testing.T) {
	for _, c := range []struct {
		file, content string
		want          bool
	}{
		{"a.pem", pemKey, true},
		{"a.pem", "Bag Attributes\n" + certificate + pemKey, true},
		{"a.pem", certificate, false},
		{"a.key", "", false},
		{"slides.key", "PK\x03\x04\x00\x00 a presentation", false},
		{"a.key", "\x30\x82\x04\xa4\x02\x01\x00" + dummy, true},
		{"secrets.json", `{"Default": "Server=h;Password=plumtree"}`, true},
		{".env.development", "MAP=https://h.test/a?key=plumtree", false},
		{".npmrc", "fund=false", false},
		{".npmrc", "save-exact=true\nalways-auth=true\nregistry=https://registry.example/\n", false},
		{".npmrc", "//r/:_authToken=${NPM_TOKEN}\n", false},
		{".npmrc", "//r/:_authToken=abc\n", true},
		{".npmrc", "_auth=dXNlcjpwYXNz==\n", true},
	} {
		if got := Held(c.file, []byte(c.content)); got != c.want {
			t.Errorf("%s %.30q: got %v", c.file, c.content, got)
		}
	}
}

func TestValuesNeverPrint(t *testing.T) {
	values := Values(".env", []byte("A_KEY=abcdefgh\nB_KEY=defghijk\nC_KEY="+dummy))
	if got := MaskValues("x abcdefghijk y "+dummy, values); got != "x *** y ***" {
		t.Errorf("got %q", got)
	}
	encoded, _ := json.Marshal(values)
	if shown := fmt.Sprintf("%v %+v %s", values, values, encoded); strings.Contains(shown, dummy) {
		t.Errorf("got %s", shown)
	}
}

func FuzzValues(f *testing.F) {
	f.Add("A_KEY='x\ny'\nb: \"c\" # d\nhttps://a:b@c\n")
	f.Add(pemKey)
	f.Fuzz(func(t *testing.T, text string) {
		byShape.MaskCommand(text)
		for _, file := range [...]string{".env", "a.key", ".netrc", ".pgpass"} {
			Held(file, []byte(text))
			values := Values(file, []byte(text))
			for _, v := range values {
				for _, form := range v.Forms() {
					if got := MaskValues(form, values); got != Masked {
						t.Errorf("%q became %q", form, got)
					}
				}
			}
		}
	})
}

func BenchmarkMaskCommand(b *testing.B) {
	for name, line := range map[string]string{
		"ordinary": "rm -rf packages/vite/dist", "token": "TOKEN=" + dummy + " make", "1MB of names": "key " + strings.Repeat("a=", 1<<19),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				byShape.MaskCommand(line)
			}
		})
	}
}
