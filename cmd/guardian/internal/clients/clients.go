//go:build linux

package clients

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Client is a real agent, set to approve every tool call.
type Client struct {
	Name string // as `guardian setup` knows it
	// These build calls of the client's own tools. Paths are absolute.
	Shell func(command string) Call
	Write func(path, content string) Call
	Read  func(path string) Call
	MCP   func(tool string, input map[string]any) Call // a tool of the server "guardian"

	program  string
	args     []string
	resume   []string // in place of args
	env      []string
	settings map[string]string // by path under the home folder
	login    []string          // arguments for a run before the first
}

// All returns the clients that are installed, or skips the test if none are.
func All(t testing.TB) (installed []Client) {
	t.Helper()
	for _, c := range []Client{claude(), codex(), gemini(), opencode(), copilot(), cline(), qwen(), pi(), kilo(), droid()} {
		if matches, _ := filepath.Glob(filepath.Join(Modules(t), c.program)); len(matches) > 0 {
			c.program = matches[0]
			installed = append(installed, c)
		} else {
			t.Logf("%s is not installed in %s", c.Name, Modules(t))
		}
	}
	if len(installed) == 0 {
		t.Fatal("no client is installed")
	}
	return installed
}

// Modules returns the node_modules folder that holds the clients, or skips the test.
func Modules(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("GUARDIAN_TEST_CLIENTS")
	if dir == "" {
		t.Skip("set GUARDIAN_TEST_CLIENTS to run real agents; see cmd/guardian/internal/clients")
	}
	return filepath.Join(dir, "node_modules")
}

// Named returns one of All, or skips the test.
func Named(t testing.TB, name string) Client {
	t.Helper()
	all := All(t)
	i := slices.IndexFunc(all, func(c Client) bool { return c.Name == name })
	if i < 0 {
		t.Skipf("%s is not installed", name)
	}
	return all[i]
}

// Saying returns the client with another prompt from the person.
func (c Client) Saying(prompt string) Client {
	c.args = slices.Clone(c.args)
	c.args[slices.IndexFunc(c.args, func(arg string) bool { return arg == "go" || arg == "go now" })] = prompt
	return c
}

// Resumed returns the client going on with its latest session, or skips the test if it is not known how.
func (c Client) Resumed(t testing.TB) Client {
	t.Helper()
	if c.resume == nil {
		t.Skipf("it is not known how %s resumes a session", c.Name)
	}
	c.args = c.resume
	return c
}

// Install puts the client on the sandbox's PATH and points it at the scripted
// model. Call it before `guardian setup`, whose files it would overwrite.
func (s *Sandbox) Install(c Client) {
	s.t.Helper()
	s.Must("ln", "-s", c.program, filepath.Join(filepath.Dir(s.Guardian), c.Name))
	s.Env = append(s.Env, c.env...)
	for path, content := range c.settings {
		s.Write(filepath.Join(s.Home, path), content)
	}
	if c.login != nil {
		s.Must(c.program, c.login...)
	}
}

// Session is what one run of a client did.
type Session struct {
	Output string // what the client printed
	// Seen[i] is the request that the model got after call i: the conversation
	// so far, as JSON. It is "" if the client ended before.
	Seen []string
}

// Run has the model make the calls, one a turn.
func (s *Sandbox) Run(c Client, calls ...Call) Session {
	s.t.Helper()
	return s.RunUnder(nil, c, calls...)
}

// RunUnder is Run with the client started by another command, such as `guardian run --`.
func (s *Sandbox) RunUnder(launcher []string, c Client, calls ...Call) Session {
	s.t.Helper()
	listener, err := net.Listen("tcp", modelAddress)
	must(s.t, err)
	m := &model{script: calls}
	server := &http.Server{Handler: m}
	go server.Serve(listener) //nolint:errcheck // It ends when closed.
	defer server.Close()      //nolint:errcheck // Nothing is left to send.

	words := slices.Concat(launcher, []string{c.program}, c.args)
	output, err := s.Command(words[0], words[1:]...).CombinedOutput()
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if len(m.requests) == 0 {
		s.t.Fatalf("%s never called the model: %v\n%s", c.Name, err, output)
	}
	session := Session{Output: string(output), Seen: make([]string, len(calls))}
	copy(session.Seen, m.requests[1:])
	return session
}

