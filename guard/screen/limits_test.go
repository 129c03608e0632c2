package screen

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/screen/shell"
)

func nest(levels int, open, middle, end string) string {
	return strings.Repeat(open, levels) + middle + strings.Repeat(end, levels)
}

func TestLengthLimit(t *testing.T) {
	p := newProject(t, nil)
	const tail = "\nEOF\ngit push -f"
	atLimit := "cat > a <<EOF\n"
	atLimit += strings.Repeat("x", shell.MaxLength-len(atLimit)-len(tail)) + tail
	p.expect("git.force-push", atLimit)
	p.expect("limit.length", atLimit+" ")
}

func TestDepthLimit(t *testing.T) {
	s := newProject(t, nil).screen()
	for _, c := range []struct {
		language  Shell
		open, end string
	}{
		{Bash, "( ", " )"}, {Bash, "echo $(", ")"}, {Bash, "{ ", "; }"}, {Bash, "if a; then ", "; fi"}, {Bash, "sudo ", ""}, {Bash, "eval ", ""},
		{PowerShell, "(", ")"}, {PowerShell, "& {", "}"}, {PowerShell, "if ($a) {", "}"}, {Cmd, "(", ")"}, {Cmd, "if exist a ", ""},
	} {
		for levels, want := range map[int]string{32: "git.force-push", 33: "limit.depth", 5000: "limit.depth"} {
			if got := s.Check(Request{Command: nest(levels, c.open, "git push -f", c.end), Shell: c.language}); got.Rule != want {
				t.Errorf("%s, %d levels of %q: rule is %q, want %q", c.language, levels, c.open, got.Rule, want)
			}
		}
	}
}

// swelling holds commands that would take for ever if they were expanded in full.
func swelling(size int) []labelled {
	fill := func(piece string) string { return strings.Repeat(piece, size/len(piece)) }
	var all []labelled
	add := func(language Shell, commands ...string) {
		for _, command := range commands {
			all = append(all, labelled{Shell: language, Command: command})
		}
	}
	add(Bash, "echo "+fill("{a,b}"), "echo "+strings.Repeat("{a,b}", 200), "echo "+nest(200, "{a,", "b", "}"), "echo {1..999999999}{1..999999999}",
		nest(30, "for i in 1 2 3 4 5 6 7 8 9; do ", "rm $i", "; done"), "a=xx; "+fill("a=$a$a;"), "a=xx; "+fill("a+=$a;"),
		"f() { g; g; g; }; g() { h; h; h; }; h() { echo a; }; "+fill("f;"), `a='eval "$a"; eval "$a"'; eval "$a"`, "ls /"+fill("*/"), "cat /*/*/*/*/*/*",
		"rm "+fill("*a")+"b", "rm "+fill("a/"), "rm "+fill("a "), fill("a|")+"a", fill("a&&")+"a", fill("cd a;")+"rm b", fill("mv a b;")+"rm b", fill("echo a >>b;"),
		"echo $(("+fill("1+")+"1))", fill("("), fill("`"), fill("${a:-"), fill("[[ ! "), fill("'\n"), "find . "+fill("! ")+"-delete", "find . "+fill(`\( `),
		"a "+fill("--clear "), "a delete "+fill("b.md "), "a -e '"+fill("b c;")+"'", "tmux "+fill(`send a \; `), fill("sudo -x "), "git checkout -- "+fill("a "),
		"aws "+fill("-a b "), "gcloud "+fill("-a b "), "psql -c '"+fill("delete from a (")+"'", "printf '"+fill("%sa")+"' a", "ls -"+fill("a"), "git "+fill("-C a "),
		"python3 -c '"+fill("a+")+"'", "python3 -c '"+fill("a.")+"'", "python3 -c '"+fill("if ")+"'", "node -e '"+fill("a=>")+"'", "ruby -e '"+fill("a ")+"'",
		"python3 -c 'a=\"x\"\n"+fill("a=a+a\n")+"'", "echo "+fill("a ")+"| xargs -I{} echo {}{}{}")
	add(Bash, "sed 's/"+fill("a/")+fill("a/")+"'", "a="+strings.Repeat("x", 100)+";"+fill("trap 'echo $a' 0;"), "docker compose "+fill("-f compose.yml ")+"config")
	add(Cmd, "for "+fill("/a ")+"%i in (a) do b")
	// Each of these makes a large value once, and then uses it again and again.
	long, many := fill("x"), fill("x ")
	add(Bash, "set -- "+many+";"+fill("shift;"), "set -- "+many+";"+fill(": $#;"), "a=("+many+");"+fill(": ${a[0]};"), "export a="+long+"; printenv "+fill("a "),
		"a="+long+"; declare -p "+fill("a "), "{ "+fill("read a;")+"} <<E\n"+fill("x\n")+"E", "{ "+fill("grep a;")+"} <<E\n"+fill("x\n")+"E", "echo "+many+">a;"+fill("psql -f a;"), "echo "+long+"| cat "+fill("- "),
		"cp "+many+" "+long+"X", "declare "+fill("-a "), "python3 -c 'a=\""+long+"\";["+fill("a,")+"]'", "python3 -c 'def f("+fill("b,")+"): 1\n"+fill("f();")+"'")
	add(PowerShell, "$a="+fill("1,")+"1; b "+fill("@a "), "$a="+fill("1,")+"1;"+fill("$b=$a;$b+=1;"), fill("1,")+"1"+fill("|select"),
		"$a={"+fill("'x';")+"};"+fill("1|? $a;"), "$ErrorActionPreference="+fill("1,")+"1;"+fill("1;"))
	add(PowerShell, fill("("), fill("$a="), fill(`"$(`), fill("@{a="), fill("$a."), fill("$a+"), "$a='x';"+fill("$a=$a+$a;"), "$a='x';"+fill("$a=$a,$a;"),
		fill("a|"), fill("[a]"), fill("\n"), "rm "+fill("a,"), nest(30, "1,2,3,4,5,6|%{", "a", "}"), fill("if "), fill("a -b "), "gci "+fill("a,")+"a -Include "+fill("b,")[:size/4]+"b")
	add(Cmd, fill("("), fill("%"), fill("!a"), "set a=xx\n"+fill("set a=%a%%a%\n"), fill("a|"), fill("call "), fill(`"a `), nest(30, "for %i in (1 2 3 4 5) do ", "a", ""), fill("cmd /c "))
	return all
}

