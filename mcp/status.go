package mcp

import (
	"slices"

	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

type status struct {
	Mounts     []mount     `json:"mounts" jsonschema:"In a running mount, every delete and overwrite by any program can be undone."`
	Held       []hold      `json:"held" jsonschema:"What waits for the user to run: guardian confirm ID."`
	Refusals   []event     `json:"refusals" jsonschema:"The latest refusals, holds and answers, newest first."`
	Precious   trash.Tally `json:"precious" jsonschema:"In the trash until a person purges it."`
	Disposable trash.Tally `json:"disposable" jsonschema:"In the trash until it expires."`
	ConfirmBy  string      `json:"confirmBy" jsonschema:"person, or anyone if confirm: true is enough."`
	Problems   []string    `json:"problems,omitempty"`
}

type mount struct {
	Source     string `json:"source"`
	Mountpoint string `json:"mountpoint"`
	Running    bool   `json:"running"`
}

type hold struct {
	ID      string `json:"id"`
	Command string `json:"command"`
	Reason  string `json:"reason"`
	Time    string `json:"time"`
	Waiting bool   `json:"waiting" jsonschema:"The command is suspended now. Otherwise it can be run again once confirmed."`
}

type event struct {
	Time    string `json:"time"`
	Kind    string `json:"kind"`
	Command string `json:"command,omitempty"`
	Reason  string `json:"reason"`
	Instead string `json:"instead,omitempty"`
}

func guardianStatus(c *call, _ struct{}) (status, error) {
	found := c.Status(c.ctx)
	out := status{Mounts: []mount{}, Held: []hold{}, ConfirmBy: string(c.server.ConfirmBy)}
	sources := []string{c.WorkRoot()}
	for _, state := range found.Workspaces {
		out.add(state)
		sources = append(sources, state.In.Source)
	}
	for _, held := range found.Held[:min(len(found.Held), listedHolds)] {
		out.Held = append(out.Held, hold{held.ID, shorten(held.Command), held.Reason, timestamp(held.Time), held.Waiting()})
	}
	out.Refusals = recentEvents(sources)
	return out, nil
}

func (s *status) add(state workspace.State) {
	for _, m := range state.Mounts {
		s.Mounts = append(s.Mounts, mount{m.Source, m.Point, m.Live})
	}
	s.Precious.Add(state.Usage.Precious)
	s.Disposable.Add(state.Usage.Disposable)
	if state.Err != nil {
		s.Problems = append(s.Problems, state.Err.Error())
	}
}

func recentEvents(sources []string) []event {
	events := []event{}
	for _, n := range notice.Recent("", "", 50*listedNotices) {
		if len(events) < listedNotices && (n.Workspace == "" || slices.Contains(sources, n.Workspace)) {
			events = append(events, event{timestamp(n.Time), string(n.Kind), shorten(n.Command), n.Reason, n.Instead})
		}
	}
	return events
}
