// Package tui shows a run's events: as a wizard, as plain lines or as JSON.
package tui

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"
	"unicode"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/tfhatch/tfhatch/runner"
)

// styles use the terminal's own palette, so they suit light and dark
// backgrounds. The zero value is for plain text.
type styles struct {
	strong, faint, good, bad, warn, accent lipgloss.Style
}

func colouredStyles() styles {
	plain := lipgloss.NewStyle()
	return styles{
		strong: plain.Bold(true), faint: plain.Faint(true), good: plain.Foreground(lipgloss.Green),
		bad: plain.Foreground(lipgloss.Red).Bold(true), warn: plain.Foreground(lipgloss.Yellow), accent: plain.Foreground(lipgloss.Cyan),
	}
}

// mark tells a status by shape, so that colour is never the only sign.
func (s styles) mark(status runner.Status) string {
	switch status {
	case runner.Done, runner.AlreadyDone:
		return s.good.Render("✓")
	case runner.Skipped:
		return s.faint.Render("–")
	case runner.Failed:
		return s.bad.Render("✗")
	case runner.Interrupted:
		return s.warn.Render("■")
	case runner.Running:
		return s.accent.Render("›")
	default:
		return s.faint.Render("·")
	}
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// printable makes one line of text that cannot steer the terminal. Colours are
// dropped; every other control character is spelt out.
func printable(text string) string {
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

// paragraph is printable for text that keeps its lines.
func paragraph(indent, text string, style lipgloss.Style) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, indent+style.Render(printable(strings.TrimRight(line, "\r\n"))))
	}
	return lines
}

// wrap breaks lines at width, keeping each one's indent.
func wrap(lines []string, width int) []string {
	var wrapped []string
	for _, line := range lines {
		text := strings.TrimLeft(line, " ")
		indent := strings.Repeat(" ", min(len(line)-len(text), width/2))
		for part := range strings.SplitSeq(lipgloss.Wrap(text, max(1, width-len(indent)), ""), "\n") {
			wrapped = append(wrapped, indent+part)
		}
	}
	return wrapped
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

func cut(text string, width int) string { return ansi.Truncate(text, max(0, width), "…") }

// spread puts right at the right edge, and cuts left to fit.
func spread(left, right string, width int) string {
	room := width - ansi.StringWidth(right)
	return pad(cut(left, room-1), room) + right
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