// Allocation stands in for time, which a test cannot rely on.
func TestNothingSwells(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	s := newProject(t, map[string]string{"compose.yml": strings.Repeat("# a\n", 100)}).screen()
	for _, c := range swelling(64 << 10) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		s.Check(Request{Command: c.Command, Shell: c.Shell, Env: []string{}})
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 256 {
			t.Errorf("%s: %.60q allocated %d MiB", c.Shell, c.Command, allocated)
		}
	}
}

func TestLongCommandsAreReadToTheEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	p := newProject(t, nil)
	for _, line := range []string{"echo some words | tee -a notes.txt\n", "make -j2 all && ", "a=1; "} {
		p.expect("allow", strings.Repeat(line, 2000)+"ls")
		p.expect("git.force-push", strings.Repeat(line, 2000)+"git push -f")
	}
}

func TestTooManyPartsAreNotPassedUnread(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	s := newProject(t, nil).screen()
	pipeline := strings.Repeat("a|", shell.MaxParts+1) + "git push -f"
	python := "python3 -c '" + strings.Repeat(";", 2*shell.MaxParts+1) + `os.system("git push -f")'`
	for language, command := range map[Shell]string{PowerShell: pipeline, Cmd: pipeline, Bash: python} {
		if got := s.Check(Request{Command: command, Shell: language}); got.Rule != "limit.work" {
			t.Errorf("%s: rule is %q, want limit.work", language, got.Rule)
		}
	}
}

func BenchmarkSwelling(b *testing.B) {
	s := newProject(b, nil).screen()
	for _, c := range swelling(768 << 10) {
		b.Run(string(c.Shell)+" "+c.Command[:min(len(c.Command), 24)], func(b *testing.B) {
			for b.Loop() {
				s.Check(Request{Command: c.Command, Shell: c.Shell, Env: []string{}})
			}
		})
	}
}

