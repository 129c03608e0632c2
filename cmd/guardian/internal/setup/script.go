package setup

import (
	"bytes"
	"embed"
	"fmt"
	"strings"
)

// ownedMark is in every file that setup writes whole.
const ownedMark = "Written by guardian setup"

// script is a file that is guardian's alone.
type script struct {
	text    string
	advice  string // what to do when the name is taken
	further string // the event that it is for, if the agent is guarded without it
}

func (s script) add(content []byte) ([]byte, error) {
	switch {
	case len(content) == 0 || bytes.Contains(content, []byte(ownedMark)):
		return []byte(s.text), nil
	case bytes.Contains(content, []byte("guardian")):
		return content, nil // The user's own script calls the hook.
	case s.further != "":
		return content, nil
	}
	return nil, fmt.Errorf("holds a script that is not guardian's: %s", s.advice)
}

func (script) remove(content []byte) ([]byte, error) {
	if bytes.Contains(content, []byte(ownedMark)) {
		return nil, nil
	}
	return content, nil
}

func (h Host) scriptCommand() string {
	if h.Windows {
		return h.powerShellCommand()
	}
	return h.posixCommand()
}

// eventScript returns the suffix and content of a program that is named after an event.
func (h Host) eventScript() (string, script) {
	advice := fmt.Sprintf("have it pass its input to `%s` and print the answer", h.scriptCommand())
	if h.Windows {
		// Windows PowerShell needs the mark to read UTF-8, and pipes ASCII unless told.
		return ".ps1", script{advice: advice, text: byteOrderMark + "# " + ownedMark + ".\r\n" +
			"$OutputEncoding = [Console]::InputEncoding = [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)\r\n" +
			"[Console]::In.ReadToEnd() | " + h.powerShellCommand() + "\r\n"}
	}
	return "", script{advice: advice, text: "#!/bin/sh\n# " + ownedMark + ".\nexec " + h.posixCommand() + "\n"}
}

//go:embed plugins
var plugins embed.FS

// plugin joins what all plugins share with the part that is one agent's own.
func (h Host) plugin(agent, name string) script {
	common, _ := plugins.ReadFile("plugins/common.js")
	own, _ := plugins.ReadFile("plugins/" + name + ".js") // A test loads every agent's.
	filled := strings.NewReplacer(`"$PROGRAM"`, encode(h.Program), `"$AGENT"`, encode(agent)).Replace(string(common))
	return script{text: filled + "\n" + string(own), advice: "rename it"}
}
