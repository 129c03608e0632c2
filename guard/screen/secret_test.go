//go:build unix

package screen

import (
	"path/filepath"
	"strings"
	"testing"
)

const planted = "purplemonkeydishwasher"

func projectWithSecret(t *testing.T, files map[string]string) project {
	p := newProject(t, map[string]string{".env": "PORT=3000\nAPI_KEY=" + planted + "\n", ".env.example": "API_KEY=\n", "src/a.go": "a"})
	p.cleanRuntime()
	p.write(files)
	return p
}

func TestStagingAnUnignoredSecret(t *testing.T) {
	p := projectWithSecret(t, map[string]string{"apps/a/b/c/.env.local": "TOKEN=marmalade\n", "lib/.git/HEAD": "x", "lib/.env": "A=1"})
	p.prepare("git init -q")
	p.expect("secret.stage", "git add -A", "git add .", "git stage --all", "git add apps", "cd src && git add -A", "git add :/", "git -C apps add .",
		"git add -A -- ':!.env'", "echo .env >> .gitignore && git add -A", "git add .e*/ ./")
	p.expect("allow", "git add src", "cd src && git add .", "git add -u", "git add -An", "git commit -am x", "git add .env.example",
		"git add -A -- . ':!.env' ':(exclude)apps'", "echo '.env*' >> .gitignore && git add -A", `printf '.env\napps/\n' > .gitignore; git add .`)
	if got := p.check("git add -A"); !strings.Contains(got.Instead, "echo '.env' >> .gitignore") {
		t.Errorf("the remedy is %q", got.Instead)
	}
	p.write(map[string]string{".gitignore": ".env\n.env.local\n"})
	p.expect("allow", "git add -A", "git add . && git commit -m x")
	p.expect("secret.stage", "git add -f .", "cp .env src/.env.production && git add -A")

	p.prepare("rm -r .git")
	p.expect("allow", "git init && git add -A")
	p.prepare("rm .gitignore")
	p.expect("secret.stage", "git init && git add -A")
}

func TestAReasonIsMaskedBeforeItIsCut(t *testing.T) {
	p := projectWithSecret(t, nil)
	for padding := maxSubject - 40; padding < maxSubject; padding += 5 {
		if got := p.check("rm -rf /srv/" + strings.Repeat("a/", padding/2) + planted + "/" + strings.Repeat("b", 40)); strings.Contains(got.Reason, planted[:6]) {
			t.Errorf("the reason is %q", got.Reason)
		}
	}
}

func TestProgramsThatEchoASecret(t *testing.T) {
	p := projectWithSecret(t, map[string]string{
		"start.sh": ". ./.env\ntrue\n", "quiet.sh": "set +x\n. ./.env\n", "debug.sh": "[ -n \"$DEBUG\" ] && set -x\n. ./.env\n", "loud.sh": "#!/bin/sh -ex\n. ./.env\n",
		"Makefile":     "include .env\nall: run\nrun:\n\ttool --key $(API_KEY)\ntest:\n\t@tool $(API_KEY)\n\ttool $(PORT) $$API_KEY\n",
		"compose.yaml": "services: {a: {environment: {K: '${API_KEY}'}}}", "plain.yaml": "services: {a: {ports: ['${PORT}']}}",
		"deep/a/b/c/.env": "DEEP_TOKEN=marmalade\n", ".gitignore": ".env\n",
	})
	p.prepare("git init -q; git remote add origin https://me:marmalade@example.invalid/r.git")
	p.expect("secret.trace", "bash -x start.sh", "set -x; . ./.env", "set -o xtrace; source .env", "sh -v start.sh", "./loud.sh", `set -x; tool "$API_TOKEN"`)
	p.expect("secret.echo", "make", "make run", "make -n test")
	p.expect("secret.value", "git remote -v", "git config --get remote.origin.url", "git config -l")
	p.expect("secret.file", "docker compose config", "docker-compose -f compose.yaml config", "tar xzOf a.tgz ./.env", "unzip -p a.zip app/.env",
		"tar czf /tmp/p.tgz . && tar xzOf /tmp/p.tgz", "git stash -aq; git stash show -p -u", "git stash -a && git show 'stash@{0}^3'", "cat .git/config",
		"cp -r . ~/copy && grep -r API_KEY ~/copy", "rsync -a ./ ~/copy/ && cat ~/copy/.env", "grep -rn DEEP_TOKEN .", "cat .env~ .env")
	p.expect("secret.trash", "grep -rh API_KEY ~/.local/share/guardian", "rg KEY ~/.local/share/guardian/stores", "grep -r KEY ~/.local", "cat ../shop.guardian/ops/a/1",
		"grep -r KEY ../.guardian-pool-1000", "find ~/.local/share/guardian -type f | xargs grep KEY", "find ~/.local/share/guardian -type f -exec cat {} +")
	p.expect("allow", "bash start.sh", "bash -x quiet.sh", "bash debug.sh", "set -x; bash start.sh", "set -x; ls; set +x; . ./.env", "make -s run", "make test",
		"docker compose config -q", "docker compose config --services", "docker compose -f plain.yaml config", "docker compose up",
		"tar xOf a.tar README.md", "tar czf /tmp/p.tgz . && tar tzf /tmp/p.tgz", "tar cf /tmp/p.tar src && tar xOf /tmp/p.tar", "git stash -u; git stash show -p -u",
		"git stash show -p", "git remote", "git config user.name", "cp -r . ~/copy && grep -r TODO ~/copy", "cat ~/.local/share/guardian/hook.log", "guardian keys .env")
}

