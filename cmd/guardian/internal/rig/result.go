package rig

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Result is how a command ended. Its checks stop the test, and can be chained.
type Result struct {
	Status         int // 128 plus the signal's number, if one killed it
	Stdout, Stderr string

	t    testing.TB
	line string
}

// Output returns both streams.
func (r *Result) Output() string { return r.Stdout + r.Stderr }

func (r *Result) String() string {
	return fmt.Sprintf("$ %s\n%s[exit status %d]", r.line, r.Output(), r.Status)
}

func (r *Result) require(holds bool, format string, args ...any) *Result {
	r.t.Helper()
	if !holds {
		r.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), r)
	}
	return r
}

// OK requires success.
func (r *Result) OK() *Result {
	r.t.Helper()
	return r.require(r.Status == 0, "the command failed")
}

// Fails requires failure, with each of these texts in the output.
func (r *Result) Fails(texts ...string) *Result {
	r.t.Helper()
	return r.require(r.Status != 0, "the command should have failed").Says(texts...)
}

// Says requires each of these texts in the output.
func (r *Result) Says(texts ...string) *Result {
	r.t.Helper()
	for _, text := range texts {
		r.require(strings.Contains(r.Output(), text), "the output lacks %q", text)
	}
	return r
}

// Omits requires that none of these texts is in the output.
func (r *Result) Omits(texts ...string) *Result {
	r.t.Helper()
	for _, text := range texts {
		r.require(!strings.Contains(r.Output(), text), "the output has %q", text)
	}
	return r
}

// JSON decodes standard output.
func (r *Result) JSON(into any) *Result {
	r.t.Helper()
	err := json.Unmarshal([]byte(r.Stdout), into)
	return r.require(err == nil, "bad JSON: %v", err)
}
