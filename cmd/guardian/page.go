package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/guardian-fs/guardian/guard/display"
)

// style is the parameter of an SGR escape sequence.
type style string

const (
	styleNone   style = ""
	styleBold   style = "1"
	styleFaint  style = "2"
	styleRed    style = "31"
	styleGreen  style = "32"
	styleYellow style = "33"
	styleCyan   style = "36"
)

// pipeWidth is how long a line may grow where no terminal sets the limit.
const pipeWidth = 200

// page is buffered output for people. Text from users must reach it through package display.
type page struct {
	*bufio.Writer
	terminal, colour bool
	width            int
}

func newPage(w io.Writer) *page {
	p := &page{Writer: bufio.NewWriterSize(w, 64<<10), terminal: isTerminal(w), width: pipeWidth}
	if !p.terminal {
		return p
	}
	p.width = 80
	if columns, _, err := term.GetSize(int(w.(*os.File).Fd())); err == nil && columns > 0 {
		p.width = columns
	}
	// The old Windows console would print the escapes.
	capable := runtime.GOOS != "windows" || os.Getenv("WT_SESSION")+os.Getenv("TERM")+os.Getenv("TERM_PROGRAM") != ""
	p.colour = capable && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return p
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (p *page) linef(format string, args ...any) {
	fmt.Fprintln(p, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

func (p *page) paint(s style, text string) string {
	if !p.colour || s == styleNone || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// fit shortens text to what is left of a line after used columns.
func (p *page) fit(used int, text string) string {
	room := max(p.width-used, 12)
	if display.Columns(text) <= room {
		return text
	}
	for i, r := range text {
		room -= display.RuneColumns(r)
		if room < 1 {
			return text[:i] + "…"
		}
	}
	return text
}

// paragraph prints text after a label that is indent columns wide, wrapped at spaces.
func (p *page) paragraph(label string, indent int, s style, text string) {
	line := ""
	for word := range strings.SplitSeq(text, " ") {
		if line != "" && indent+display.Columns(line)+1+display.Columns(word) > p.width {
			p.linef("%s%s", label, p.paint(s, line))
			label, line = strings.Repeat(" ", indent), ""
		}
		if line != "" {
			line += " "
		}
		line += word
	}
	p.linef("%s%s", label, p.paint(s, line))
}

func padRight(text string, to int) string {
	return text + strings.Repeat(" ", max(to-display.Columns(text), 0))
}

// ago says when something happened, in at most ten columns.
func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Second:
		return "just now"
	case age < time.Minute:
		return fmt.Sprintf("%ds ago", int(age.Seconds()))
	case age < time.Hour:
		return fmt.Sprintf("%dm ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%dh ago", int(age.Hours()))
	case age < 30*24*time.Hour:
		return fmt.Sprintf("%dd ago", int(age.Hours()/24))
	}
	return t.Format(time.DateOnly)
}

func isToday(t time.Time) bool { return t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) }

// clockTime leaves out the date for today.
func clockTime(t time.Time) string {
	t = t.Local()
	if isToday(t) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

// listedLines is how many lines of a list a report shows before it counts the rest.
const listedLines = 10

func printSome[T any](out *page, heading string, list []T, line func(T) string) {
	if len(list) == 0 {
		return
	}
	out.linef("%s", heading)
	for _, element := range list[:min(len(list), listedLines)] {
		out.linef("  %s", line(element))
	}
	if more := len(list) - listedLines; more > 0 {
		out.linef("  and %d more", more)
	}
}
