package known

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/guardian-fs/guardian/guard/config"
)

const value = "purplemonkeydishwasher"

func newProject(t testing.TB) (root string, write func(name, content string)) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	runtime, _ := config.RuntimePath()
	t.Cleanup(func() { _ = os.RemoveAll(runtime) })
	root = filepath.Join(home, "shop")
	write = func(name, content string) {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(".guardian.toml", "")
	return root, write
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune("A_KEY=" + value + "\r\n")) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, content := range []string{
		"A_KEY=%", "\ufeffA_KEY=%\r\nB=1\r\n", "export A_KEY = '%'\n", "export\tA_KEY=%\n", "A_KEY=\"%\" # note\n", "A_KEY=%\t# note\n", "B=1\rA_KEY=%\r", "A_KEY: %\n",
		"A_KEY=\"first line of it\n%\nlast\"\n", "A_KEY=\"one\\n%\"\n", "# caf\xe9\nA_KEY=%  \n", "WIDGET=%\n", "DB=mysql://me:%@db/app\n" +
			"BLOG_URL=postgres://blogger:blogger@db/app\nAUTH_METHOD=client_credentials\n", "set A_KEY=%\n",
		"A_KEY=%;\n", "NOTE=\"unclosed\nA_KEY=%\nB=\"x\"\n", string(wide),
	} {
		root, write := newProject(t)
		write(".env", strings.Replace(content, "%", value, 1))
		if got := Around(root).Mask("a " + value + " z"); got != "a *** z" {
			t.Errorf("%q: %s", content, got)
		}
	}
}

func TestCommonValuesAreNotMasked(t *testing.T) {
	root, write := newProject(t)
	const ordinary = "PORT=3000\nUSE_AUTH=true\nHOST=localhost\nDB_NAME=shopfront\nDB_PASSWORD=shopfront\nCACHE=redis.internal.example:6379\n" +
		"MAIL_QUEUE=notifications_high_priority\nSETTINGS=shop.settings.production\nTOKEN_URL=https://id.example/token\nSSH_KEY=~/.ssh/work\nJWT_SECRET=not-so-secret\nDB=postgres://postgres:postgres@db/app\n"
	write(".env", ordinary)
	write(".env.example", "JWT_SECRET=not-so-secret\n")
	if got := Around(root).Mask(ordinary); got != ordinary {
		t.Error(got)
	}
}

func TestChangesAreNoticedAndNothingIsForgotten(t *testing.T) {
	root, write := newProject(t)
	for i := range 2 * watchedFolders {
		write(fmt.Sprintf("packages/%03d/src/a.js", i), "")
	}
	write("packages/127/src/.env", "A_KEY=deep-value")
	write(".env", "A_KEY=first-value")
	Around(root)
	write(".env", "A_KEY=other-value")
	write(".env.local", "A_KEY=local-value")
	write("packages/126/.env", "A_KEY=nearby-value")
	Around(filepath.Join(root, "packages", "126"))
	if got := Mask("deep-value first-value other-value local-value nearby-value no-value"); got != "*** *** *** *** *** no-value" {
		t.Error(got)
	}
	runtime, _ := config.RuntimePath()
	files, _ := filepath.Glob(filepath.Join(runtime, projects.Name, "*"))
	if len(files) != 1 {
		t.Fatal(files)
	}
	if content, _ := os.ReadFile(files[0]); strings.Contains(string(content), "-value") {
		t.Errorf("the record holds a value: %q", content)
	}
}

func TestAVariablesValueIsMaskedButNotRemembered(t *testing.T) {
	root, _ := newProject(t)
	t.Setenv("SHOP_TOKEN", value)
	Around(root)
	if got := MaskCommand("deploy " + value); got != "deploy ***" {
		t.Error(got)
	}
	t.Setenv("SHOP_TOKEN", "")
	if got := Around(root).Mask(value); got != value {
		t.Errorf("without the variable: %s", got)
	}
}

func TestWriterMasksAValueThatComesInParts(t *testing.T) {
	root, write := newProject(t)
	write(".env", "A_KEY="+value)
	var out strings.Builder
	w := NewWriter(&out, Around(root).Finder)
	for _, part := range []string{"one\ntwo " + value[:5], value[5:] + "\nthree ", value} {
		fmt.Fprint(w, part)
	}
	if err := w.Flush(); err != nil || out.String() != "one\ntwo ***\nthree ***" {
		t.Errorf("%q, %v", out.String(), err)
	}
}
