package agents

const (
	xdgConfig = "${XDG_CONFIG_HOME:-~/.config}"
	xdgData   = "${XDG_DATA_HOME:-~/.local/share}"
	xdgState  = "${XDG_STATE_HOME:-~/.local/state}"

	claudeHome  = "${CLAUDE_CONFIG_DIR:-~/.claude}"
	codexHome   = "${CODEX_HOME:-~/.codex}"
	geminiHome  = "${GEMINI_CLI_HOME:-~}/.gemini"
	copilotHome = "${COPILOT_HOME:-~/.copilot}"
	clineHome   = "${CLINE_DIR:-~/.cline}"
	qwenHome    = "${QWEN_HOME:-~/.qwen}"
	piHome      = "${PI_CODING_AGENT_DIR:-~/.pi/agent}"
	droidHome   = "${FACTORY_HOME_OVERRIDE:-~}/.factory"
	devinConfig = roaming + xdgConfig + "/devin"
	devinData   = roaming + xdgData + "/devin"

	// A handler's time-out is longer than the hook's own deadline, because an agent that gives up on a hook runs the tool.
	usualHandler = `{"type":"command","command":"$NATIVE","timeout":30}`
	milliHandler = `{"type":"command","command":"$NATIVE","timeout":30000}` // for a time-out in milliseconds
	// Copilot CLI and VS Code read the same file, and both understand the capitalised names of events.
	copilotHandler = `{"type":"command","bash":"$POSIX","powershell":"$POWERSHELL","timeoutSec":30}`
	claudeEvents   = "PreToolUse PostToolUse PostToolUseFailure"
	sessionEvents  = "SessionStart UserPromptSubmit Stop SessionEnd"
	usualServer    = `{"command":"$PROGRAM","args":["mcp"]}`
	localServer    = `{"type":"local","command":["$PROGRAM","mcp"]}`
	stdioServer    = `{"type":"stdio","command":"$PROGRAM","args":["mcp"]}`

	// What Copilot and Cline save in the profile of VS Code or of one of its forks.
	copilotChats = "workspaceStorage/*/chatSessions workspaceStorage/*/GitHub.copilot-chat/transcripts globalStorage/emptyWindowChatSessions"
	clineTasks   = "globalStorage/saoudrizwan.claude-dev/tasks"
)

// EditorProfile, as a Folder's path, stands for each of EditorProfiles. Such a folder has only transcripts.
const EditorProfile = "<editor>"

// EditorProfiles are where VS Code and its forks keep what their extensions save.
var EditorProfiles = [...]Path{
	appData + "/Code/User", appData + "/Code - Insiders/User", appData + "/VSCodium/User",
	appData + "/Cursor/User", appData + "/Windsurf/User", "~/.vscode-server/data/User",
}

