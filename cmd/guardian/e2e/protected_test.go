//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

const protectedValue = "dummy-value-4f9a1c7e2b"

func protectedMount(t *testing.T) (*rig.Rig, *rig.Mount) {
	t.Parallel()
	r := rig.New(t)
	rig.Need(t, "python3")
	source := r.Dir("work")
	r.Write(source, map[string]string{
		".guardian.toml": "protect = ['conf/prod.yml', 'conf/missing.yml', 'vault/']\n", "conf/prod.yml": "replicas: 3\n", "vault/a": "a",
		"api/.env": "API_TOKEN=" + protectedValue + "\n", ".env.example": "API_TOKEN=\n", "plain": "plain", "spare/prod.yml": "",
		"app.py": "print(len(open('api/.env').read()))",
	})
	for target, link := range map[string]string{"api/.env": "linked-secret", "conf/prod.yml": "linked-conf"} {
		if err := os.Link(filepath.Join(source, target), filepath.Join(source, link)); err != nil {
			t.Fatal(err)
		}
	}
	mount := r.Mount(source, r.Path("guarded"))
	return r.In(mount.Point), mount
}

// protectedRoutes runs Python expressions from a file, and prints each that does not fail with EACCES.
const protectedRoutes = `import ctypes, errno, os, sys
def exchange(a, b):
    if ctypes.CDLL(None, use_errno=True).renameat2(-100, a.encode(), -100, b.encode(), 2):
        raise OSError(ctypes.get_errno(), "exchange")
for route in sys.stdin.read().splitlines():
    try:
        eval(route)
        print("passed:", route)
    except OSError as e:
        if e.errno != errno.EACCES:
            print(e, route)
`

func TestProtectedPathsRefuseEveryRoute(t *testing.T) {
	r, mount := protectedMount(t)
	r.Sh("ln -s api/.env symlink").OK()
	before := rig.Snapshot(t, mount.Source)
	forms := []string{
		"os.open(P, os.O_WRONLY)", "os.open(P, os.O_RDWR)", "os.open(P, os.O_WRONLY|os.O_APPEND)", "os.open(P, os.O_RDONLY|os.O_TRUNC)",
		"os.open(P, os.O_WRONLY|os.O_CREAT|os.O_TRUNC)", "os.truncate(P, 0)", "os.truncate(P, 9999)", "os.unlink(P)", "os.rename(P, 'new')",
		"os.rename('plain', P)", "os.link(P, 'new')", "os.chmod(P, 0o600)", "os.chown(P, os.getuid(), os.getgid())", "os.utime(P, (1, 1))",
		"os.fchmod(os.open(P, os.O_RDONLY), 0o600)",
	}
	if runtime.GOOS == "linux" {
		forms = append(forms, "os.setxattr(P, 'user.a', b'1')", "os.removexattr(P, 'user.a')", "exchange(P, 'plain')", "exchange('plain', P)",
			"os.open('/proc/self/fd/%d' % os.open(P, os.O_RDONLY), os.O_WRONLY)")
	}
	routes := []string{
		"open('symlink', 'w')", "os.rename('conf', 'new')", "os.rename('vault', 'new')", "os.chmod('vault', 0o700)", "os.rename('api', '.git')",
	}
	for _, path := range []string{"api/.env", "conf/prod.yml", "vault/a", ".guardian.toml", "linked-secret", "linked-conf"} {
		for _, form := range forms {
			routes = append(routes, strings.ReplaceAll(form, "(P", "('"+path+"'"))
			routes[len(routes)-1] = strings.ReplaceAll(routes[len(routes)-1], ", P)", ", '"+path+"')")
		}
	}
	routes = append(routes, "os.symlink('plain', '.env')", "os.link('plain', '.env')", "os.mkfifo('.env')")
	for _, path := range []string{"conf/missing.yml", "vault/new"} {
		for _, form := range []string{"open(@, 'x')", "os.symlink('plain', @)", "os.link('plain', @)", "os.rename('plain', @)", "os.mkfifo(@)"} {
			routes = append(routes, strings.ReplaceAll(form, "@", "'"+path+"'"))
		}
	}
	r.Write(r.Home, map[string]string{"routes.py": protectedRoutes})
	if output := r.Stdin(strings.Join(routes, "\n")).Run("python3", r.Path("routes.py")).OK().Stdout; output != "" {
		t.Error(output)
	}
	before.Equal(t, rig.Snapshot(t, mount.Source))
	r.Sh("cat conf/prod.yml linked-conf && ! test -w conf/prod.yml && echo fine > conf/other.yml").OK()
}

