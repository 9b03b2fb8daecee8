package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Task is a running step's handle on the run.
type Task struct {
	run           *run
	step          string
	attempt       int
	waitedForUser time.Duration
}

func (t *Task) emit(event Event) {
	event.Step = t.step
	t.run.feed.send(event)
}

// IsRetry reports whether the step has failed before in this run.
func (t *Task) IsRetry() bool { return t.attempt > 1 }

// Log adds one or more lines to the step's log.
func (t *Task) Log(text string) {
	for line := range strings.SplitSeq(strings.TrimRight(text, "\r\n"), "\n") {
		t.run.feed.log(t.step, strings.TrimSuffix(line, "\r"))
	}
}

// Warn tells the user something they should not miss.
func (t *Task) Warn(format string, args ...any) {
	t.emit(Event{Type: Warned, Text: fmt.Sprintf(format, args...)})
}

// Found reports what the step has found out.
func (t *Task) Found(facts ...Fact) { t.emit(Event{Type: Found, Facts: facts}) }

// Progress reports the state of one item of the step's work.
func (t *Task) Progress(p Progress) { t.emit(Event{Type: Progressed, Progress: &p}) }

// Hide keeps a secret out of every later event and log line of the run, in each form in which a tool may print it.
func (t *Task) Hide(secret string) { t.run.feed.secrets.add(secret) }

// Show keeps a public text, such as a URL, whole even if a secret happens to be a part of it.
func (t *Task) Show(text string) { t.run.feed.secrets.show(text) }

// Spare tells the names that are public whatever the secrets are: none may be made from one.
// A short secret that happens to be a part of such a name is masked only where it stands alone.
func (t *Task) Spare(names ...string) { t.run.feed.secrets.spare(names) }

// Add puts more steps into the graph.
func (t *Task) Add(steps ...Step) { t.run.add(steps) }

// Introduce says what the run is about. A later call replaces an earlier one.
func (t *Task) Introduce(subject Subject) { t.emit(Event{Type: Introduced, Subject: &subject}) }

// Deliver sets what the run's summary hands to the user.
func (t *Task) Deliver(result Result) {
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	t.run.result = result
}

// UntilInterrupt returns a context that only the user can end. It is for work
// that is safer finished than cut short when another step fails.
func (t *Task) UntilInterrupt() context.Context { return t.run.interrupt }

// CanAsk reports whether there is a person to answer questions.
func (t *Task) CanAsk() bool { return t.run.opts.Asker != nil }

// OpenCheckpoint takes the checkpoint of a scope for the rest of the run. The
// first one starts the logs on disk. Until then, a run writes nothing.
func (t *Task) OpenCheckpoint(scope Scope) (*Checkpoint, error) {
	t.run.mu.Lock()
	defer t.run.mu.Unlock()
	if i := slices.IndexFunc(t.run.checkpoints, func(c *Checkpoint) bool { return c.dir == scope.Dir() }); i >= 0 {
		return t.run.checkpoints[i], nil
	}
	checkpoint, err := openCheckpoint(scope, t.Warn)
	if err != nil {
		return nil, err
	}
	if len(t.run.checkpoints) == 0 {
		if err := t.run.feed.openLogs(checkpoint.dir, scope.Shown); err != nil {
			checkpoint.close()
			return nil, err
		}
	}
	t.run.checkpoints = append(t.run.checkpoints, checkpoint)
	return checkpoint, nil
}

// StartOver takes back the facts and warnings so far, and lets go of the
// checkpoints. It is for a step that runs alone, when the user changes what the run is about.
func (t *Task) StartOver() {
	t.run.release()
	t.emit(Event{Type: StartedOver})
}

// What a step's function returns.

// Did is for a step that has done its work.
func Did(detail string) (Outcome, error) { return Outcome{Status: Done, Detail: detail}, nil }

// FoundDone is for a step whose work was there already.
func FoundDone(detail string) (Outcome, error) {
	return Outcome{Status: AlreadyDone, Detail: detail}, nil
}

// Skip is for a step that has nothing to do.
func Skip(detail string) (Outcome, error) { return Outcome{Status: Skipped, Detail: detail}, nil }

// Fail is for a step that has failed.
func Fail(err error) (Outcome, error) { return Outcome{}, err }