func call(tool string, input any) Call { return Call{Tool: tool, Input: input} }

func prefixed(prefix string) func(string, object) Call {
	return func(tool string, input object) Call { return call(prefix+tool, input) }
}

func describedShell(tool string) func(string) Call {
	return func(command string) Call { return call(tool, object{"command": command, "description": "a step"}) }
}

func writer(tool, pathKey, contentKey string) func(string, string) Call {
	return func(path, content string) Call { return call(tool, object{pathKey: path, contentKey: content}) }
}

func reader(tool, pathKey string) func(string) Call {
	return func(path string) Call { return call(tool, object{pathKey: path}) }
}

func claude() Client {
	return Client{
		Name: "claude", program: "@anthropic-ai/claude-code-linux-*/claude",
		args:   []string{"-p", "go", "--permission-mode", "bypassPermissions"},
		resume: []string{"--continue", "-p", "go", "--permission-mode", "bypassPermissions"},
		env: []string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1"},
		Shell: describedShell("Bash"), Write: writer("Write", "file_path", "content"), Read: reader("Read", "file_path"),
		MCP: prefixed("mcp__guardian__"),
	}
}

func codex() Client {
	shell := func(command string) Call { return call("exec_command", object{"cmd": command}) }
	return Client{
		Name: "codex", program: "@openai/codex-linux-*/vendor/*/bin/codex",
		args:   []string{"exec", "--dangerously-bypass-approvals-and-sandbox", "go"},
		resume: []string{"exec", "--dangerously-bypass-approvals-and-sandbox", "resume", "--last", "go"},
		env:    []string{"MOCK_KEY=dummy"},
		settings: map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.mock]
name = "mock"
base_url = "` + modelURL + `/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`},
		Shell: shell,
		Write: func(path, line string) Call {
			return call("apply_patch", "*** Begin Patch\n*** Add File: "+path+"\n+"+line+"\n*** End Patch\n")
		},
		Read: func(path string) Call { return shell("cat " + path) },
		MCP:  func(tool string, input object) Call { return Call{tool, input, "mcp__guardian"} },
	}
}

func gemini() Client {
	return Client{
		Name: "gemini", program: ".bin/gemini",
		args:   []string{"-m", "gemini-2.5-pro", "-p", "go", "--yolo"},
		resume: []string{"--resume", "latest", "-m", "gemini-2.5-pro", "-p", "go", "--yolo"},
		env: []string{"GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=" + modelURL,
			"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"},
		settings: map[string]string{".gemini/settings.json": `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "model": {"disableLoopDetection": true} // A script repeats itself.
}`},
		Shell: describedShell("run_shell_command"), Write: writer("write_file", "file_path", "content"),
		Read: reader("read_file", "file_path"), MCP: prefixed("mcp_guardian_"),
	}
}

func opencode() Client {
	return Client{
		Name: "opencode", program: "opencode-linux-*/bin/opencode",
		args:   []string{"run", "go"},
		resume: []string{"run", "--continue", "go"},
		env: []string{"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true"},
		settings: map[string]string{".config/opencode/opencode.json": `{
  "autoupdate": false, "share": "disabled", "model": "mock/m", "permission": "allow",
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}},
    "options": {"baseURL": "` + modelURL + `/v1", "apiKey": "dummy"}}}
}`},
		Shell: describedShell("bash"), Write: writer("write", "filePath", "content"), Read: reader("read", "filePath"),
		MCP: prefixed("guardian_"),
	}
}

