package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/workspace"
	"github.com/guardian-fs/guardian/trash"
)

func TestRefusalsDoNotHideHowAHoldEnded(t *testing.T) {
	refusals := slices.Repeat([]trash.Note{{Kind: "refused"}}, 5)
	op := workspace.Operation{Operation: trash.Operation{
		UndoneBy: "rollback", Notes: slices.Concat(refusals, []trash.Note{{Kind: "held"}, {Kind: "denied"}}, refusals),
	}}
	entry := watched{}.text(80, func(out *page) { printOperation(out, "", op, nil) })
	if denied := strings.Index(entry, "denied"); denied < 0 || strings.Index(entry, "and 8 more notes") < denied {
		t.Errorf("the log says:\n%s", entry)
	}
	if row := (watched{}).text(80, func(out *page) { out.linef("%s", operationRow(out, "", op)) }); !strings.Contains(row, "denied") {
		t.Errorf("watch says: %s", row)
	}
}

func TestLogSaysWhenNothingChanged(t *testing.T) {
	entry := watched{}.text(80, func(out *page) { printOperation(out, "", workspace.Operation{}, nil) })
	if !strings.Contains(entry, "left everything as it was") {
		t.Errorf("the log says:\n%s", entry)
	}
}
