package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// progressInterval is how often a long call tells the client that it goes on.
const progressInterval = time.Second

// effect is what a tool's annotations promise.
type effect int

const (
	readsOnly effect = 1 << iota
	idempotent
	openWorld
	changes effect = 0
)

type tool struct {
	definition protocol.Tool
	run        func(*call) (any, error)
}

// newTool makes a tool of a function, whose argument and result types give its schemas.
func newTool[In, Out any](name, title string, effects effect, description string, run func(*call, In) (Out, error)) tool {
	input := schemaOf[In]()
	definition := protocol.NewToolWithRawSchema(name, description, mustMarshal(input))
	definition.RawOutputSchema = mustMarshal(schemaOf[Out]())
	definition.Annotations = protocol.ToolAnnotation{
		Title: title, ReadOnlyHint: new(effects&readsOnly != 0), DestructiveHint: new(effects&readsOnly == 0),
		IdempotentHint: new(effects&(readsOnly|idempotent) != 0), OpenWorldHint: new(effects&openWorld != 0),
	}
	return tool{definition, func(c *call) (any, error) {
		var in In
		if err := decodeArguments(c.request.Params.Arguments, input, &in); err != nil {
			return nil, fmt.Errorf("wrong arguments for %s: %w", name, err)
		}
		return run(c, in)
	}}
}

// call is one call of a tool.
type call struct {
	*workspace.Selection
	server  *Server
	request protocol.CallToolRequest
	// cancelled ends when the client gives up. Only waiting heeds it: a change
	// that has begun runs on under ctx, so that it is whole and truly reported.
	cancelled, ctx context.Context
	doing          atomic.Pointer[string]
}

func (s *Server) handler(t tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		defer s.bulk.claim(request.GetString("content", "")) // A call that is refused early would leave it in memory.
		selection, err := s.selection()
		if err != nil {
			return failed(err), nil
		}
		c := &call{Selection: selection, server: s, request: request, cancelled: ctx, ctx: context.WithoutCancel(ctx)}
		defer c.reportProgress()()
		out, err := t.run(c)
		if q, asking := errors.AsType[*question](err); asking {
			return q.result, selection.Close()
		}
		if err := errors.Join(c.refusalOf(err), selection.Close()); err != nil {
			return failed(err), nil
		}
		return succeeded(out), nil
	}
}

func failed(err error) *protocol.CallToolResult {
	return protocol.NewToolResultError(display.Lines(err.Error()))
}

// succeeded gives a result as structure and as text, which is its JSON except for a command's. Some clients
// show a model only the text and some only the structure, so both must say everything.
func succeeded(out any) *protocol.CallToolResult {
	if command, ok := out.(executed); ok {
		text, isError := command.narrate()
		result := protocol.NewToolResultStructured(out, text)
		result.IsError = isError
		return result
	}
	return protocol.NewToolResultStructured(out, string(mustMarshal(out)))
}

// mustMarshal is for this package's own types, which always encode.
func mustMarshal(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(buffer.Bytes())
}

// say sets the message of the progress reports.
func (c *call) say(format string, args ...any) { c.doing.Store(new(fmt.Sprintf(format, args...))) }

// reportProgress counts seconds, since progress must only grow and most work has no known end.
func (c *call) reportProgress() (stop func()) {
	meta := c.request.Params.Meta
	if meta == nil || meta.ProgressToken == nil {
		return func() {}
	}
	c.say("%s is running", c.request.Params.Name)
	ctx, cancel := context.WithCancel(c.cancelled)
	go func() {
		ticker := time.NewTicker(progressInterval)
		defer ticker.Stop()
		for seconds := 1; ; seconds++ {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				// A report that finds the queue full is replaced by the next.
				_ = c.server.protocol.SendNotificationToClient(ctx, "notifications/progress",
					map[string]any{"progressToken": meta.ProgressToken, "progress": seconds, "message": *c.doing.Load()})
			}
		}
	}()
	return cancel
}

// shorten cuts a command line to what a list needs.
func shorten(text string) string { return display.Text(display.Shorten(text, 200)) }

func timestamp(t time.Time) string { return t.Format(time.RFC3339) }
