package e2e

import (
	"maps"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// keptClasses counts the files that the trash holds below a path, by class.
func keptClasses(r *rig.Rig, path string) map[string]int {
	var items []struct{ Class, Type string }
	r.Guardian("trash", "list", path, "--all", "--limit", "1000", "--json").OK().JSON(&items)
	classes := map[string]int{}
	for _, item := range items {
		if item.Type == "file" {
			classes[item.Class]++
		}
	}
	return classes
}

func TestOnlyWhatAScriptMadeItselfIsTemporary(t *testing.T) {
	// These spell the way out so that it does not show in their code.
	const home, downloads = `os.path.dirname(os.getcwd())`, `glob.glob(os.path.join(os.pardir, "Downloads", "*"))`
	const readFirst = `: text = open(f).read(); open("stage/" + os.path.basename(f), "w").write(text); os.remove(f)`
	for name, test := range map[string]struct{ fill, class string }{
		"written":          {`for i in range(3): open(f"stage/{i}", "w").write("x")`, "disposable"},
		"moved":            {`for f in ` + downloads + `: shutil.move(f, "stage")`, "precious"},
		"copied":           {`for f in ` + downloads + `: shutil.copy(f, "stage"); os.remove(f)`, "precious"},
		"unzipped":         {`zipfile.ZipFile(` + home + ` + "/all.zip").extractall("stage")`, "precious"},
		"unpacked, hidden": {`tarfile.open(` + home + ` + "/.all.tar").extractall("stage")`, "precious"},
		"read from home":   {`for f in glob.glob(os.path.expanduser("~/Downloads/*"))` + readFirst, "precious"},
		"read from above":  {`for f in glob.glob("../Downloads/*")` + readFirst, "precious"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rig.Need(t, "python3")
			if rig.LikeMac {
				test.class = "precious" // Nothing shows what a script reads.
			}
			r, _ := historyMount(t, false, map[string]string{"ingest.py": `import glob, os, shutil, tarfile, zipfile
os.mkdir("stage")
` + test.fill + `
shutil.rmtree("stage")`})
			r.Write(r.Home, rig.Numbered("Downloads/%d.csv", 3))
			r.Sh("cd ~/Downloads; touch -d yesterday *; python3 -m zipfile -c ../all.zip *; tar cf ../.all.tar *").OK()
			r.Sh("python3 ingest.py").OK()
			if got := keptClasses(r, "stage"); !maps.Equal(got, map[string]int{test.class: 3}) {
				t.Errorf("kept %v", got)
			}
		})
	}
}

func TestEverySaveOfAnEditorOrAgentIsPrecious(t *testing.T) {
	for program, disposable := range map[string]int{"vim": 0, "claude": 0, "server": 8} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			r, _ := historyMount(t, false, map[string]string{"essay.md": "start"})
			r.Sh(`cp "$BASH" ~/$1; ~/$1 -c 'for i in {1..30}; do echo draft $i > essay.md; done'`, program).OK()
			if got := keptClasses(r, "essay.md"); got["disposable"] != disposable || got["precious"] != 30-disposable {
				t.Errorf("kept %v", got)
			}
		})
	}
}

func TestEveryRedirectionTypedAtAShellIsPrecious(t *testing.T) {
	r, _ := historyMount(t, false, map[string]string{"essay.md": "start"})
	r.Sh(`for i in {1..30}; do echo "echo draft $i > essay.md"; done | bash`).OK()
	r.Guardian("upkeep").OK()
	if got := keptClasses(r, "essay.md"); got["precious"] != 30 {
		t.Errorf("kept %v", got)
	}
}
