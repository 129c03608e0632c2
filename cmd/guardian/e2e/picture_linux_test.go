package e2e

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/guardian-fs/guardian/guard/display"
)

var redraw = flag.Bool("redraw", false, "write the README's picture of watch anew")

// The picture's terminal in cells, and its measures in pixels.
const (
	pictureColumns, pictureRows = 92, 26
	cellWidth, cellHeight       = 9, 19
	pictureMargin               = 14
	pictureFile                 = "docs/watch.svg"
	paper, ink                  = "#16181d", "#dcdfe4"
)

// pictureScene is what an agent does before its bulk delete.
const pictureScene = `say 'Make the greeting warmer'
	call 'sed -i s/world/friend/ greet.sh'; call 'cp greet.sh welcome.sh'
	say 'Clean up what we no longer need'
	call 'mv main.go app.go'; call 'sed -i /Goodbye/d greet.sh'; call 'rm -rf src' || true`

// TestPictureOfWatch checks that the README's picture shows what the program does. With -redraw it makes the picture.
func TestPictureOfWatch(t *testing.T) {
	t.Parallel()
	r := exampleProject(t)
	r.Write(r.Path("work"), map[string]string{"greet.sh": "echo Hello, world\necho Goodbye\n"})
	r = r.In(r.Mount(r.Path("work"), r.Path("work-guarded"), "--hold-timeout", "2m").Point)
	agent := startConversation(r, "one", pictureScene)
	r.Eventually("the hold", func() bool { return len(historyHeld(r)) > 0 })

	watch := r.Env("TERM=xterm").AsPerson().StartSh(fmt.Sprintf("stty cols %d rows %d; exec guardian watch", pictureColumns, pictureRows))
	var picture string
	awaitPicture := func(text string) {
		r.Eventually("watch shows "+text, func() bool {
			picture = drawSVG(screenLines(watch.Output()))
			return strings.Contains(picture, text)
		})
	}
	awaitPicture("s/world/")
	watch.Type("GG") // off the hold, then to the oldest row
	awaitPicture("+echo Hello, friend")
	r.Guardian("deny", historyHeld(r)[0].ID).OK()
	agent.Wait().OK()

	if *redraw {
		mustSucceed(t, os.WriteFile("../../../"+pictureFile, []byte(picture), 0o644))
	}
	for name, svg := range map[string]string{"watch": picture, pictureFile: manualPage(t, pictureFile)} {
		for _, text := range []string{"HELD", "rm -rf src", "~/work-guarded", "it deletes more than 100 files", "+echo Hello, friend", "undo prompt"} {
			if !strings.Contains(svg, text) {
				t.Errorf("%s does not show %q", name, text)
			}
		}
		if strings.Contains(svg, "rig-") {
			t.Errorf("%s shows the test's scratch folder", name)
		}
	}
}

// screenLines returns the latest text of each row. watch draws a row whole: it goes there, erases it and writes it.
func screenLines(output string) []string {
	lines := make([]string, pictureRows)
	rowStart := regexp.MustCompile(`\x1b\[(\d+)H\x1b\[2K`)
	texts := rowStart.Split(strings.ReplaceAll(output, "\a", ""), -1)[1:]
	for i, start := range rowStart.FindAllStringSubmatch(output, -1) {
		row, _ := strconv.Atoi(start[1])
		lines[row-1] = texts[i]
	}
	return lines
}

// pen is the terminal's current style.
type pen struct {
	colour        string
	bold, reverse bool
}

func (p *pen) set(code string) {
	colours := map[string]string{"2": "#8b919c", "31": "#f0717a", "32": "#98c379", "33": "#e5c07b", "36": "#56b6c2"}
	switch code {
	case "0":
		*p = pen{colour: ink}
	case "1":
		p.bold = true
	case "7":
		p.reverse = true
	default:
		p.colour = colours[code]
	}
}

// write draws text at a cell. Its length is given, so that columns line up in any monospaced font.
func (p *pen) write(svg *strings.Builder, row, column int, text string) {
	x, y, width := pictureMargin+column*cellWidth, pictureMargin+row*cellHeight, display.Columns(text)*cellWidth
	colour, weight := p.colour, "normal"
	if p.reverse {
		fmt.Fprintf(svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x, y, width, cellHeight, colour)
		colour = paper
	}
	if p.bold {
		weight = "bold"
	}
	if strings.TrimSpace(text) != "" {
		fmt.Fprintf(svg, `<text x="%d" y="%d" textLength="%d" fill="%s" font-weight="%s" xml:space="preserve">%s</text>`+"\n",
			x, y+cellHeight-5, width, colour, weight, html.EscapeString(text))
	}
}

func drawSVG(lines []string) string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="14.95">`+"\n"+`<rect width="%[1]d" height="%[2]d" rx="8" fill="%s"/>`+"\n",
		pictureColumns*cellWidth+2*pictureMargin, pictureRows*cellHeight+2*pictureMargin, paper)
	styleOrText := regexp.MustCompile(`\x1b\[(\d+)m|[^\x1b]+`)
	for row, line := range lines {
		style, column := pen{colour: ink}, 0
		for _, part := range styleOrText.FindAllStringSubmatch(line, -1) {
			text, code := part[0], part[1]
			if code != "" {
				style.set(code)
				continue
			}
			style.write(&svg, row, column, text)
			column += display.Columns(text)
		}
	}
	return svg.String() + "</svg>\n"
}
