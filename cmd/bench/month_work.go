//go:build linux

package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	monthSources = 40
	monthDays    = 30
	monthEdits   = 3000
)

// monthEvents is what happens between the edits, and how often in a month at scale 1.
var monthEvents = []struct {
	count int
	do    func(*month) error
}{
	{600, func(m *month) error { return m.devServer.ask() }},
	{600, func(m *month) error { return m.appServer.ask() }},
	{200, func(m *month) error { return m.call("sh build.sh") }},
	{300, (*month).switchBranch},
	{10, func(m *month) error { return m.call("git gc -q") }},
	{20, func(m *month) error { return m.call("sh install.sh") }},
}

// monthProject makes a web project whose two branches differ in twenty files. $1 is the number of rows in its database.
const monthProject = `
text() { head -c "$1" /dev/urandom | base64; }
mkdir src lib; printf 'node_modules/\ndist/\n.next/\napp.db*\n' > .gitignore; echo '{"name": "shop"}' > package.json
cat > build.sh <<'END'
rm -rf dist; mkdir dist; cp lib/part1.js dist/vendor.js
head -c 400000 /dev/urandom | split -b 20000 - "dist/chunk-$$-"
END
cat > install.sh <<'END'
rm -rf node_modules; mkdir -p node_modules/package
head -c 400000 /dev/urandom | split -b 4000 - node_modules/package/
END
cat > dev.py <<'END'
import os, sys
os.makedirs('.next', exist_ok=True)
for number, _ in enumerate(sys.stdin):
    for name in ('page.js', 'layout.js', 'manifest.json', f'update-{number}.js'):
        with open('.next/' + name, 'wb') as file:
            file.write(os.urandom(10000))
    if number:
        os.remove(f'.next/update-{number - 1}.js')
    print(flush=True)
END
cat > server.py <<'END'
import sqlite3, sys
for _ in sys.stdin:
    db: sqlite3.Connection = sqlite3.connect('app.db', isolation_level=None)
    db.executescript('pragma synchronous=off; update t set b = randomblob(900) where abs(random()) % 4 = 0')
    db.close()
    print(flush=True)
END
python3 -c "import sqlite3; sqlite3.connect('app.db').executescript('''create table t(b);
with recursive n(i) as (select 1 union all select i + 1 from n where i < $1) insert into t select randomblob(900) from n''')"
for i in $(seq 0 39); do text 3000 > src/page$i.js; done
git init -q -b main
for branch in main feature; do
	git checkout -qB $branch; for i in $(seq 20); do text 3000 > lib/part$i.js; done; git add -A; git commit -qm $branch
done`

// edit replaces a source file with 2 to 12 kB of new text, as an agent's tool does.
func (m *month) edit() error {
	name := fmt.Sprintf("src/page%d.js", m.random.IntN(monthSources))
	old, err := os.ReadFile(filepath.Join(m.folder, name))
	if err != nil {
		return err
	}
	m.replaced[sha256.Sum256(old)] = int64(len(old))
	content := make([]byte, 1000+m.random.IntN(5000))
	for i := range content {
		content[i] = byte(m.random.Uint32())
	}
	input := map[string]string{"file_path": filepath.Join(m.folder, name)}
	return m.useTool("Write", input, `printf %s "$2" > "$1"`, name, hex.EncodeToString(content))
}

func (m *month) switchBranch() error {
	return errors.Join(m.call("git commit -q --allow-empty -am work"), m.call("git checkout -q -"))
}

func (m *month) call(command string) error {
	return m.useTool("Bash", map[string]string{"command": command}, command)
}

// useTool runs a script. With checkpoints, it calls the hook around that.
func (m *month) useTool(tool string, input map[string]string, script string, args ...string) error {
	work := func() error {
		if _, err := m.sh(m.folder, script, args...); err != nil {
			return fmt.Errorf("%s: %w", script, err)
		}
		return nil
	}
	if m.mounted {
		return work()
	}
	return m.hooked(m.folder, tool, input, work)
}

// server stays up all month, and does its work once for each line that it reads.
type server struct {
	*exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
}

func (m *month) startServer(script string) (*server, error) {
	s := &server{Cmd: exec.CommandContext(m.ctx, "python3", script)}
	s.Dir, s.Env, s.Stderr, s.SysProcAttr = m.folder, m.env, os.Stderr, &unix.SysProcAttr{Setpgid: true}
	requests, inErr := s.StdinPipe()
	replies, outErr := s.StdoutPipe()
	s.requests, s.replies = requests, bufio.NewReader(replies)
	return s, errors.Join(inErr, outErr, s.Start())
}

func (s *server) ask() error {
	if _, err := io.WriteString(s.requests, "\n"); err != nil {
		return err
	}
	_, err := s.replies.ReadString('\n')
	return err
}

func (s *server) stop() error { return errors.Join(s.requests.Close(), s.Wait()) }
