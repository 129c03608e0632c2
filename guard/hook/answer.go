package hook

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/guardian-fs/guardian/guard/known"
)

// stance is what the hook tells the client to do.
type stance int

const (
	pass stance = iota // no opinion; a text is context for the model
	ask
	deny
)

// answer is a decision, before it is put in a client's format.
type answer struct {
	stance stance
	text   string
}

// Reply is what the hook's process prints and exits with.
type Reply struct {
	Stdout, Stderr string
	Status         int
}

func (r Reply) String() string {
	return fmt.Sprintf("exit status %d and %q", r.Status, r.Stdout+r.Stderr)
}

// reply puts an answer in the client's format.
func (c *call) reply(a answer) Reply {
	format := c.denial
	if a.text != "" {
		a.text = known.Mask(a.text) // A reason may quote the command.
	}
	switch {
	case c.maskedOutput != "":
		return c.replaceResult(a.text)
	case a.text == "", a.stance == pass && c.takesNoContext:
		return Reply{}
	case c.byStatus && (a.stance != pass || c.phase == after):
		return Reply{Stderr: a.text + "\n", Status: 2}
	case c.byStatus:
		return Reply{Stdout: a.text + "\n"}
	case a.stance == pass:
		format = c.context
	case a.stance == ask:
		format = strings.Replace(format, `"deny"`, `"ask"`, 1)
	}
	return Reply{Stdout: c.fillAnswer(format, "$TEXT", a.text)}
}

// fillAnswer is fill for the start of an answer, which also has the event and any message for the person.
func (c *call) fillAnswer(format string, pairs ...string) string {
	if c.showsMessages && c.forPerson != "" {
		format = `{"systemMessage":$MESSAGE,` + format[1:]
	}
	return fill(format, append(pairs, "$MESSAGE", c.forPerson, "$EVENT", c.event)...)
}

// fill makes a line of JSON from a format and pairs of a placeholder and its text.
func fill(format string, pairs ...string) string {
	for i := 1; i < len(pairs); i += 2 {
		encoded, _ := json.Marshal(pairs[i]) // A string always encodes.
		pairs[i] = string(encoded)
	}
	return strings.NewReplacer(pairs...).Replace(format) + "\n"
}

// Sample returns the payload with which a client announces a shell command.
func Sample(client Client, dir, command string) string {
	return fill(protocolOf(client).sample, "$CLIENT", string(client), "$DIR", dir, "$COMMAND", command)
}

// Denies reports whether the client would take the reply to a [Sample] for a denial.
func (r Reply) Denies(client Client) bool {
	p := protocolOf(client)
	if p.byStatus {
		return r.Status == 2 && r.Stderr != ""
	}
	pattern := strings.ReplaceAll(regexp.QuoteMeta(p.denial), `\$TEXT`, `".+"`)
	return r.Status == 0 && regexp.MustCompile(`^`+pattern+`\s*$`).MatchString(r.Stdout)
}
