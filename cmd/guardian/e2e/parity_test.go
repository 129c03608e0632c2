//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/rig"
)

// The parity test sends each case through every front end. They must agree on the
// class, on whether a person is needed, and on what `why`, `confirm --always` and
// a restore then do. Where they are meant to differ, the table has a column for it.

// outcome is what a front end does with a delete.
type outcome string

const (
	kept    outcome = "deleted, and kept"
	held    outcome = "held for a person"
	refused outcome = "refused"
	// Without checkpoints the screen does not copy in bulk what counts. It sends the agent to `guardian rm`, which moves it.
	redirected outcome = "refused in favour of guardian rm"
	// Neither it nor a checkpoint copies what is disposable.
	dropped outcome = "deleted, and not kept"
)

const parityLimit = 5

var parityCases = map[string]struct {
	files    map[string]string // beside the numbered ones
	numbered string            // the first of them is the sample that is looked for
	count    int
	operands string // of rm
	tree     string // for safe_delete, which takes one path
	class    string
	want     outcome
	// These are through the hook and safe_execute, with and without checkpoints, if that differs.
	checkpointed, screened outcome
}{
	"one file":             {numbered: "notes/%d.md", count: 1, operands: "notes/0.md", tree: "notes", class: "precious", want: kept},
	"files at the limit":   {numbered: "notes/%d.md", count: parityLimit, operands: "notes/{0..4}.md", tree: "notes", class: "precious", want: kept},
	"files past the limit": {numbered: "notes/%d.md", count: parityLimit + 1, operands: "notes/{0..5}.md", tree: "notes", class: "precious", want: held, screened: redirected},
	"a pattern":            {numbered: "notes/%d.md", count: 2, operands: "notes/*", tree: "notes", class: "precious", want: kept, screened: redirected},
	"a large tree":         {numbered: "notes/%d.md", count: 9, operands: "-rf notes", tree: "notes", class: "precious", want: held, screened: redirected},
	"a cache by name only": {numbered: ".cache/%d.md", count: 9, operands: "-rf .cache", tree: ".cache", class: "precious", want: held, screened: redirected},
	"vendor by name only":  {numbered: "vendor/%d.go", count: 9, operands: "-rf vendor", tree: "vendor", class: "precious", want: held, screened: redirected},
	"a package manager's vendor": {
		files: map[string]string{"vendor/modules.txt": ""}, numbered: "vendor/%d.go", count: 9, operands: "-rf vendor", tree: "vendor", class: "precious", want: kept,
	},
	"build output": {
		files: map[string]string{"package.json": "{}", ".gitignore": "dist\n"}, numbered: "dist/%d.js", count: 9, operands: "-rf dist", tree: "dist", class: "precious", want: kept,
	},
	"dependencies": {numbered: "node_modules/m/%d.js", count: 9, operands: "-rf node_modules", tree: "node_modules", class: "disposable", want: kept, checkpointed: dropped, screened: dropped},
	"a protected file": {
		files: map[string]string{".guardian.toml": `protect = ["data/"]`}, numbered: "data/%d.csv", count: 1, operands: "data/*.csv", tree: "data", class: "protected", want: refused,
	},
}

// frontEnd deletes as an agent would, and returns guardian's objection, or "".
type frontEnd struct {
	mounted, checkpointed, screened bool
	remove                          func(r *rig.Rig, dir, operands, tree string) (objection string)
}

func objectionOf(result *rig.Result) string {
	if result.Status == 0 {
		return ""
	}
	return result.Output()
}

func mcpObjection(r *rig.Rig, tool string, arguments mcpObject) string {
	if result := mcpStart(r.AsAgent(), mcpSetup{version: mcpModern}).call(tool, arguments); result.IsError {
		return result.text()
	}
	return ""
}

var frontEnds = map[string]frontEnd{
	"mount": {mounted: true, remove: func(r *rig.Rig, _, operands, _ string) string {
		return objectionOf(r.AsAgent().Sh("rm " + operands))
	}},
	"guardian rm": {remove: func(r *rig.Rig, _, operands, _ string) string {
		return objectionOf(r.AsAgent().Sh("guardian rm " + operands))
	}},
	"safe_delete": {remove: func(r *rig.Rig, _, _, tree string) string {
		return mcpObjection(r, "safe_delete", mcpObject{"path": tree})
	}},
	"safe_execute":                     {checkpointed: true, remove: removeBySafeExecute},
	"safe_execute without checkpoints": {screened: true, remove: removeBySafeExecute},
	"hook":                             {checkpointed: true, remove: removeUnderHook},
	"hook without checkpoints":         {screened: true, remove: removeUnderHook},
}

func removeBySafeExecute(r *rig.Rig, _, operands, _ string) string {
	return mcpObjection(r, "safe_execute", mcpObject{"command": "rm " + operands})
}

func removeUnderHook(r *rig.Rig, dir, operands, _ string) string {
	p, input := hookProject{r, dir}, hookCommand("rm "+operands)
	if answer := hookObjection(p.before("Bash", input)); answer != "" {
		return answer
	}
	r.Sh("rm " + operands).OK()
	return hookObjection(p.send(hookPayload("PostToolUse", dir, "Bash", input)))
}