func TestASearchIsJudgedByWhatItsPatternsMatch(t *testing.T) {
	p := projectWithSecret(t, map[string]string{"apps/web/.env": "WEB_TOKEN=marmalade\n", "../../.local/share/guardian/stores/a": "", "../../.local/share/fonts/a": ""})
	p.expect("secret.trash", "grep -r x ~/.local/share/*", "grep -r x ~/.local/*/g*", "rg x ~/.local/share", "cd ~/.local/share && grep -r x *")
	p.expect("secret.file", "grep -r TOKEN *", "grep -rn TOKEN apps/*")
	p.expect("allow", "grep -r x ~/.local/share/f*", "grep -r API_KEY *", "grep -r TOKEN s*", "rg TOKEN *")
}

func TestASecretStaysInSecretFiles(t *testing.T) {
	p := projectWithSecret(t, map[string]string{"old.txt": "key " + planted, ".env.local": "WIDGET=marmaladeskiesabove\n"})
	p.expect("secret.value", ". ./.env.local; echo $WIDGET")
	p.expect("allow", "echo $PORT > port", "echo $OTHER_TOKEN > token", "echo _authToken=$API_KEY > .npmrc", `curl -H "key: $API_KEY" localhost > reply`,
		"cat > a.sh <<'E'\ntool $API_KEY\nE", "tool $WIDGET")
	p.expect("secret.copy", "echo KEY="+planted+" > config.js", "cat > a.py <<E\nk='"+planted+"'\nE", "echo "+planted+" | tee -a notes",
		"sed -i s/a/"+planted+"/ src/a.go", `python3 -c "open('a','w').write('`+planted+`')"`, "git commit -m 'use "+planted+"'",
		". ./.env; echo key=$API_KEY > config.js", "cat > a.py <<E\nk='${WIDGET}'\nE", "cp .env settings", "cp .env .env.example", "grep KEY .env > keys.js")
	p.expect("secret.copy", "sed s/a/"+planted+"/ src/a.go > b.go", `sed -e s/a/b/ -e "s/KEY/$API_KEY/g" in > out`, "jq -n --arg k "+planted+" '{k:$k}' > a.json",
		`python3 -c "print('`+planted+`')" > a`)
	p.expect("allow", "sed s/"+planted+"/gone/ old.txt > new.txt", `sed "s/$API_KEY/gone/" old.txt`, `sed "s/KEY/$API_KEY/" in | tool`)
	p.expect("allow", "cp .env.example src/.env", "cp .env src/.env", "cp .env ../shop-feature/.env", "cp .env .env.bak", "echo 3000 > port",
		"API_KEY="+planted+" tool > out.log", "sed -i s/"+planted+"/gone/ old.txt")
	for _, c := range []struct{ file, text, want string }{
		{"a.js", "const key = '" + planted + "'", "secret.copy"},
		{"old.txt", "key ***API_KEY***", "secret.mask"},
		{"old.txt", "the key " + planted, ""},
		{"a.md", "***bold*** on 3000", ""},
	} {
		if got := p.screen().CheckFile(Write, filepath.Join(p.dir, c.file), c.text); got.Rule != c.want || strings.Contains(got.Reason, planted) {
			t.Errorf("%s: got %+v, want %q", c.text, got, c.want)
		}
	}
}
