package runner

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// flushDelay is the longest that a log line waits for others before it is on disk.
const flushDelay = 20 * time.Millisecond

// feed is the one way out of a run: it removes secrets, writes the logs and
// hands events to the view in order.
type feed struct {
	secrets *secrets

	mu       sync.Mutex
	emit     func(Event)
	logs     logs
	flushDue bool
}

func newFeed(emit func(Event)) *feed { return &feed{emit: emit, secrets: newSecrets()} }

func (f *feed) send(event Event) {
	event = redact(f.secrets, event)
	f.mu.Lock()
	defer f.mu.Unlock()
	event.Time = time.Now().UTC()
	f.emit(event)
	if text, ok := event.logText(); ok {
		f.logs.write(event.Step, text)
		f.flush()
	}
}

// log is send for a line of a tool's output. A tool waits for it, and may print millions.
func (f *feed) log(step, line string) {
	line = f.secrets.mask(line)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.emit(Event{Time: time.Now().UTC(), Type: Logged, Step: step, Text: line})
	f.logs.write(step, line)
	if !f.flushDue {
		f.flushDue = true
		time.AfterFunc(flushDelay, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.flushDue = false
			f.flush()
		})
	}
}

// record adds text to a step's log without an event.
func (f *feed) record(step, text string) {
	text = f.secrets.mask(text)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logs.write(step, text)
	f.flush()
}

func (f *feed) flush() {
	if step, err := f.logs.flush(); err != nil {
		warning := "The logs on disk are incomplete: " + f.secrets.mask(err.Error())
		f.emit(Event{Time: time.Now().UTC(), Type: Warned, Step: step, Text: warning})
	}
}

func (f *feed) openLogs(parent string, shown func(string) string) error {
	f.mu.Lock()
	err := f.logs.open(parent, shown)
	dir := f.logs.shownDir
	f.mu.Unlock()
	if err == nil {
		f.send(Event{Type: LogsOpened, Text: dir})
	}
	return err
}

func (f *feed) closeLogs() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logs.close()
	f.logs = logs{}
}

// logText is what an event leaves in its step's log file.
func (e Event) logText() (string, bool) {
	var lines []string
	switch e.Type {
	case Warned:
		return "Warning: " + e.Text, true
	case StepStarted:
		return fmt.Sprintf("--- attempt %d, %s", e.Attempt, e.Time.Format(time.RFC3339)), true
	case Found:
		for _, fact := range e.Facts {
			lines = append(lines, fact.Label+": "+fact.Value)
		}
	case Proposed:
		lines = append(lines, e.Proposal.Title)
		for _, change := range e.Proposal.Changes {
			lines = append(lines, "  "+change.Action+" "+change.Subject)
		}
	case Retrying:
		lines = append(lines, e.Failure.logText(), fmt.Sprintf("--- retry in %.1f s", e.WaitSeconds))
	case StepEnded:
		if e.Failure != nil {
			lines = append(lines, e.Failure.logText())
		}
		lines = append(lines, fmt.Sprintf("--- %s after %.1f s: %s", e.Report.Status, e.Report.Seconds, e.Report.Detail))
	}
	return strings.Join(lines, "\n"), len(lines) > 0
}

func (f *Failure) logText() string {
	text := strings.TrimSpace(fmt.Sprintf("Failed: %s %s\n%s\n%s", f.Summary, f.Where, f.Detail, f.Fix))
	if f.Also != nil {
		text += "\n" + f.Also.logText()
	}
	return text
}
