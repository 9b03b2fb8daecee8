// Package tui shows a run's events: as a wizard, as plain lines or as JSON.
package tui

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// printable makes one line of text that cannot steer the terminal. Colours are
// dropped; every other control character is spelt out.
func printable(text string) string {
	if isPlainASCII(text) {
		return text
	}
	var line strings.Builder
	for _, r := range colourCode.ReplaceAllString(text, "") {
		switch {
		case r == '\t':
			line.WriteString("    ")
		case r == '\n':
			line.WriteByte(' ')
		case r < ' ':
			line.WriteString("^" + string(r+'@'))
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&line, "<U+%04X>", r)
		default:
			line.WriteRune(r)
		}
	}
	return line.String()
}

func isPlainASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// paragraph is printable for text that keeps its lines.
func paragraph(indent, text string, style lipgloss.Style) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, indent+style.Render(printable(strings.TrimRight(line, "\r\n"))))
	}
	return lines
}

// toolOutput is paragraph for what a tool has printed, which the step's log has in full.
func toolOutput(indent, text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, indent+printable(shortened(strings.TrimRight(line, "\r\n"))))
	}
	return lines
}

// wrap breaks lines at width, keeping each one's indent.
func wrap(lines []string, width int) []string {
	var wrapped []string
	for _, line := range lines {
		if displayWidth(line) <= width {
			wrapped = append(wrapped, line)
			continue
		}
		text := strings.TrimLeft(line, " ")
		indent := strings.Repeat(" ", min(len(line)-len(text), max(0, width/2)))
		for part := range strings.SplitSeq(wrapAtSpaces(text, width-len(indent)), "\n") {
			wrapped = append(wrapped, indent+part)
		}
	}
	return wrapped
}

// wrapAtSpaces keeps flags and names whole, which Lip Gloss would break at their hyphens.
func wrapAtSpaces(text string, width int) string {
	const unbreakable = "\u2011"
	return strings.ReplaceAll(lipgloss.Wrap(strings.ReplaceAll(text, "-", unbreakable), max(1, width), ""), unbreakable, "-")
}

// labelled wraps lines in a column to the right of a label.
func labelled(label string, column int, lines []string, width int) []string {
	lines = wrap(lines, width-column)
	for i, line := range lines {
		lines[i], label = pad(label, column)+line, ""
	}
	return lines
}

// fill makes exactly height lines of them.
func fill(lines []string, height int) []string {
	return slices.Concat(lines, make([]string, max(0, height-len(lines))))[:height]
}

func displayWidth(text string) int { return ansi.StringWidth(text) }

// widest is the width of a column that has a cell for each item.
func widest[T any](items []T, cell func(T) string) (width int) {
	for _, item := range items {
		width = max(width, displayWidth(cell(item)))
	}
	return width
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-displayWidth(text)))
}

func cut(text string, width int) string { return ansi.Truncate(text, max(0, width), "…") }

// cutStart is cut for a text whose end says the most.
func cutStart(text string, width int) string {
	shown := text
	// A wide character at the cut takes one column more.
	for over := displayWidth(text) - width; over > 0 && width > 0 && displayWidth(shown) > width; over++ {
		shown = ansi.TruncateLeft(text, over+1, "…")
	}
	return shown
}

// spread puts right at the right edge, and cuts left to fit.
func spread(left, right string, width int) string {
	room := width - displayWidth(right)
	return pad(cut(left, room-1), room) + right
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func duration(seconds float64) string {
	if seconds < 59.95 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds+0.5) * time.Second).String()
}

func size(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%.0f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// writeLines ignores errors: a run goes on when nobody reads it.
func writeLines(out io.Writer, lines []string) {
	if len(lines) > 0 {
		_, _ = io.WriteString(out, strings.Join(lines, "\n")+"\n")
	}
}
