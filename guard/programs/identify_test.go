package programs

import (
	"strings"
	"testing"
)

func TestIdentify(t *testing.T) {
	for line, want := range map[string]Program{
		"/bin/rm -rf x":                       {"rm", Deleter, ""},
		"busybox cat f":                       {"cat", Printer, ""},
		"-bash":                               {"bash", Shell, ""},
		"bash -lc claude":                     {"bash", Shell, ""},
		"bash -o pipefail build.sh":           {"bash", Shell, ""},
		"/bin/sh /opt/bin/claude -p":          {"claude", Agent, ""},
		"sh /usr/lib/git-core/git-submodule":  {"git-submodule", Git, "submodule"},
		"git -C stash -c a=b --no-pager rm x": {"git", Git | Deleter, "rm"},
		"guardian -C dir run -- sh":           {"guardian", 0, "run"},
		"python3.11 -Ic print(1)":             {"python", Inline, ""},
		"python3 -W ignore -":                 {"python", Inline, ""},
		"python3 gen.py -c x":                 {"gen", 0, ""},
		"python3 gemini.py":                   {"gemini", 0, ""},
		"python3 head.py":                     {"head", 0, ""},
		"python3 -m pip install":              {"pip", Builder, ""},
		"python3 -mcompileall":                {"compileall", 0, ""},
		"python3 -m aider":                    {"aider", Agent, ""},
		"node --env-file=.env -e 1":           {"node", Inline, ""},
		"node -r dotenv/config app.js":        {"app", 0, ""},
		"node node_modules/.bin/tsc":          {"tsc", Builder, ""},
		"node --no-warnings /usr/bin/gemini":  {"gemini", Agent, ""},
		"perl -pi -e s/a/b/ f":                {"perl", Inline, ""},
		"x86_64-linux-gnu-gcc-12 a.c":         {"x86_64-linux-gnu-gcc-12", Builder, ""},
		"vim.basic f":                         {"vim", Editor, ""},
		"tar xf a":                            {"tar", Copier, ""},
		"xargs rm":                            {"xargs", Wrapper, ""},
		"xargs -rn 1 -d x":                    {"xargs", Wrapper | Echo, ""},
		"xargs -I {} /bin/echo {}":            {"xargs", Wrapper | Echo, ""},
		"xargs --max-procs 4":                 {"xargs", Wrapper | Echo, ""},
		"xargs -n1 heroku config:set":         {"xargs", Wrapper, ""},
		"uv run --with x gen.py":              {"uv", Wrapper, ""},
		"uv sync":                             {"uv", Builder, ""},
		"gsed -n p f":                         {"sed", Printer, ""},
		"./app":                               {"app", 0, ""},
		`C:\bin\Claude.exe`:                   {"claude", Agent, ""},

		"bun run /l/node_modules/@anthropic-ai/claude-code/cli.js": {"claude", Agent, ""},
		"node /h/.vscode-server/bin/1/out/server-main.js":          {"node", Editor, ""},
	} {
		if got := Identify(strings.Fields(line)); got != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
	}
}

func TestIdentifyByExecutable(t *testing.T) {
	const claude = "/h/.local/share/claude/versions/2.1.0"
	for _, c := range []struct {
		arg0, exe string
		want      Program
	}{
		{claude, claude, Program{Name: "claude", Kind: Agent}},
		{"rg", claude, Program{Name: "rg", Kind: Printer}},
		{"pager", "/usr/bin/less", Program{Name: "less", Kind: Printer}},
		{"npm run build", "/usr/bin/node", Program{Name: "npm", Kind: Builder}},
		{"my-server", "/usr/bin/node", Program{Name: "my-server"}},
	} {
		if got := IdentifyLazily([]string{c.arg0}, func() string { return c.exe }); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.arg0, got, c.want)
		}
	}
}

func FuzzIdentify(f *testing.F) {
	f.Add("node -e 1", "/usr/bin/node")
	f.Fuzz(func(t *testing.T, line, exe string) {
		if program := IdentifyLazily(strings.Split(line, "\t"), func() string { return exe }); program.Is(Agent) && program.Name == "" {
			t.Errorf("an agent without a name")
		}
	})
}