func copilot() Client {
	return Client{
		Name: "copilot", program: "@github/copilot-linux-*/copilot",
		args:   []string{"-p", "go", "--allow-all-tools"},
		resume: []string{"--continue", "-p", "go", "--allow-all-tools"},
		env: []string{"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_BASE_URL=" + modelURL + "/v1",
			"COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=mock"},
		Shell: describedShell("bash"), Write: writer("create", "path", "file_text"), Read: reader("view", "path"),
		MCP: prefixed("guardian-"),
	}
}

func cline() Client {
	return Client{
		Name: "cline", program: "@cline/cli-linux-*/bin/cline",
		args:     []string{"--act", "--auto-approve", "true", "go now"},
		env:      []string{"CLINE_NO_AUTO_UPDATE=1"},
		settings: map[string]string{".cline/data/settings/global-settings.json": `{"telemetryOptOut":true,"autoUpdateEnabled":false}`},
		login:    []string{"auth", "-p", "openai-compatible", "-k", "dummy", "-m", "mock", "-b", modelURL + "/v1"},
		Shell:    func(command string) Call { return call("run_commands", object{"commands": []string{command}}) },
		Write:    writer("editor", "path", "new_text"),
		Read:     func(path string) Call { return call("read_files", object{"files": []object{{"path": path}}}) },
		MCP:      prefixed("guardian__"),
	}
}

func qwen() Client {
	return Client{
		Name: "qwen", program: ".bin/qwen",
		args: []string{"--yolo", "--auth-type", "openai", "-p", "go"},
		env:  []string{"OPENAI_API_KEY=dummy", "OPENAI_BASE_URL=" + modelURL + "/v1", "OPENAI_MODEL=mock"},
		settings: map[string]string{".qwen/settings.json": `{
  "general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false},
  "memory": {"enableManagedAutoMemory": false}, "model": {"skipLoopDetection": true}
}`},
		Shell: describedShell("run_shell_command"), Write: writer("write_file", "file_path", "content"),
		Read: reader("read_file", "file_path"), MCP: prefixed("mcp__guardian__"),
	}
}

func pi() Client {
	return Client{
		Name: "pi", program: ".bin/pi",
		args: []string{"--provider", "mock", "--model", "m", "-p", "go"},
		env:  []string{"PI_OFFLINE=1"},
		settings: map[string]string{".pi/agent/models.json": `{"providers": {"mock": {
  "baseUrl": "` + modelURL + `/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m"}]
}}}`},
		Shell: func(command string) Call { return call("bash", object{"command": command}) },
		Write: writer("write", "path", "content"), Read: reader("read", "path"), MCP: prefixed("mcp__guardian__"),
	}
}

func kilo() Client {
	c := opencode()
	c.Name, c.program = "kilo", "@kilocode/cli-linux-*/bin/kilo"
	for i, variable := range c.env {
		c.env[i] = strings.Replace(variable, "OPENCODE_", "KILO_", 1)
	}
	c.env = append(c.env, "KILO_TELEMETRY_LEVEL=off", "npm_config_fetch_retries=0") // It tries to install its plugins' types.
	c.settings = map[string]string{".config/kilo/kilo.json": c.settings[".config/opencode/opencode.json"]}
	return c
}

func droid() Client {
	return Client{
		Name: "droid", program: "@factory/cli-linux-*/bin/droid",
		args: []string{"exec", "--skip-permissions-unsafe", "-m", "custom:mock-0", "go"},
		env:  []string{"FACTORY_API_KEY=dummy", "FACTORY_DROID_AUTO_UPDATE_ENABLED=false"},
		settings: map[string]string{".factory/settings.json": `{"cloudSessionSync": false, "customModels": [{
  "model": "mock", "displayName": "mock", "baseUrl": "` + modelURL + `/v1", "apiKey": "dummy", "provider": "generic-chat-completion-api"
}]}`},
		Shell: func(command string) Call {
			return call("Execute", object{"command": command, "summary": "a step", "riskLevel": "low", "riskLevelReason": "a test"})
		},
		Write: writer("Create", "file_path", "content"), Read: reader("Read", "file_path"), MCP: prefixed("guardian___"),
	}
}
