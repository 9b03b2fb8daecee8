package tui

import (
	"io"

	"charm.land/lipgloss/v2"

	"github.com/tfhatch/tfhatch/runner"
)

// WriteReport shows sections as plain text, leaving out the empty ones.
func WriteReport(out io.Writer, sections []runner.Section) {
	var lines []string
	for _, section := range sections {
		body := factLines(section.Facts, styles{})
		for _, item := range section.Items {
			body = append(append(body, printable(item.Subject)), paragraph("    ", item.Note, lipgloss.Style{})...)
		}
		for _, problem := range section.Problems {
			body = append(body, headline(problem))
			body = append(body, paragraph("    ", problem.Detail, lipgloss.Style{})...)
			body = append(body, paragraph("    ", problem.Fix, lipgloss.Style{})...)
		}
		if len(body) == 0 {
			continue
		} else if len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, printable(section.Title))
		for _, line := range body {
			lines = append(lines, "  "+line)
		}
	}
	writeLines(out, lines)
}

// WriteFailure shows why a command that is no run has failed.
func WriteFailure(out io.Writer, failure runner.Failure) {
	writeLines(out, failureLines(failure, styles{}))
}