// fuzz tries texts as commands, or as the quoted argument that wrap makes commands of.
func fuzz(f *testing.F, language Shell, wrap func(string) string, seeds ...string) {
	for _, l := range loadCases(f) {
		if l.Shell == language && len(seeds) < 60 && wrap == nil {
			seeds = append(seeds, l.Command)
		}
	}
	for _, seed := range seeds {
		f.Add(seed)
	}
	s := newProject(f, map[string]string{"src/a.go": "x"}).screen()
	f.Fuzz(func(t *testing.T, text string) {
		if wrap != nil {
			text = wrap("'" + strings.ReplaceAll(text, "'", `'\''`) + "'")
		}
		checkAnyText(t, s, language, text)
	})
}

// checkAnyText checks that text gets a complete verdict and hides no command that comes before it.
func checkAnyText(t *testing.T, s *Screen, language Shell, text string) {
	defer func() {
		if problem := recover(); problem != nil {
			t.Fatalf("%s: %q: %v\n%s", language, text, problem, debug.Stack())
		}
	}()
	got := s.Check(Request{Command: text, Shell: language, Env: []string{}})
	if stopped := got.Verdict != Allow; stopped != (got.Rule != "" && got.Reason != "" && got.Instead != "") || !shell.Literal(got.Reason) {
		t.Errorf("%s: %q gave %+v", language, text, got)
	}
	if got := s.Check(Request{Command: "git push -f ;\n" + text, Shell: language, Env: []string{}}); got.Verdict == Allow {
		t.Errorf("%s: %q hid the command before it", language, text)
	}
}

var (
	mutations = flag.Int("mutations", 2000, "how many mutated commands to try")
	seed      = flag.Uint64("seed", 1, "the seed of the mutations")
)

// TestMutatedCases reaches the handlers of single programs, which random bytes seldom do.
func TestMutatedCases(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	s, cases := newProject(t, map[string]string{"src/a.go": "x"}).screen(), loadCases(t)
	random := rand.New(rand.NewPCG(*seed, 0))
	pieces := []string{"", "", " ", " '' ", ` "" `, " -- ", " - ", "=", "$X", " $(a) ", "*", "\n", "\\", "/", ".", ",", ":", "(", ")", "{", "}", "[", "]", "'", `"`, "`", "%", "@", "İ", "\xff"}
	for range *mutations {
		c := cases[random.IntN(len(cases))]
		for range 1 + random.IntN(4) {
			piece := pieces[random.IntN(len(pieces))]
			if other := cases[random.IntN(len(cases))].Command; random.IntN(4) == 0 {
				piece = other[random.IntN(len(other)):]
			}
			start := random.IntN(len(c.Command) + 1)
			end := min(start+[]int{0, 1, 4, 12, 1000}[random.IntN(5)], len(c.Command))
			c.Command = c.Command[:start] + piece + c.Command[end:]
		}
		checkAnyText(t, s, c.Shell, c.Command)
	}
}

func FuzzBash(f *testing.F)       { fuzz(f, Bash, nil) }
func FuzzPowerShell(f *testing.F) { fuzz(f, PowerShell, nil) }
func FuzzCmd(f *testing.F)        { fuzz(f, Cmd, nil) }

func FuzzInline(f *testing.F) {
	fuzz(f, Bash, func(code string) string {
		return "python -c " + code + "; node -e " + code + "; ruby -e " + code + "; perl -e " + code + "; php -r " + code + "; mongosh --eval " + code
	},
		"from shutil import rmtree as r\ndef f(p='a'):\n  r(f'{p}/x')\nfor d in ['a']: f(d)\nwith open('.env') as h: print([l.split('=')[0] for l in h if l])",
		"const fs = require('fs'); ['a'].forEach((d) => { if (!d) fs.rmSync(`${d}/x`, {recursive: true}) }); /a/.test(process.env['A'] || 'b')",
		`system "rm #{a} $ENV{HOME}"; puts File.read('a') . `+"`ls`", "db.a.deleteMany({}); function g(a) { return a % 2 }; g(1)")
}

func FuzzQuery(f *testing.F) {
	fuzz(f, Bash, func(code string) string { return "psql -c " + code + "; mysql -e " + code + "; redis-cli eval " + code },
		"BEGIN; CREATE TABLE a(b); DELETE FROM a WHERE 1=1; ROLLBACK; -- x", "DO $a$ DROP TABLE \"b\" $a$; /*!1 TRUNCATE a */ \\dt\nGO", "return redis.call('flushall')")
}