// All is the table. An agent comes after those whose hook payloads it imitates.
var All = [...]Agent{
	{
		Name: "claude", Title: "Claude Code", Commands: "claude", Variables: "CLAUDECODE CLAUDE_CODE_ENTRYPOINT",
		Installs: "/@anthropic-ai/claude-code /@anthropic-ai/claude-agent-sdk /claude/versions/", SessionVariable: "CLAUDE_CODE_SESSION_ID",
		Folders: []Folder{{
			Path: claudeHome, Settings: "settings.json", Logins: ".credentials.json", Transcripts: "projects history.jsonl paste-cache",
			Records: "projects history.jsonl backups file-history plans plugins rm-guard tasks teams todos",
			Passes:  true, Scratch: "cache debug downloads ide image-cache paste-cache session-env sessions shell-snapshots statsig telemetry",
		}, {Path: "${CLAUDE_CONFIG_DIR:-~}", Shared: ".claude.json", Records: ".claude.json*"}},
		Project: []string{".claude/settings.json"}, ProjectShared: ".claude/settings.local.json", Cache: ".cache/claude-cli-nodejs",
		Signs: []Path{claudeHome}, RejectsComments: true, WindowsShells: "bash powershell",
		Entries: []Entry{
			{Form: GroupedHooks, File: claudeHome + "/settings.json", Key: "hooks", Events: claudeEvents, Further: sessionEvents, JSON: usualHandler},
			{Form: Server, File: "${CLAUDE_CONFIG_DIR:-~}/.claude.json", Key: "mcpServers", JSON: stdioServer},
		},
		OffSwitch: "disableAllHooks=true", SwitchFiles: []Path{claudeHome + "/settings.json", ".claude/settings.json", ".claude/settings.local.json"},
	},
	{
		Name: "droid", Title: "Droid", Commands: "droid", Installs: "/@factory/cli-",
		Folders: []Folder{{
			Path: droidHome, Settings: "hooks.json hooks/hooks.json", Shared: "settings.json settings.local.json mcp.json",
			Logins: "auth.json auth.encrypted auth.v2.file auth.v2.key", Transcripts: "sessions history.json artifacts/tool-outputs",
			Records: "sessions sessions-index.json history.json artifacts snapshots logs cache temp telemetry certs updates bin tools background-*.json",
		}},
		Project: []string{".factory/hooks.json", ".factory/hooks/hooks.json", ".factory/settings.json", ".factory/settings.local.json"},
		Signs:   []Path{droidHome},
		Entries: []Entry{
			// A new hooks.json would hide the user's own hooks in settings.json.
			{Form: GroupedHooks, File: droidHome + "/settings.json", Key: "hooks", Events: "PreToolUse PostToolUse", Further: sessionEvents, JSON: usualHandler,
				Prefer: []Path{droidHome + "/hooks.json", droidHome + "/hooks/hooks.json"}, PreferredAreBare: true},
			{Form: Server, File: droidHome + "/mcp.json", Key: "mcpServers", JSON: stdioServer},
		},
		OffSwitch: "hooks.hooksDisabled=true", SwitchFiles: []Path{droidHome + "/settings.json", ".factory/settings.json"},
	},
	{
		Name: "devin", Title: "Devin", Commands: "devin", Installs: "/share/devin/cli/",
		Folders: []Folder{
			{Path: devinConfig, Shared: "config.json mcp_config.json"},
			{Path: devinData, Logins: "credentials.toml"},
			{Path: devinData + "/cli", Transcripts: "transcripts sessions.db sessions.db-wal", Records: "transcripts", Passes: true, Scratch: "logs"},
		},
		Project: []string{".devin/hooks.v1.json", ".devin/config.json"}, ProjectShared: ".devin/config.local.json", Signs: []Path{devinConfig},
		Entries: []Entry{
			// Its matchers are regular expressions, which "*" is not.
			{Form: GroupedHooks, File: devinConfig + "/config.json", Key: "hooks", Events: "PreToolUse PostToolUse", Further: sessionEvents, JSON: usualHandler, Matcher: ".*"},
			{Form: Server, File: devinConfig + "/mcp_config.json", Key: "mcpServers", JSON: usualServer},
		},
	},
	{
		Name: "copilot", Title: "Copilot CLI", Commands: "copilot", Variables: "COPILOT_CLI COPILOT_AGENT", Installs: "/@github/copilot/ /.cache/copilot/pkg/",
		SessionVariable: "COPILOT_AGENT_SESSION_ID",
		Folders: []Folder{{
			Path: copilotHome, Settings: "settings.json mcp-config.json hooks/", Transcripts: "session-state history-session-state *.db *.db-wal",
			Records: "session-state", Passes: true, Scratch: "ide logs pkg",
		}, {Path: EditorProfile, Transcripts: copilotChats}},
		Project: []string{".github/hooks/*.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json"},
		Cache:   ".cache/copilot", Signs: []Path{copilotHome + "/config.json"},
		Entries: []Entry{
			{Form: VersionedHooks, File: copilotHome + "/hooks/guardian.json", Key: "hooks", Events: claudeEvents, Further: sessionEvents, JSON: copilotHandler},
			{Form: Server, File: copilotHome + "/mcp-config.json", Key: "mcpServers", JSON: `{"type":"local","tools":["*"],"command":"$PROGRAM","args":["mcp"]}`},
		},
		OffSwitch:   "disableAllHooks=true",
		SwitchFiles: []Path{copilotHome + "/settings.json", ".github/copilot/settings.json", ".github/copilot/settings.local.json"},
	},
	{
		Name: "vscode", Title: "VS Code", Editors: "code code-insiders code-oss code-server codium",
		Folders: []Folder{{Path: appData + "/Code/User", Shared: "mcp.json"}}, Signs: []Path{appData + "/Code/User"},
		Entries: []Entry{
			{Form: VersionedHooks, File: "~/.copilot/hooks/guardian.json", Key: "hooks", Events: claudeEvents, Further: sessionEvents, JSON: copilotHandler},
			{Form: Server, File: appData + "/Code/User/mcp.json", Key: "servers", JSON: stdioServer},
		},
	},
	{
		Name: "qwen", Title: "Qwen Code", Commands: "qwen", Variables: "QWEN_CODE", Installs: "/@qwen-code/qwen-code/",
		Folders: []Folder{
			{Path: qwenHome, Shared: "settings.json", Logins: "oauth_creds.json .env", Transcripts: "projects/*/chats tmp",
				Records: "projects tmp debug todos plans file-history usage* installation_id output-language.md tip_history.json settings.json*"},
			{Path: "${QWEN_RUNTIME_DIR:-~/.qwen}", Transcripts: "projects/*/chats tmp"},
		},
		Project: []string{".qwen/settings.json"}, Signs: []Path{qwenHome},
		Entries: []Entry{
			{Form: GroupedHooks, File: qwenHome + "/settings.json", Key: "hooks", Events: claudeEvents, Further: sessionEvents, JSON: milliHandler},
			{Form: Server, File: qwenHome + "/settings.json", Key: "mcpServers", JSON: usualServer},
		},
		OffSwitch: "disableAllHooks=true", SwitchFiles: []Path{qwenHome + "/settings.json", ".qwen/settings.json"},
	},
	{
		Name: "codex", Title: "Codex", Commands: "codex apply_patch applypatch codex-linux-sandbox codex-x86_64-* codex-aarch64-*",
		Variables: "CODEX_THREAD_ID CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED CODEX_CI", Installs: "/@openai/codex",
		Helpers: "apply_patch applypatch codex-linux-sandbox", SessionVariable: "CODEX_SESSION_ID",
		Folders: []Folder{{
			Path: codexHome, Settings: "config.toml hooks.json", Logins: "auth.json",
			Transcripts: "sessions archived_sessions history.jsonl *.sqlite *.sqlite-wal",
			Records:     "sessions history.jsonl archived_sessions app-server-daemon packages plugins skills/.system",
			Passes:      true, Databases: "sqlite", Renamed: "auth.json", Server: "app-server-control",
			Scratch: ".tmp cache log shell_snapshots thread-writer-locks tmp tui-thread-reference-capabilities",
		}},
		Project: []string{".codex/hooks.json", ".codex/config.toml"}, OwnProcess: "CODEX_EXEC_SERVER_URL=",
		Signs: []Path{codexHome}, RejectsComments: true, RejectsMark: true, WindowsShells: "powershell cmd",
		Entries: []Entry{
			{Form: GroupedHooks, File: codexHome + "/hooks.json", Key: "hooks", Events: "PreToolUse PostToolUse", Further: "SessionStart UserPromptSubmit Stop", JSON: usualHandler},
			// It warns of a longer time-out for this event.
			{Form: GroupedHooks, File: codexHome + "/hooks.json", Key: "hooks", Further: "SessionEnd", JSON: `{"type":"command","command":"$NATIVE","timeout":3}`},
			{Form: TOMLServer, File: codexHome + "/config.toml"},
		},
		Todo: "Start codex, type /hooks and trust guardian's hooks. Until then Codex skips them without a word.",
	},
	{
		Name: "gemini", Title: "Gemini CLI", Commands: "gemini", Variables: "GEMINI_CLI", Installs: "/@google/gemini-cli/",
		Folders: []Folder{{
			Path: geminiHome, Settings: "settings.json policies/", Logins: "oauth_creds.json .env",
			Transcripts: "tmp/*/chats tmp/*/checkpoints tmp/*/tool-outputs tmp/*/*.json", Records: "tmp history", Passes: true,
		}},
		Project: []string{".gemini/settings.json"}, Signs: []Path{geminiHome}, RejectsMark: true,
		Entries: []Entry{
			{Form: GroupedHooks, File: geminiHome + "/settings.json", Key: "hooks", Events: "BeforeTool AfterTool", Further: "SessionStart BeforeAgent AfterAgent SessionEnd", JSON: milliHandler},
			{Form: Server, File: geminiHome + "/settings.json", Key: "mcpServers", JSON: usualServer},
		},
		Todo:      "Trust each project's folder when Gemini CLI asks. It runs no hooks in an untrusted one.",
		OffSwitch: "hooksConfig.enabled=false", SwitchFiles: []Path{geminiHome + "/settings.json", ".gemini/settings.json"},
	},
	{
		Name: "antigravity", Title: "Antigravity CLI", Commands: "agy", Editors: "antigravity", Variables: "ANTIGRAVITY_AGENT",
		Folders: []Folder{
			{Path: "~/.gemini/config", Settings: "hooks.json", Shared: "mcp_config.json"},
			{Path: "~/.gemini/antigravity-cli", Transcripts: "brain/*/.system_generated conversations history.jsonl", Records: "brain conversations history.jsonl log cache"},
		},
		Project: []string{".agents/hooks.json", ".agent/hooks.json"}, Signs: []Path{"~/.gemini/antigravity-cli", "~/.gemini/config"}, RejectsComments: true,
		Entries: []Entry{
			{Form: GroupedHooks, File: "~/.gemini/config/hooks.json", Key: "guardian", Events: "PreToolUse PostToolUse", JSON: usualHandler},
			// It drops the whole file if these are in groups.
			{Form: Hooks, File: "~/.gemini/config/hooks.json", Key: "guardian", Further: "PreInvocation Stop", JSON: usualHandler},
			{Form: Server, File: "~/.gemini/config/mcp_config.json", Key: "mcpServers", JSON: usualServer},
		},
		OffSwitch: "guardian.enabled=false", SwitchFiles: []Path{"~/.gemini/config/hooks.json"},
	},
	{
		Name: "cursor", Title: "Cursor", Commands: "cursor-agent", Editors: "cursor", Variables: "CURSOR_AGENT", Installs: "/cursor-agent/versions/",
		Folders: []Folder{
			{Path: "~/.cursor", Settings: "hooks.json mcp.json", Records: "projects chats extensions", Passes: true, Databases: "ai-tracking"},
			{Path: "${CURSOR_CONFIG_DIR:-~/.cursor}", Transcripts: "chats projects/*/agent-transcripts"},
			{Path: appData + "/Cursor/User", Transcripts: "globalStorage/state.vscdb globalStorage/state.vscdb-wal"},
		},
		Project: []string{".cursor/hooks.json"}, Signs: []Path{"~/.cursor"}, WindowsShells: "powershell cmd",
		Entries: []Entry{
			{Form: VersionedHooks, File: "~/.cursor/hooks.json", Key: "hooks", Events: "beforeShellExecution postToolUse postToolUseFailure",
				Further: "sessionStart beforeSubmitPrompt stop sessionEnd", JSON: `{"command":"$NATIVE","timeout":30}`},
			{Form: VersionedHooks, File: "~/.cursor/hooks.json", Key: "hooks", Events: "preToolUse", JSON: `{"command":"$NATIVE","timeout":30,"matcher":"Read|Grep|Write|Delete"}`},
			{Form: Server, File: "~/.cursor/mcp.json", Key: "mcpServers", JSON: usualServer},
		},
	},
	{
		Name: "windsurf", Title: "Windsurf", Editors: "windsurf",
		Folders: []Folder{{Path: "~/.codeium/windsurf", Settings: "hooks.json mcp_config.json"}, {Path: "~/.windsurf", Transcripts: "transcripts"}},
		Project: []string{".windsurf/hooks.json", ".devin/hooks.json"}, Signs: []Path{"~/.codeium/windsurf"},
		Entries: []Entry{
			{Form: Hooks, File: "~/.codeium/windsurf/hooks.json", Key: "hooks", JSON: `{"command":"$NATIVE","powershell":"$POWERSHELL_STATUS","show_output":true}`,
				Events:  "pre_run_command pre_read_code pre_write_code post_run_command post_write_code",
				Further: "post_read_code post_mcp_tool_use pre_user_prompt post_cascade_response"},
			{Form: Server, File: "~/.codeium/windsurf/mcp_config.json", Key: "mcpServers", JSON: usualServer},
		},
	},
	{
		Name: "cline", Title: "Cline", Commands: "cline", Variables: "CLINE_ACTIVE", Installs: "/node_modules/cline/ /@cline/cli",
		Folders: []Folder{
			{Path: clineHome, Settings: "hooks/ data/settings/cline_mcp_settings.json", Transcripts: "data/sessions data/tasks data/db tasks"},
			{Path: clineHome + "/data", Logins: "secrets.json settings/providers.json", Records: "sessions settings state tasks workspaces",
				Passes: true, Scratch: "cache locks logs", Databases: "db"},
			{Path: "~/Documents/Cline", Settings: "Hooks/"},
			{Path: EditorProfile, Transcripts: clineTasks},
		},
		Project: []string{".clinerules/hooks/*", ".cline/hooks/*"}, OwnProcess: "CLINE_SESSION_BACKEND_MODE=local",
		Signs: []Path{clineHome, "~/Documents/Cline"},
		Entries: []Entry{
			// The CLI reads the editor extension's folder as well as its own.
			{Form: Scripts, File: clineHome + "/hooks", Prefer: []Path{"~/Documents/Cline/Hooks"}, Events: "PreToolUse PostToolUse",
				Further: "TaskStart TaskResume UserPromptSubmit TaskComplete TaskCancel"},
			{Form: Server, File: clineHome + "/data/settings/cline_mcp_settings.json", Key: "mcpServers", JSON: usualServer},
		},
		Todo: "Cline's CLI aborts its run when a hook denies a call, and shows no reason. 'guardian why' does. " +
			"If you use the editor extension, turn hooks on in its settings, and add the MCP server there.",
	},
	{
		Name: "opencode", Title: "OpenCode", Commands: "opencode", Variables: "OPENCODE", Installs: "/node_modules/opencode-",
		Folders: []Folder{
			{Path: xdgConfig + "/opencode", Settings: "plugins/ opencode.json opencode.jsonc", Records: ".gitignore package*.json"},
			{Path: xdgData + "/opencode", Logins: "auth.json", Transcripts: "*.db *.db-wal storage tool-output", Records: "snapshot storage",
				Passes: true, Scratch: "bin log tool-output"},
			{Path: xdgState + "/opencode", Passes: true, Scratch: "locks"},
		},
		Project: []string{".opencode/plugins/guardian.*"}, Cache: ".cache/opencode", Signs: []Path{xdgConfig + "/opencode"},
		Entries: []Entry{
			{Form: Plugin, File: xdgConfig + "/opencode/plugins/guardian.js", Key: "opencode"},
			{Form: Server, File: xdgConfig + "/opencode/opencode.json", Key: "mcp", JSON: localServer,
				Prefer: []Path{xdgConfig + "/opencode/opencode.json", xdgConfig + "/opencode/opencode.jsonc"}},
		},
	},
	{
		Name: "kilo", Title: "Kilo CLI", Commands: "kilo kilocode", Variables: "KILO_PID", Installs: "/@kilocode/cli",
		Folders: []Folder{
			{Path: xdgConfig + "/kilo", Settings: "plugins/", Shared: "kilo.json kilo.jsonc", Records: ".gitignore package*.json"},
			{Path: xdgData + "/kilo", Logins: "auth.json", Transcripts: "*.db *.db-wal storage tool-output", Records: "snapshot storage",
				Passes: true, Scratch: "bin log tool-output"},
			{Path: xdgState + "/kilo", Passes: true, Scratch: "locks"},
		},
		Project: []string{".kilo/plugins/guardian.*"}, Cache: ".cache/kilo", OwnProcess: "KILO_NO_DAEMON=1", Signs: []Path{xdgConfig + "/kilo"},
		Entries: []Entry{
			{Form: Plugin, File: xdgConfig + "/kilo/plugins/guardian.js", Key: "opencode"},
			{Form: Server, File: xdgConfig + "/kilo/kilo.json", Key: "mcp", JSON: localServer,
				Prefer: []Path{xdgConfig + "/kilo/kilo.json", xdgConfig + "/kilo/kilo.jsonc"}},
		},
	},
	{
		Name: "pi", Title: "Pi", Commands: "pi", Variables: "PI_CODING_AGENT", Installs: "/pi-coding-agent/",
		Folders: []Folder{{
			Path: piHome, Settings: "extensions/guardian.js", Shared: "settings.json mcp.json", Logins: "auth.json",
			Transcripts: "sessions", Records: "sessions bin *.lock auth.json settings.json models-store.json",
		}},
		Project: []string{".pi/settings.json"}, Signs: []Path{piHome},
		Entries: []Entry{
			{Form: Plugin, File: piHome + "/extensions/guardian.js", Key: "pi"},
			{Form: Server, File: piHome + "/mcp.json", Key: "mcpServers", JSON: `{"command":"$PROGRAM","args":["mcp"],"exposure":"direct"}`},
		},
	},
	{
		Name: "amp", Title: "Amp", Commands: "amp", Variables: "AMP_CURRENT_THREAD_ID", Installs: "/@sourcegraph/amp/ /@ampcode/cli",
		Folders: []Folder{
			{Path: xdgConfig + "/amp", Settings: "plugins/", Shared: "settings.json settings.jsonc"},
			{Path: xdgData + "/amp", Logins: "secrets.json", Transcripts: "threads history.jsonl", Records: "threads history.jsonl session.json device-id.json ide"},
		},
		Project: []string{".amp/plugins/guardian.*"}, Cache: ".cache/amp", Signs: []Path{xdgConfig + "/amp", xdgData + "/amp"},
		Entries: []Entry{
			{Form: Plugin, File: xdgConfig + "/amp/plugins/guardian.js", Key: "amp"},
			{Form: Server, File: xdgConfig + "/amp/settings.json", Key: "amp.mcpServers", JSON: usualServer,
				Prefer: []Path{xdgConfig + "/amp/settings.json", xdgConfig + "/amp/settings.jsonc"}},
		},
	},
	{
		// Its process is called Claude, and so is taken for Claude Code's.
		Name: "claude-desktop", Title: "Claude Desktop", Editors: "claude",
		Folders: []Folder{{Path: appData + "/Claude", Shared: "claude_desktop_config.json"}}, Signs: []Path{appData + "/Claude"},
		Entries: []Entry{{Form: Server, File: appData + "/Claude/claude_desktop_config.json", Key: "mcpServers", JSON: usualServer}},
		Todo:    "Claude Desktop has no hooks, so only what it does through guardian's tools or in a mount is guarded.",
	},
	{Name: "aider", Commands: "aider"},
	{Name: "crush", Commands: "crush"},
	{Name: "auggie", Commands: "auggie", Variables: "AUGMENT_AGENT"},
	{Name: "kiro", Commands: "kiro-cli", Editors: "kiro"},
	{Name: "zed", Editors: "zed zed-editor"},
	{Name: "goose", Variables: "GOOSE_TERMINAL"},
	{Name: "agent", Variables: "AI_AGENT"},
}
