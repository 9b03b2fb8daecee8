package tui

import (
	"slices"
	"strings"
	"time"

	"github.com/tfhatch/tfhatch/runner"
)

// The screen keeps the end of each log. The files on disk have all of it.
const (
	keptLogLines   = 2000
	longestLogLine = 2000
)

// board is what the events so far add up to.
type board struct {
	steps    []*stepState
	facts    [][]runner.Fact // as they were found together
	warnings []string
	logDir   string
	summary  *runner.Summary
}

type stepState struct {
	runner.StepReport
	started  time.Time
	hasFacts bool
	items    []*item
	byName   map[string]*item
	log      []string
	logged   int // lines ever added, to tell when log has changed
	retryAt  time.Time
	failure  *runner.Failure // why it is waiting for retryAt
}

type item struct {
	runner.Progress
	started time.Time
}

func (b *board) index(id string) int {
	return slices.IndexFunc(b.steps, func(step *stepState) bool { return step.ID == id })
}

func (b *board) apply(event runner.Event) {
	switch event.Type {
	case runner.StepAdded:
		b.add(event)
	case runner.LogsOpened:
		b.logDir = event.Text
	case runner.StartedOver:
		b.facts, b.warnings, b.logDir = nil, nil, ""
	case runner.RunEnded:
		b.summary = event.Summary
	case runner.Warned:
		if !slices.Contains(b.warnings, event.Text) {
			b.warnings = append(b.warnings, event.Text)
		}
	case runner.Found:
		// A retry repeats what it has found. A single fact may well hold for two things.
		if !slices.ContainsFunc(b.facts, func(known []runner.Fact) bool { return slices.Equal(known, event.Facts) }) {
			b.facts = append(b.facts, event.Facts)
		}
	}
	if i := b.index(event.Step); i >= 0 {
		b.steps[i].apply(event)
	}
}

func (b *board) add(event runner.Event) {
	position := len(b.steps)
	for _, id := range event.Before {
		if i := b.index(id); i >= 0 {
			position = min(position, i)
		}
	}
	step := &stepState{StepReport: runner.StepReport{ID: event.Step, Title: printable(event.Title), Status: runner.Pending}}
	b.steps = slices.Insert(b.steps, position, step)
}

func (s *stepState) apply(event runner.Event) {
	switch event.Type {
	case runner.StepStarted:
		if event.Attempt == 1 {
			s.started = event.Time
		}
		s.Status, s.Attempts, s.failure, s.items, s.byName = runner.Running, event.Attempt, nil, nil, map[string]*item{}
	case runner.Progressed:
		s.progress(*event.Progress, event.Time)
	case runner.Retrying:
		s.failure, s.retryAt = event.Failure, event.Time.Add(time.Duration(event.WaitSeconds*float64(time.Second)))
	case runner.StepEnded:
		s.StepReport, s.failure = *event.Report, nil
		s.Title = printable(s.Title)
	case runner.Found:
		s.hasFacts = true
	case runner.Logged:
		if len(event.Text) > longestLogLine {
			event.Text = strings.ToValidUTF8(event.Text[:longestLogLine], "") + "…"
		}
	}
	if event.Type != runner.Proposed {
		s.addLog(plainLines(event))
	}
}

func (s *stepState) addLog(lines []string) {
	s.logged += len(lines)
	s.log = append(s.log, lines...)
	s.log = s.log[max(0, len(s.log)-keptLogLines):]
}

func (s *stepState) progress(p runner.Progress, now time.Time) {
	known := s.byName[p.Item]
	if known == nil {
		known = &item{}
		s.items, s.byName[p.Item] = append(s.items, known), known
	}
	if p.Status == runner.Running && known.Status != runner.Running {
		known.started = now
	}
	if p.TotalBytes == 0 {
		p.Bytes, p.TotalBytes = known.Bytes, known.TotalBytes
	}
	known.Progress = p
}

func (s *stepState) itemsDone() (done int) {
	for _, item := range s.items {
		if item.Status == runner.Done {
			done++
		}
	}
	return done
}
