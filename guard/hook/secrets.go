package hook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/tidwall/gjson"

	"github.com/guardian-fs/guardian/guard/consent"
	"github.com/guardian-fs/guardian/guard/display"
	"github.com/guardian-fs/guardian/guard/known"
	"github.com/guardian-fs/guardian/guard/notice"
	"github.com/guardian-fs/guardian/guard/notify"
	"github.com/guardian-fs/guardian/guard/records"
	"github.com/guardian-fs/guardian/guard/secrets"
	"github.com/guardian-fs/guardian/guard/workspace"
)

// No list of the commands that print a secret can be complete, so each tool's output is searched for the values themselves.

// outputKeys are where the clients put a tool's result, or its error.
const outputKeys = "tool_response tool_output toolResult tool_result.output tool_result postToolUse.result error error_message"

// replacement is how a client lets a hook put another result in the place of a tool's.
type replacement struct {
	// format is the whole answer. $RESULT is the masked result in the shape that it came in,
	// $OUTPUT its text followed by the hook's own, and $TEXT the hook's own alone.
	format string
	// text lists the paths at which a result that is an object may have its text.
	text string
}

// exposures has the values of which a session's person has lately been notified.
var exposures = records.Folder[struct{}]{Name: "exposures", Life: 10 * time.Minute}

// learnSecrets must come before anything of the event is recorded.
func (c *call) learnSecrets() {
	isNeeded := c.phase == sessionStart || c.phase == prompted || c.phase == after || c.phase == before && c.mayChange()
	if !isNeeded {
		return
	}
	var err error
	c.secrets, err = within(stateLimit, func() (known.Values, error) { return known.Around(c.dir), nil })
	if err != nil { // A hold may have locked the project's folder.
		logFault("could not read the project's secrets", err)
		c.secrets = known.Values{Finder: known.All(), Root: c.dir}
		return
	}
	c.root = c.secrets.Root
}

// guardOutput adds to the answer after a tool, if its output holds a known value.
func (c *call) guardOutput(a answer) answer {
	if len(c.actions) > 0 && c.actions[0].verb == writes {
		return a // Clients send the hook an edited file whole, and the model only a word of success.
	}
	masked, found := c.maskJSON(c.output.Raw)
	if len(found) == 0 {
		return a
	}
	var names []string
	for _, value := range found {
		names = append(names, display.Text(value.String()))
	}
	listed := display.Shorten(strings.Join(names, ", "), 500)
	var text string
	if c.canReplace() {
		c.maskedOutput = masked
		text = fmt.Sprintf("guardian masked the value of %s in this output, as %s. Do not try to see it another way, "+
			"and never write that marker to a file. Programs can read the value themselves.", listed, found[0].Marker())
	} else {
		c.tellOfExposure(listed, found[0])
		text = fmt.Sprintf("guardian: this output showed the secret value of %s. Do not repeat it in an answer, a command or a file. "+
			"Tell the user, by the key's name, that it was exposed.", listed)
	}
	a.text = strings.TrimSpace(a.text + "\n" + text)
	return a
}

// canReplace is false after a failure, for which no client takes another result.
func (c *call) canReplace() bool {
	failed := strings.HasSuffix(c.event, "Failure") || c.event == "" && !c.output.IsObject()
	return c.replaces.format != "" && !failed
}

// mentionsSecret reports whether a JSON text holds a known value or its marker, neither of which spans lines.
func (c *call) mentionsSecret(raw string) bool {
	for lines := range unescapedLines(raw) {
		text := unsafe.String(unsafe.SliceData(lines), len(lines)) // Nothing keeps it.
		if len(c.secrets.Find(text))+len(c.secrets.Markers(text)) > 0 {
			return true
		}
	}
	return false
}

// maskJSON marks the known values in each string of a JSON text, and returns one fingerprint for each key.
func (c *call) maskJSON(raw string) (masked string, found []secrets.Fingerprint) {
	if !c.mentionsSecret(raw) {
		return raw, nil
	}
	var out strings.Builder
	done, allowed := 0, map[string]bool{}
	isAllowed := func(m secrets.Match) bool {
		if _, asked := allowed[m.File]; !asked {
			allowed[m.File] = c.personAllowed(m.File)
		}
		return allowed[m.File]
	}
	seen := map[string]bool{}
	for start, literal := range jsonStrings(raw) {
		text := gjson.Parse(literal).Str
		matches := slices.DeleteFunc(c.secrets.Find(text), isAllowed)
		if len(matches) == 0 {
			continue
		}
		encoded, _ := json.Marshal(secrets.Mark(text, matches)) // A string always encodes.
		out.WriteString(raw[done:start])
		out.Write(encoded)
		done = start + len(literal)
		for _, m := range matches {
			if !seen[m.Key] {
				seen[m.Key], found = true, append(found, m.Fingerprint)
			}
		}
	}
	if len(found) == 0 {
		return raw, nil
	}
	return out.String() + raw[done:], found
}

// personAllowed reports whether `guardian allow` has opened a secret file to the agent.
func (c *call) personAllowed(file string) bool {
	approvals := consent.UserRecords()
	if file == secrets.Environment || len(approvals.Allowances()) == 0 {
		return false
	}
	in, path, err := workspace.ForPath(c.secrets.Root, localPath(file))
	return err == nil && approvals.Allowed(filepath.Join(in.Source, filepath.FromSlash(path)))
}

func (c *call) tellOfExposure(listed string, first secrets.Fingerprint) {
	n := notice.Notice{
		Kind: notice.Exposed, Workspace: c.secrets.Root, Path: first.File, Command: c.describe(), Agent: string(c.client),
		Reason:  "the agent was shown the value of " + listed,
		Instead: "Replace that secret: it is in the agent's transcript, and has gone to the model's provider.",
	}
	if in, _, err := workspace.ForPath(c.dir, "."); err == nil {
		n.Workspace = in.Source
	}
	c.forPerson = strings.TrimSpace(c.forPerson + "\nguardian: " + n.String())
	if err := notice.Post(n); err != nil {
		logFault("could not record an exposed secret", err)
	}
	if name := fmt.Sprintf("%x", first.Sum); !exposures.Has(name) {
		_ = exposures.Stamp(name) // At worst the person is notified twice.
		notify.Send(n)
	}
}

// replaceResult returns the answer that gives the model the masked result.
func (c *call) replaceResult(text string) Reply {
	result := gjson.Parse(c.maskedOutput)
	output := cmp.Or(result.Str, fieldsOf(result).find(c.replaces.text).Str, result.Raw)
	head, tail, takesResult := strings.Cut(c.replaces.format, "$RESULT")
	if !takesResult {
		return Reply{Stdout: c.fillAnswer(head, "$TEXT", text, "$OUTPUT", output+"\n\n"+text)}
	}
	return Reply{Stdout: strings.TrimSpace(c.fillAnswer(head, "$TEXT", text)) + c.maskedOutput + tail + "\n"}
}

// writtenText returns all the text in the input of a tool that writes, or "" if it gives the screen nothing to object to.
func (c *call) writtenText() string {
	if !c.mentionsSecret(c.input.Raw) {
		return ""
	}
	var text strings.Builder
	for _, literal := range jsonStrings(c.input.Raw) {
		text.WriteString(gjson.Parse(literal).Str)
		text.WriteByte('\n')
	}
	return text.String()
}