func TestSecretsAreNotPrinted(t *testing.T) {
	r, _ := protectedMount(t)
	r.Run("python3", "app.py").OK().Says("33") // Its read must leave nothing in the kernel's cache.
	for _, script := range []string{
		"cat api/.env", "cat < api/.env", "cat linked-secret", "grep -r TOKEN api", "sed -n p api/.env", "head -c 100 < api/.env",
		"cp api/.env ~/stolen", "dd if=api/.env", "tar cf - api/.env", `python3 -c "print(open('api/.env').read())"`,
		"exec 3< api/.env; exec cat <&3", "ln -s api/.env s; cat s",
		"cp s ~/stolen", "dd if=s", "ln -s $PWD/s ~/far; cp ~/far ~/stolen", "cd ~; cp -rL guarded/conf/../s stolen",
		"git diff --no-index /dev/null api/.env", "git grep --no-index -h API_TOKEN=d", "git init -q; git grep --untracked API_TOKEN=d",
	} {
		r.Sh(script).Fails("Permission denied").Omits(protectedValue)
	}
	if !rig.LikeMac { // Only the descriptor shows what this copies.
		r.Sh("dd < api/.env").Fails("Permission denied").Omits(protectedValue)
	}
	r.Named("claude").Sh(`read -r line < api/.env && echo "$line"`).Fails("Permission denied")
	r.Sh("cat api/.env").Fails(".env.example", "guardian allow")
	r.Sh("echo API_TOKEN=" + protectedValue + " >> api/.env").Fails("Permission denied")
	for _, args := range [][]string{{"why"}, {"why", "api/.env"}, {"why", "--json"}, {"log"}, {"log", "--json"}} {
		r.Guardian(args...).OK().Says("api/.env").Omits(protectedValue)
	}
}

func TestSecretsServeOrdinaryWork(t *testing.T) {
	r, mount := protectedMount(t)
	rig.Need(t, "rsync")
	for _, script := range []string{
		`set -a; source api/.env; test -n "$API_TOKEN"`, `export $(xargs < api/.env); test -n "$API_TOKEN"`,
		`sh -c 'env $(xargs < api/.env) printenv API_TOKEN'`, "xargs -I{} test -n {} < api/.env",
		"cat .env.example", "cp .env.example .env", "cp -a api copied", "rsync -a api/ synced/",
		"mkdir unpacked; tar cf - api | tar xf - -C unpacked", "cp -r . ~/whole", "mv api backend; mv backend api",
		"mkdir -p node_modules/m; echo A=1 > node_modules/m/.env; cat node_modules/m/.env; rm -r node_modules", "python3 -m venv --without-pip spare/.env",
		"echo fund=false > .npmrc; echo a=b > .npmrc; cat .npmrc", "touch api/.env.swp credentials.py; rm api/.env.swp credentials.py",
	} {
		r.Sh("set -eo pipefail; " + script).OK()
	}
	if got := r.Read(mount.Source, "synced/.env"); !strings.Contains(got, protectedValue) {
		t.Errorf("the copy holds %q", got)
	}
	r.Sh("cp plain .env").Fails("Permission denied")
	r.Sh("cat copied/.env").Fails("Permission denied")
}

func TestSecretsPassThroughXargsOnlyIntoAShell(t *testing.T) {
	rig.NeedLinux(t, "a view of where a program's output goes")
	r, _ := protectedMount(t)
	for _, shell := range []string{"sh", "bash", "zsh"} {
		if _, err := exec.LookPath(shell); err != nil {
			continue
		}
		r.AsAgent().Run(shell, "-c", `export $(xargs < api/.env) >/dev/null; test -n "$API_TOKEN"`).OK()
		for _, script := range []string{"xargs < api/.env", "xargs -n 1 -a api/.env echo", "xargs < api/.env | head", "(xargs < api/.env; true) | head"} {
			r.AsAgent().Run(shell, "-c", script).Says("cannot read api/.env").Omits(protectedValue)
		}
	}
}

func TestSecretBehindALinkIsNotShownFromTheTrash(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	source := r.Dir("work")
	r.In(source).Sh(`echo "TOKEN=$1" > local; ln -s local .env`, protectedValue).OK()
	r = r.In(r.Mount(source, r.Path("guarded")).Point)
	r.AsPerson().Guardian("allow", ".env").OK()
	r.Sh("echo TOKEN=new > .env").OK()
	r.Guardian("allow", ".env", "--revoke").OK()
	r.Guardian("diff").OK().Says("local").Omits(protectedValue)
	r.Guardian("trash", "show", "local").Omits(protectedValue)
	r.Guardian("trash", "restore", "local", "--to", "copy").Fails("terminal")
}

