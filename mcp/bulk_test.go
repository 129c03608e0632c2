package mcp

import (
	"strings"
	"testing"
)

func TestARefusedWriteLeavesNoContentInMemory(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Chdir(t.TempDir())
	s := New(Options{})
	message := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"safe_write","arguments":{"path":7,"content":"` +
		strings.Repeat("x", bulkySize) + `"}}}`
	light := s.bulk.setAside([]byte(message))
	if answer := string(mustMarshal(s.protocol.HandleMessage(t.Context(), light))); len(light) > 200 || !strings.Contains(answer, `"isError":true`) {
		t.Fatalf("%d bytes were answered with %s", len(light), answer)
	}
	for token := range s.bulk.byToken.Range {
		t.Errorf("%v is still held", token)
	}
}