// parityScene is a repository with some files, as one front end meets it.
type parityScene struct {
	*rig.Rig
	frontEnd
	dir string
}

func newParityScene(t *testing.T, via frontEnd, settings string, files ...map[string]string) parityScene {
	t.Parallel()
	rig.Need(t, "git")
	r := rig.New(t)
	dir := r.Dir("project")
	r.Configure(fmt.Sprintf("max_files = %d\ncheckpoints = %t\n%s", parityLimit, !via.screened, settings))
	r.In(dir).Sh("git init -q").OK()
	for _, each := range files {
		r.Write(dir, each)
	}
	if via.mounted {
		dir = r.Mount(dir, r.Path("guarded"), "--hold-timeout", "100ms").Point
	}
	return parityScene{r.In(dir), via, dir}
}

func (s parityScene) exists(file string) bool {
	_, err := os.Lstat(filepath.Join(s.dir, file))
	return err == nil
}

// wantStop requires that the files are whole, and that `why` tells of the stop.
func (s parityScene) wantStop(kind, objection string, files map[string]string) {
	s.T.Helper()
	if objection == "" {
		s.T.Fatalf("it was not %s", kind)
	}
	for name, content := range files {
		if got := s.Read(s.dir, name); got != content {
			s.T.Fatalf("%s holds %q", name, got)
		}
	}
	s.Guardian("why", "--json").OK().Says(`"kind": "` + kind + `"`)
	if listed := historyHeld(s.Rig); (len(listed) == 1) != (kind == "held") {
		s.T.Fatalf("it was %s, and status lists %v", kind, listed)
	}
}

// wantKept requires that the sample was deleted, is in the trash in its class, and comes back.
func (s parityScene) wantKept(objection, sample, content, class string) {
	s.T.Helper()
	if objection != "" || s.exists(sample) {
		s.T.Fatalf("%s was not deleted: %s", sample, objection)
	}
	var items []struct{ Class string }
	s.Guardian("trash", "list", "--all", "--json", sample).OK().JSON(&items)
	if len(items) == 0 || items[0].Class != class {
		s.T.Fatalf("want %s kept as %s, got %v", sample, class, items)
	}
	s.Guardian("trash", "restore", sample).OK()
	if got := s.Read(s.dir, sample); got != content {
		s.T.Fatalf("%s came back as %q", sample, got)
	}
}

func TestParityOfDeletes(t *testing.T) {
	for name, test := range parityCases {
		for frontName, via := range frontEnds {
			t.Run(name+"/"+frontName, func(t *testing.T) {
				numbered := rig.Numbered(test.numbered, test.count)
				sample := slices.Min(slices.Collect(maps.Keys(numbered)))
				s := newParityScene(t, via, "", test.files, numbered)
				remove := func() string { return via.remove(s.Rig, s.dir, test.operands, test.tree) }
				var why struct {
					Class   string
					Counted bool
				}
				s.Guardian("why", "--json", sample).OK().JSON(&why)
				if countsPastLimit := why.Counted && test.count > parityLimit; why.Class != test.class || countsPastLimit != (test.want == held) {
					t.Fatalf("why says %+v", why)
				}

				want := test.want
				if via.screened {
					want = cmp.Or(test.screened, want)
				} else if via.checkpointed {
					want = cmp.Or(test.checkpointed, want)
				}
				switch objection := remove(); want {
				case kept:
					s.wantKept(objection, sample, numbered[sample], test.class)
				case dropped:
					if objection != "" || s.exists(sample) {
						t.Fatalf("it was not deleted: %s", objection)
					}
				case refused, redirected:
					s.wantStop("refused", objection, numbered)
					if want == redirected && !strings.Contains(objection, "guardian rm") {
						t.Fatalf("it names no other way: %s", objection)
					}
				case held:
					s.wantStop("held", objection, numbered)
					s.AsPerson().Guardian("confirm", "--always", historyHeld(s.Rig)[0].ID).OK()
					for range 2 {
						s.wantKept(remove(), sample, numbered[sample], test.class)
						s.Write(s.dir, numbered)
					}
				}
			})
		}
	}
}

// All hold this delete: three since it passes max_bytes, and the screen's since they cannot resolve its target.
func TestParityOfAnswers(t *testing.T) {
	files := map[string]string{"film": strings.Repeat("x", 2000), "list": "film"}
	for name, via := range frontEnds {
		t.Run(name, func(t *testing.T) {
			s := newParityScene(t, via, "max_bytes = 1000\n", files)
			remove := func() string { return via.remove(s.Rig, s.dir, `"$(sort list | uniq)"`, "film") }
			wantHeld := func() (id string) {
				s.wantStop("held", remove(), files)
				return historyHeld(s.Rig)[0].ID
			}
			wantPassed := func() {
				if objection := remove(); objection != "" || s.exists("film") {
					t.Fatalf("the confirmed delete was stopped: %s", objection)
				}
				s.Write(s.dir, files)
			}
			s.AsPerson().Guardian("confirm", wantHeld()).OK()
			wantPassed()
			id := wantHeld()
			s.AsPerson().Guardian("confirm", "--always", id).OK()
			wantPassed()
			wantPassed()
			s.Guardian("deny", id).OK()
			wantHeld()
		})
	}
}