func TestFileMovedIntoACacheStaysPreciousAfterTheUnmount(t *testing.T) {
	r, mount := protectedMount(t)
	r.Sh("mkdir node_modules; mv plain node_modules").OK()
	mount.Unmount()
	r = r.In(mount.Source)
	r.Guardian("why", "node_modules/plain").OK().Says("is precious")
	r.Guardian("rm", "node_modules").OK()
	r.AsPerson().Guardian("trash", "purge", "--disposable", "--yes")
	r.Guardian("trash", "restore", "node_modules").OK()
	r.Read(mount.Source, "node_modules/plain")
}

func TestSecretThatWasCreatedCanBeUndone(t *testing.T) {
	r, mount := protectedMount(t)
	before, agent := rig.Snapshot(t, mount.Source), r.AsAgent()
	for _, script := range []string{"cp .env.example .env", "cp -a api copied", "echo '-----BEGIN PRIVATE KEY-----' > dev.key"} {
		agent.Sh(script).OK()
		agent.Guardian("undo", latestID(r)).OK()
		before.Equal(t, rig.Snapshot(t, mount.Source))
	}

	r.AsPerson().Sh("cp .env.example .env").OK()
	agent.Guardian("undo", latestID(r)).Fails("guardian allow")
	r.AsPerson().Guardian("undo").OK()

	agent.Sh("cp .env.example .env").OK()
	r.Write(mount.Source, map[string]string{".env": "API_TOKEN=filled-in\n"})
	agent.Guardian("undo", latestID(r), "--force").Fails("guardian allow")
}

func TestRefusalGivesAPersonTheCommandToType(t *testing.T) {
	rig.NeedLinux(t, "a view of a shell's folder while that is being changed")
	r, _ := protectedMount(t)
	r.AsPerson().Sh("cd conf; cat ../api/.env").Fails("guardian allow ../api/.env").Omits("ask the user")
	r.AsPerson().AsAgent().Sh("cat api/.env").Fails("ask the user", "set -a")
	r.AsPerson().Stdin("echo A=1 > .env\necho a > other\nexit\n").Run("bash", "--norc", "-i").Says("guardian allow .env")
	if _, commands := operationsLog(r); !strings.Contains(strings.Join(commands, "\n"), "> .env") {
		t.Errorf("the log has %q", commands)
	}
}

func TestProtectedPathIsAllowedByAPerson(t *testing.T) {
	r, _ := protectedMount(t)
	r.AsPerson().AsAgent().Guardian("allow", "api/.env").Fails("claude")
	r.Env("GUARDIAN_CONFIRM_BY=anyone").Guardian("allow", "api/.env").Fails("terminal")
	r.AsPerson().Guardian("allow", "plain").Fails("not protected")
	r.AsPerson().Guardian("allow", "api/.env", "--for", "soon").Fails("soon")
	r.AsPerson().Guardian("allow", "api/.env").OK().Says("10m")
	r.Sh("echo A=1 >> api/.env && sed -i s/A=1/A=2/ api/.env && grep A=2 api/.env").OK()
	r.Sh("rm conf/prod.yml").Fails("Permission denied")
	r.Guardian("why", "api/.env").OK().Says("secret", "lifted")
	r.AsPerson().Guardian("allow", "api/.env", "--for", "100ms").OK()
	r.Eventually("it is secret again", func() bool { return r.Sh("cat api/.env").Status != 0 })
}

func TestProtectedAgainOnlyWhenNoAllowanceIsLeft(t *testing.T) {
	r, _ := protectedMount(t)
	r.Sh("mv api/.env api/old").Fails("guardian allow")
	r.AsPerson().Guardian("allow", "api").OK()
	r.Guardian("allow", "api/.env", "--revoke").Fails("still unprotected")
	r.Sh("rm -r api").OK()
	r.Guardian("allow", "api", "--revoke").OK().Says("protected again")
	r.Sh("mkdir api && echo A=1 > api/.env").Fails("Permission denied")
}

func TestProtectedAndOtherClassesAreExplained(t *testing.T) {
	r, mount := protectedMount(t)
	explain := func(r *rig.Rig) {
		r.Guardian("why", "conf/prod.yml").OK().Says("is protected", ".guardian.toml:1")
		r.Guardian("why", "linked-secret").OK().Says("is secret", "same file as api/.env")
		r.Guardian("why", "plain").OK().Says("is precious")
		r.Guardian("why", "node_modules/a/b.js").OK().Says("is disposable")
		r.Guardian("why", "/etc/hosts").OK().Says("is protected")
	}
	explain(r)
	mount.Unmount()
	explain(r.In(mount.Source))
}
