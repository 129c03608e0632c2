package known

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/guardian-fs/guardian/guard/secrets"
)

func commitAll(t *testing.T, root string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not installed")
	}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "start"}} {
		if output, err := exec.Command("git", append([]string{"-C", root}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
}

func TestWordsThatTheProjectHasCommittedAreNoSecrets(t *testing.T) {
	root, write := newProject(t)
	const token = "a1b2c3d4e5f6a7b8c9d0e1f2"
	write("package.json", `{"name": "shopfront"}`)
	write("src/site.js", "customer-portal-web pasted-once "+token)
	write("src/basket/a.js", "docker "+token)
	write("src/b.js", "docker "+token)
	write("src/c.js", "docker")
	write("src/edited.js", "")
	commitAll(t, root)
	write("src/edited.js", "leaked-into-source")
	write("app.log", "leaked-into-the-log")
	write(".env", "A_PASSWORD=shopfront\nSITE=customer-portal-web\nB_PASSWORD=basket\nC_PASSWORD=docker\n"+
		"D_PASSWORD=pasted-once\nTOKEN="+token+"\nONE=leaked-into-source\nTWO=leaked-into-the-log\n")
	t.Setenv("PGPASSWORD", "shopfront")

	const ordinary = "shopfront customer-portal-web basket docker "
	text := ordinary + "pasted-once " + token + " leaked-into-source leaked-into-the-log"
	if got := Around(root).Mask(text); got != ordinary+"*** *** *** ***" || Mask(text) != got {
		t.Errorf("%s; in records %s", got, Mask(text))
	}
	left := projectAround(root).WithoutOrdinary([]secrets.Value{{File: ".env", Text: "shopfront"}, {File: ".env", Text: token}})
	if len(left) != 1 || left[0].Text != token {
		t.Errorf("%v are left", left)
	}
}

func TestACallLeavesTheSearchOfALargeProjectToAnother(t *testing.T) {
	root, write := newProject(t)
	for i := range quick.folders {
		write(fmt.Sprintf("packages/%03d/a.js", i), "")
	}
	write("packages/000/deep/.env", "A_KEY="+value)
	p := projectAround(root)
	visit := func() (wantsSearch bool) {
		p.update(func(r *record) { wantsSearch = p.visit(r, ".") })
		return wantsSearch
	}
	if !visit() || visit() || Mask(value) != value {
		t.Error("want one search to be asked for, and none made")
	}
	Search(root)
	if got := Mask(value); got != "***" || visit() {
		t.Errorf("after the search the value is %s", got)
	}
}

func TestLoginsAreLearnedThoughAMountSearchedFirst(t *testing.T) {
	root, write := newProject(t)
	write("../.netrc", "machine example.com login me password "+value)
	projectAround(root).update(func(r *record) { r.NextSearch, r.changed = afterRest(0), true })
	if got := Around(root).Mask(value); got != "***" {
		t.Error(got)
	}
}
