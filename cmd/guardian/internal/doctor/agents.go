package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/guardian-fs/guardian/cmd/guardian/internal/setup"
	"github.com/guardian-fs/guardian/guard/hook"
)

// The commands that a hook is asked about. Neither is run.
const (
	blockedCommand  = "guardian confirm doctor-test"
	ordinaryCommand = "echo hello"
)

func examineAgents(root string) []Check {
	host, err := setup.ThisHost()
	if err != nil {
		return []Check{{"agents", Failure, err.Error(), "install guardian, and run doctor from there"}}
	}
	var checks []Check
	for _, agent := range host.Installed() {
		checks = append(checks, examineAgent(host, agent, root)...)
	}
	if len(checks) == 0 {
		return []Check{{"agents", Warning, "found no coding agent", "install one, then run: guardian setup"}}
	}
	return checks
}

func examineAgent(host setup.Host, agent setup.Agent, root string) []Check {
	found := host.Inspect(agent, root)
	var checks []Check
	for _, problem := range found.Problems {
		checks = append(checks, Check{agent.Name, Failure, problem.What, problem.Fix})
	}
	detail := "the MCP server is registered; this agent has no hooks"
	for _, words := range found.Hooks {
		detail = "the hook is switched on, denies a blocked command and passes an ordinary one"
		if problem := tryHook(words, hook.Client(agent.Name), root); problem != nil {
			checks = append(checks, Check{agent.Name, Failure, problem.What, problem.Fix})
			break
		}
	}
	if len(checks) == 0 && len(found.Lacks) > 0 {
		detail += ", but the log cannot show prompts under their text. A new setup would add " + strings.Join(found.Lacks, ", ")
		return []Check{{agent.Name, Warning, detail, "guardian setup " + agent.Name}}
	}
	if len(checks) == 0 {
		return []Check{{agent.Name, OK, detail, ""}}
	}
	return checks
}

func tryHook(words []string, client hook.Client, root string) *setup.Problem {
	again := fmt.Sprintf("guardian setup --remove %s, then guardian setup %[1]s", client)
	blocked, err := caller{dir: root}.call(hook.Sample(client, root, blockedCommand), words...)
	switch {
	case err != nil:
		return &setup.Problem{What: "the hook does not run: " + err.Error(), Fix: again}
	case !blocked.Denies(client):
		return &setup.Problem{What: fmt.Sprintf("the hook does not deny a blocked command: %s answered with %v", filepath.Base(words[0]), blocked),
			Fix: "remove any exception for guardian's own commands from your settings; or " + again}
	}
	ordinary, err := caller{dir: root}.call(hook.Sample(client, root, ordinaryCommand), words...)
	if err != nil || ordinary.Status != 0 || ordinary.Denies(client) {
		return &setup.Problem{What: fmt.Sprintf("the hook stops '%s': it answered with %v", ordinaryCommand, ordinary),
			Fix: "correct the setting or rule that the answer names"}
	}
	return nil
}

// examineHookLog reports what the hook could not tell anyone at the time.
func examineHookLog(path string, now time.Time) (checks []Check) {
	const recent = 7 * 24 * time.Hour
	content, _ := os.ReadFile(path) // There is none until something goes wrong.
	var faults, tools []string
	for line := range strings.Lines(string(content)) {
		stamp, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		if tool, isTool := strings.CutPrefix(text, hook.UnknownTool+": "); isTool {
			tools = append(tools, tool)
		} else if when, err := time.Parse(time.RFC3339, stamp); err == nil && now.Sub(when) < recent {
			faults = append(faults, text)
		}
	}
	if len(faults) > 0 {
		checks = append(checks, Check{"hook log", Warning, fmt.Sprintf("faults in the last 7 days: %d; the latest: %.200s", len(faults), faults[len(faults)-1]),
			"read " + path + "; if an agent's input is unreadable, update guardian. Delete the file to clear this warning"})
	}
	if len(tools) > 0 {
		checks = append(checks, Check{"tools", Warning, "the hook has met tools that it does not know: " + strings.Join(tools, ", "),
			"if one that is not checked changes files, update guardian or work in a mount. Delete " + path + " to clear this warning"})
	}
	return checks
}
