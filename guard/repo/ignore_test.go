package repo

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// randomLine returns a line of an ignore file, well formed or not.
func randomLine(random *rand.Rand) string {
	pieces := []string{
		"a", "a", "b", "A", "B", "é", "x.o", ".", "-", "1", " ", "{a}", "#", "!", "]", "[", `\`, `\a`, `\A`, `\ `, `\*`, `\\`, "\r",
		"/", "/", "/", "/", "*", "*", "*", "*", "**", "**/", "/**", "***", "?", "??",
		"[ab]", "[A]", "[!a]", "[^b]", "[!é]", "[é]", "[a-c]", "[A-C]", "[!A-C]", "[c-a]", "[]a]", "[!]]", "[a-]", "[+-0]", "[a/]", `[\]a]`, "[a-c-1]",
		"[[:punct:]]", "[[:upper:]]", "[![:lower:]]", "[[:space:][:digit:]]", "[[:nope:]]", "[[:a]",
	}
	line := []string{"", "", "", "/", "!", "!", "!/"}[random.IntN(7)]
	for range 1 + random.IntN(4) {
		line += pieces[random.IntN(len(pieces))]
	}
	return line
}

func TestIgnoredAgreesWithGit(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	const casesPerRun = 50
	versionsDiffer := regexp.MustCompile(`(?m)^[^*?[\\\n]*[^*?[\\\n/]\*\*`) // see gitignore.readings
	runs, _ := strconv.Atoi(os.Getenv("GUARDIAN_TEST_SEEDS"))
	s := newScratch(t, ".", fmt.Sprintf(`git init -q; mkdir 0; cd 0
for d in . a b a/b a/a a/b/a; do mkdir -p $d; (cd $d; touch ./{ab,Ba,C,1,x.o,é,aé,'{a}','a ',],-,'*',a-b}); done
for i in $(seq %d); do cp -al . ../$i; done; cd ..; find [0-9]* -mindepth 1 -print0 > ../all`, casesPerRun-1))
	all := strings.Split(strings.TrimSuffix(s.sh("cat ../all"), "\x00"), "\x00")
	for seed := range max(runs, 8) {
		random, files := rand.New(rand.NewPCG(uint64(seed), 0)), map[string]string{}
		unsure := map[string]bool{} // There guardian may ignore less than git, but never more.
		for i := range casesPerRun {
			top := strconv.Itoa(i)
			for _, folder := range []string{top, top + "/a"} {
				text := []string{"", "", "*.o\n", "*\n!*/\n"}[random.IntN(4)] + randomLine(random) + "\n" + randomLine(random)
				unsure[top] = unsure[top] || versionsDiffer.MatchString(text)
				files[top] += fmt.Sprintf("%s/.gitignore: %q\n", folder, text)
				if err := os.WriteFile(filepath.Join(s.dir, folder, ".gitignore"), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
		ignored := strings.Split(s.sh(fmt.Sprintf("git config core.ignoreCase %d; git check-ignore -z --stdin < ../all", seed%2)), "\x00")
		slices.Sort(ignored)
		s.Repos = New(s.fsys, s.source)
		rules := map[string]*Ignores{}
		for _, at := range all {
			folder, name := filepath.Split(at)
			if rules[folder] == nil {
				rules[folder] = s.Ignores(folder)
			}
			top, _, _ := strings.Cut(at, "/")
			_, want := slices.BinarySearch(ignored, at)
			if got := rules[folder].Match(name, name == "a" || name == "b"); got != want && (got || !unsure[top]) {
				t.Fatalf("seed %d: %q is ignored: %v, unlike in git, with\n%s", seed, at, got, files[top])
			}
		}
	}
}

func TestGitsChoiceOfIgnoreFiles(t *testing.T) {
	const other = "printf '[core]\\nexcludesFile = ~/none\\n' > ~/other; "
	for script, want := range map[string]bool{
		"":                                true,
		"git config core.excludesFile ''": false,
		"git config alias.excludesfile x": true,
		other + "git config --global include.path other":                                          false,
		other + "git config --global 'includeIf.gitdir:~/work/.path' '~/other'":                   false,
		"git config extensions.worktreeConfig true; git config --worktree core.excludesFile none": false,
		`printf '[CORE] excludesfile = "~/a;b" ; mine\n' >> .git/config; mv ~/mine ~/'a;b'`:       true,
		"mv ~/mine list; ln -s list .gitignore":                                                   false,
		"git config core.ignoreCase true; echo '!KEEP.a' > .gitignore":                            false,
		"git config core.ignoreCase true; echo 'Keep.A' > ~/mine":                                 true,
		"(head -c 5000000 /dev/zero | tr '\\0' '#'; echo; echo '!keep.a') > .gitignore":           false,
	} {
		s := newScratch(t, ".", "git init -q; echo '*.a' > ~/mine; git config --global core.excludesFile '~/mine'\n"+script)
		byGit := strings.HasSuffix(s.sh("git check-ignore keep.a 2>/dev/null || true"), "keep.a\n")
		if got := s.Ignored("keep.a", false); got != want || byGit != want {
			t.Errorf("after %q: ignored is %v, and for git %v", script, got, byGit)
		}
	}
}

func TestANegationInAnotherUnicodeForm(t *testing.T) {
	s := newScratch(t, ".", "git init -q; git config core.precomposeUnicode true; printf '*.a\n!caf\u00e9.a' > .gitignore")
	if s.Ignored("cafe\u0301.a", false) || !s.Ignored("the\u0301.a", false) {
		t.Error("a decomposed name was not matched as git on macOS matches it")
	}
}

func TestWhatGitMayTrack(t *testing.T) {
	const files = "mkdir -p Lib/caf\u00e9; echo a > Lib/caf\u00e9/V.a; commit; "
	for script, name := range map[string]string{
		"git init -q; " + files + ": > .git/index":                                                    "Lib/caf\u00e9/V.a",
		"git init -q; " + files + "truncate -s -30 .git/index":                                        "Lib/caf\u00e9/V.a",
		"git init -q; " + files + "rm .git/index":                                                     "Lib/caf\u00e9/V.a",
		"git init -q; " + files + "git sparse-checkout set --sparse-index other":                      "Lib/caf\u00e9/V.a",
		"git init -q; " + files + "git config core.ignoreCase true":                                   "lib/CAF\u00c9/v.a",
		"git init -q; " + files + "git config core.precomposeUnicode true":                            "Lib/cafe\u0301/V.a",
		"git init -q --object-format=sha256; " + files + "sed -i.old 's/sha256/& # new/' .git/config": "Lib/caf\u00e9/V.a",
	} {
		s := newScratch(t, ".", script)
		if !s.MayTrack(name) || !s.HoldsTracked(filepath.Dir(name)) {
			t.Errorf("after %q: %s is taken for untracked", script, name)
		}
		if damaged := strings.Contains(script, "> .git/index") || strings.Contains(script, "truncate"); s.HoldsTracked("node_modules") != damaged {
			t.Errorf("after %q: the answer for an untracked folder is %v", script, !damaged)
		}
	}
}
