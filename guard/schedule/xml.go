package schedule

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/guardian-fs/guardian/guard/config"
)

// eachElement calls visit with the name and the text of each element, as it ends.
func eachElement(document []byte, visit func(name, text string)) error {
	document, err := config.DecodeText(document)
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(bytes.NewReader(document))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for text, elements := "", 0; ; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			text = ""
		case xml.CharData:
			text += string(token)
		case xml.EndElement:
			visit(token.Name.Local, strings.TrimSpace(text))
			text, elements = "", elements+1
		}
		switch {
		case errors.Is(err, io.EOF) && elements == 0 && strings.TrimSpace(text) != "":
			return errors.New("not XML")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func (r *reader) readLaunchd(ctx context.Context) {
	for _, folder := range [...]string{r.home + "/Library/LaunchAgents", r.system + "/Library/LaunchAgents", r.system + "/Library/LaunchDaemons"} {
		for _, file := range r.list(folder, ".plist") {
			var err error
			plist := r.content(file)
			if bytes.HasPrefix(plist, []byte("bplist")) {
				plist, err = r.run(ctx, plist, "plutil", "-convert", "xml1", "-o", "-", "-")
			}
			if err := errors.Join(err, r.parsePlist(file, plist)); err != nil {
				r.problems = append(r.problems, fmt.Errorf("%s: %w", file, err))
			}
		}
	}
}

func (r *reader) parsePlist(file string, plist []byte) error {
	key, values, all := "", map[string][]string{}, []string{}
	err := eachElement(plist, func(name, text string) {
		switch name {
		case "key":
			key = text
		case "string":
			values[key], all = append(values[key], text), append(all, text)
		}
	})
	s := r.add("the launchd job "+strings.TrimSuffix(path.Base(file), ".plist"), strings.Join(all, "\n"), "/")
	s.note(&s.job.runs, file)
	s.enter(strings.Join(values["WorkingDirectory"], ""))
	s.command(values["Program"])
	s.command(values["ProgramArguments"])
	return err
}

func (r *reader) readTasks(ctx context.Context) {
	output, err := r.run(ctx, nil, "schtasks", "/query", "/xml", "ONE")
	if err == nil {
		err = r.parseTasks(fromConsole(output))
	}
	r.problems = append(r.problems, err)
}

func (r *reader) parseTasks(document []byte) error {
	fields := map[string]string{}
	return eachElement(document, func(name, text string) {
		fields[name] = expandPercents(text)
		if name != "Exec" {
			return
		}
		command, dir := strings.Trim(fields["Command"], `"`), strings.Trim(fields["WorkingDirectory"], `"`)
		s := r.add("the scheduled task "+fields["URI"], command+"\n"+fields["Arguments"]+"\n"+dir, "C:/Windows/System32")
		s.enter(dir)
		s.note(&s.job.runs, command)
		s.command(append([]string{command}, quotedWords(fields["Arguments"])...))
		fields = map[string]string{"URI": fields["URI"]}
	})
}

func expandPercents(text string) string {
	parts := strings.Split(text, "%")
	expanded := parts[0]
	for i := 1; i < len(parts); i++ {
		if value := os.Getenv(parts[i]); value != "" && i+1 < len(parts) {
			i++
			expanded += value + parts[i]
		} else {
			expanded += "%" + parts[i]
		}
	}
	return expanded
}

func quotedWords(line string) (words []string) {
	for i, part := range strings.Split(line, `"`) {
		if i%2 == 1 {
			words = append(words, part)
		} else {
			words = append(words, strings.Fields(part)...)
		}
	}
	return words
}
