package tui

import (
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/tfhatch/tfhatch/runner"
)

// The wizard and the plain view word things alike, through the functions here.

const (
	factLabelWidth  = 11
	widestFactLabel = 28
)

func factLines(facts []runner.Fact, s styles) []string {
	var lines []string
	width := max(factLabelWidth, min(widestFactLabel, 1+widest(facts, func(fact runner.Fact) string { return fact.Label })))
	for _, fact := range facts {
		line := pad("", width) + printable(fact.Value)
		if fact.Label != "" {
			line = s.faint.Render(pad(printable(fact.Label)+" ", width)) + printable(fact.Value)
		}
		if fact.Source != "" {
			line += s.faint.Render("  (" + printable(fact.Source) + ")")
		}
		lines = append(lines, line)
	}
	return lines
}

// fittedFactLines keeps what does not fit on a fact's line under its value.
func fittedFactLines(facts []runner.Fact, width int, s styles) []string {
	var fitted []runner.Fact
	for i, line := range factLines(facts, s) {
		fact := facts[i]
		if displayWidth(line) <= width {
			fitted = append(fitted, fact)
			continue
		}
		for part := range strings.SplitSeq(wrapAtSpaces(printable(fact.Value), width-factLabelWidth), "\n") {
			fitted, fact.Label = append(fitted, runner.Fact{Label: fact.Label, Value: part}), ""
		}
		if fact.Source != "" {
			fitted = append(fitted, runner.Fact{Source: fact.Source})
		}
	}
	return factLines(fitted, s)
}

func warningLine(text string, s styles) string { return s.warn.Render("Warning: ") + printable(text) }

// wholeWarning keeps a warning's lines, so that each command of its fix can be copied.
func wholeWarning(text string, s styles) []string {
	first, rest, _ := strings.Cut(text, "\n")
	return append([]string{warningLine(strings.TrimSuffix(first, "\r"), s)}, paragraph("  ", rest, lipgloss.Style{})...)
}

func headline(f runner.Failure) string {
	if f.Where == "" {
		return printable(f.Summary)
	}
	return printable(f.Where + ": " + f.Summary)
}

func failureLines(f runner.Failure, s styles) []string {
	lines := []string{s.bad.Render("Error: ") + s.strong.Render(headline(f))}
	lines = append(lines, paragraph("", f.Cause, s.faint)...)
	if f.Detail != "" {
		lines = append(append(lines, ""), toolOutput("    ", f.Detail)...)
	}
	if fix := paragraph("     ", f.Fix, lipgloss.Style{}); len(fix) > 0 {
		fix[0] = s.accent.Render("Fix: ") + strings.TrimLeft(fix[0], " ")
		lines = append(append(lines, ""), fix...)
	}
	if f.Also != nil {
		next := failureLines(*f.Also, s)
		next[0] = s.bad.Render("Also: ") + s.strong.Render(headline(*f.Also))
		lines = append(append(lines, ""), next...)
	}
	return lines
}
