package author

import "testing"

func TestWhoWroteInAnOutputFolder(t *testing.T) {
	for line, want := range map[string]Kind{
		"npm run build": Build,
		"cd web && rm -rf dist && pnpm build 2>&1 | tail -20":      Build,
		"CI=1 timeout 60 npx --yes vite build > /tmp/log; ls dist": Build,
		"cat > src/a.ts <<EOF\nlet a\nEOF\nnpm run build":          Build,
		"sed -i s/a/b/ src/a.ts && make":                           Build,
		"node scripts/build-css.mjs --out dist/a.css":              Build,
		"sudo -Eu bob env A=1 B=2 make":                            Build,
		"aws-vault exec dev -- uv run --with x make":               Build,
		"env - PATH=/bin make":                                     Build,
		"uv run pytest --cov":                                      Build,
		"bun run dev":                                              Build,
		"npm run lint && pnpm --filter web docs:build":             Build,
		"mkdir dist && cd dist && cmake .. && make":                Build,
		"cd dist && make && echo x > a.js":                         Hand,
		"npm run tsc":                                              Build,
		"yarn":                                                     Build,
		"npm run -s scrape":                                        Script,
		"yarn backup --watch":                                      Script,
		"python3 generate.py 7":                                    Script,
		"npm run build && ./check.sh":                              Script,
		"sleep 1; git status":                                      Unseen,
		"":                                                         Unseen,
		"Edit /p/dist/app.js":                                      Hand,
		"cp -r src dist":                                           Hand,
		"cp build dist":                                            Hand,
		"mv build dist":                                            Hand,
		"echo note > dist/a; npm run build":                        Hand,
		"npm run build > dist/log":                                 Hand,
		"npm run build | tee dist/log":                             Hand,
		"npm run build && cd dist && echo x >> a.js":               Hand,
		"npm run build && find . -name '*.js' -exec sed -i s/a/b/ {} +": Hand,
		"npm run build; echo x > $file":                                 Hand,
		"python3 - <<EOF\nopen('dist/a', 'w')\nEOF\nnpm run build":      Hand,
		"npx replace-in-file a b dist/a.js":                             Hand,
		"python3 fix.py dist/a.js":                                      Hand,
		"python3 /usr/bin/idle":                                         Hand,
		"go run ./fix":                                                  Hand,
		"npm start":                                                     Hand,
		"npm run serve":                                                 Hand,
		"node dist/server.js":                                           Hand,
		"npm run build && echo a very long line that was cut short ...": Hand,
		"npm run build && (":                                            Hand,
	} {
		if got := ParseLine(line, "1").In("dist").Kind; got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestWhoReplacedTrackedFiles(t *testing.T) {
	for line, want := range map[string]Kind{
		"git checkout main":                          Git,
		"cd app && git switch -q b 2>&1 | tail -1":   Git,
		"git -C app pull && npm ci && npm run build": Git,
		"git pull && npm run lint":                   Git,
		"guardian checkpoint":                        Unseen,
		"git commit -am x":                           Unseen,
		"sed -i s/a/b/ f && git commit -am x":        Hand,
		"git checkout b && echo x > f":               Hand,
		"git checkout b && rm f":                     Hand,
		"git show b:f > f":                           Hand,
		"git stash && python3 fix.py":                Hand,
	} {
		if got := ParseLine(line, "1").InTree().Kind; got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestACallThatResetsADatabaseIsNoServer(t *testing.T) {
	for line, want := range map[string]bool{
		"git status; cat log":     true,
		"git reset --hard":        false,
		"git restore app.db":      false,
		"rm app.db; sleep 2":      false,
		"sqlite3 app.db 'VACUUM'": false,
	} {
		if got := ParseLine(line, "1").WritesNothing(); got != want {
			t.Errorf("%q: got %v", line, got)
		}
	}
}

func FuzzParseLine(f *testing.F) {
	for _, line := range []string{"env -u", "npx", "'' ''", "timeout 5", "node", "a <<E\n$(b)\nE", "uv run", "npm exec -p"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if author := ParseLine(text, "1").In("dist"); Parse(author.String()) != author {
			t.Errorf("%+v does not survive being recorded", author)
		}
	})
}
