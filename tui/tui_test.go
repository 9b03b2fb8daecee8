package tui

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/tfhatch/tfhatch/runner"
)

// hostile is text from a project or a tool that tries to steer the terminal.
const hostile = "\x1b]0;title\x07\x1b[2J\x1b[31m赤\u202e\r\u009b"

// stage drives the wizard's model by hand, with a clock of its own.
type stage struct {
	*model
	t          *testing.T
	interrupts int
}

func newStage(t *testing.T) *stage {
	s := &stage{t: t}
	s.model = newModel(WizardOptions{Interrupt: func() { s.interrupts++ }}, &inbox{})
	s.play(
		runner.Event{Type: runner.StepAdded, Step: "infra", Title: "Infrastructure"},
		runner.Event{Type: runner.StepAdded, Step: "apply", Title: "Full apply"},
		runner.Event{Type: runner.StepAdded, Step: "push", Title: "Push app", Before: []string{"apply"}},
		runner.Event{Type: runner.StepStarted, Step: "infra", Attempt: 1},
	)
	return s
}

func (s *stage) play(events ...runner.Event) {
	for _, event := range events {
		event.Time = s.now
		s.inbox.events = append(s.inbox.events, event)
	}
	s.pass(0)
}

func (s *stage) pass(d time.Duration) { s.Update(tick(s.now.Add(d))) }

func (s *stage) ask(q question) <-chan answer {
	q.step, q.answered = "infra", make(chan answer, 1)
	s.inbox.setQuestion(&q)
	s.pass(0)
	return q.answered
}

func (s *stage) keys(keys string) {
	for _, r := range keys {
		s.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
}

func (s *stage) see(texts ...string) {
	s.t.Helper()
	shown := ansi.Strip(s.View().Content)
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			s.t.Errorf("%q is not on the screen:\n%s", text, shown)
		}
	}
}

func logged(text string) runner.Event {
	return runner.Event{Type: runner.Logged, Step: "infra", Text: text}
}

func progressed(step string, p runner.Progress) runner.Event {
	return runner.Event{Type: runner.Progressed, Step: step, Progress: &p}
}

func TestProgressAndCountdown(t *testing.T) {
	s := newStage(t)
	s.play(
		progressed("infra", runner.Progress{Item: "a.done", Status: runner.Done}),
		progressed("infra", runner.Progress{Item: "a.busy", Status: runner.Running}),
		logged("a.busy: Creating..."),
		runner.Event{Type: runner.StepStarted, Step: "push", Attempt: 1},
		progressed("push", runner.Progress{Item: "layer 1", Status: runner.Running, Bytes: 2e6, TotalBytes: 8e6}),
	)
	s.see("1 of 2", "✓ a.done", "a.busy: Creating...")

	s.play(runner.Event{Type: runner.Retrying, Step: "infra", WaitSeconds: 8, Failure: &runner.Failure{Summary: "Not active yet."}})
	s.see("retrying in 8s (attempt 2)", "Not active yet.")
	s.pass(5 * time.Second)
	s.see("retrying in 3s")

	s.keys("j")
	s.see("layer 1", "████░░░░░░░░░░░░ 2.0 MB of 8.0 MB")
}

func TestLogFollowsUntilScrolled(t *testing.T) {
	s := newStage(t)
	for i := range 100 {
		s.play(logged(fmt.Sprintf("line %d.", i)))
	}
	s.keys("l")
	s.play(logged("newer"))
	s.see("line 99.", "newer")
	s.keys("g")
	s.play(logged("newest"))
	s.see("line 0.")
	s.keys("G")
	s.see("newest")
	if s.keys("q"); s.interrupts > 0 || s.screen() != stepsScreen {
		t.Error("q in the log must only go back")
	}
}

func TestTheFullPlanOpensAtItsStart(t *testing.T) {
	s := newStage(t)
	for _, attempt := range []string{"first", "second"} {
		s.play(logged("It will do this: " + attempt))
		for range 50 {
			s.play(logged("a change"))
		}
	}
	s.ask(question{proposal: &runner.Proposal{DetailInLog: "will do this"}})
	s.see("l full plan")
	s.keys("l")
	s.pass(time.Second)
	s.see("It will do this: second")
}

func TestDestroyingHasAKeyOfItsOwn(t *testing.T) {
	s := newStage(t)
	answered := s.ask(question{proposal: &runner.Proposal{Destructive: true, Changes: []runner.Change{{Action: "destroy", Subject: "a.b"}}}})
	s.keys("yd")
	s.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	if len(answered) > 0 {
		t.Fatal("a stray key answered")
	}
	s.see("! destroy a.b", "D destroy them")
	if s.keys("D"); (<-answered).decision != runner.Approve {
		t.Error("D did not approve")
	}
	if s.pass(0); s.screen() != stepsScreen {
		t.Error("the answered question came back")
	}
}

func TestEnterDoesNotChangeALiveProject(t *testing.T) {
	for live, wantAnswers := range map[bool]int{false: 1, true: 0} {
		s := newStage(t)
		answered := s.ask(question{proposal: &runner.Proposal{Live: live}})
		if s.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); len(answered) != wantAnswers {
			t.Errorf("live %v: %d answers", live, len(answered))
		}
	}
}

func TestAWrongAnswerSaysWhy(t *testing.T) {
	s := newStage(t)
	refuse := func(string) error { return errors.New("a number is required") }
	answered := s.ask(question{form: &runner.Form{Fields: []runner.Field{{Label: "replicas", Check: refuse}}}})
	s.keys("many")
	s.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	if s.see("> many", "a number is required"); len(answered) > 0 {
		t.Error("it was accepted")
	}
}

func TestTheFixStaysInSightOfALongError(t *testing.T) {
	s := newStage(t)
	s.ask(question{failure: &runner.Failure{Summary: "It broke.", Detail: strings.Repeat("detail\n", 99), Fix: "Mend it."}})
	s.see("It broke.", "Fix: Mend it.", "detail", "scroll for more", "r retry", "l logs", "q quit")
}

func TestEveryScreenFitsAndKeepsTextAsText(t *testing.T) {
	long := hostile + strings.Repeat("幅の広い word ", 40)
	for _, size := range []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: 200, Height: 60}, {Width: 20, Height: 6}} {
		s := newStage(t)
		s.Update(size)
		s.play(logged(long), progressed("infra", runner.Progress{Item: long, Status: runner.Running}),
			runner.Event{Type: runner.StepAdded, Step: "x", Title: long}, runner.Event{Type: runner.Warned, Step: "infra", Text: long},
			runner.Event{Type: runner.Found, Step: "infra", Facts: []runner.Fact{{Label: long, Value: long, Source: long}}})
		for name, show := range map[string]func(){
			"steps": func() {},
			"log":   func() { s.keys("l") },
			"proposal": func() {
				s.ask(question{proposal: &runner.Proposal{Title: long, Changes: []runner.Change{{Subject: long, Note: long}}}})
			},
			"failure": func() { s.ask(question{failure: &runner.Failure{Summary: long, Where: long, Detail: long, Fix: long}}) },
			"form": func() {
				s.ask(question{form: &runner.Form{Title: long, Fields: []runner.Field{{Label: long, Help: long}, {Choices: []string{long}}}}})
			},
		} {
			s.logStep = ""
			s.inbox.setQuestion(nil)
			s.pass(0)
			show()
			lines := strings.Split(s.View().Content, "\n")
			if len(lines) != size.Height {
				t.Errorf("%s at %v has %d lines", name, size, len(lines))
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > size.Width || strings.ContainsAny(colourCode.ReplaceAllString(line, ""), "\x1b\x07\r\u202e\u009b") {
					t.Errorf("%s at %v: %q", name, size, line)
				}
			}
		}
	}
}

func finishedRun() []runner.Event {
	report := runner.StepReport{ID: "apply", Title: "Full apply", Status: runner.Done, Detail: "2 created", Attempts: 2, Seconds: 75}
	return []runner.Event{
		{Type: runner.Logged, Step: "apply", Text: "<" + hostile + ">"},
		{Type: runner.Retrying, Step: "apply", Attempt: 2, WaitSeconds: 3, Failure: &runner.Failure{ID: "busy", Summary: "Busy.", Patience: time.Hour}},
		{Type: runner.RunEnded, Summary: &runner.Summary{Status: runner.Done, Seconds: 80, Steps: []runner.StepReport{report}, Result: runner.Result{
			Workloads: []runner.Workload{{Name: "web", URL: new("https://web.example"), Images: []string{"r/web"}}},
			Outputs:   []runner.Output{{Name: "ports", Value: []byte("[80]")}, {Name: "key", Sensitive: true}},
		}}},
	}
}

func TestPlainView(t *testing.T) {
	var out bytes.Buffer
	view := NewPlain(&out, &out)
	for _, event := range finishedRun() {
		view.Emit(event)
	}
	const want = `[apply] <^[]0;title^G^[[2J赤<U+202E>^M<U+009B>>
[apply] Busy. Retrying in 3s.

✓ Full apply   1m15s  2 created (attempt 2)

Outputs
  ports = [80]
  key = (sensitive)

Done in 1m20s.
web is Ready at https://web.example
`
	if out.String() != want {
		t.Errorf("got:\n%s", out.String())
	}
}

// Programs rely on these names.
func TestJSONView(t *testing.T) {
	var out bytes.Buffer
	emit := JSON(&out, &out)
	for _, event := range finishedRun()[1:] {
		emit(event)
	}
	const start = `{"schema":1,"time":"0001-01-01T00:00:00Z",`
	const want = start + `"type":"retry","step":"apply","attempt":2,"wait_seconds":3,"failure":{"id":"busy","summary":"Busy."}}` + "\n" +
		start + `"type":"run_ended","summary":{"status":"done","seconds":80,` +
		`"steps":[{"id":"apply","title":"Full apply","status":"done","detail":"2 created","attempts":2,"seconds":75}],` +
		`"workloads":[{"name":"web","url":"https://web.example","images":["r/web"],"public":null}],` +
		`"outputs":[{"name":"ports","value":[80],"sensitive":false},{"name":"key","value":null,"sensitive":true}]}}` + "\n"
	if out.String() != want {
		t.Errorf("got:\n%s", out.String())
	}
}

func TestWhatIsApprovedStaysInSightOfManyFacts(t *testing.T) {
	s := newStage(t)
	found := runner.Event{Type: runner.Found, Step: "infra"}
	for i := range 40 {
		found.Facts = append(found.Facts, runner.Fact{Label: "Service", Value: fmt.Sprint("number ", i)})
	}
	s.play(runner.Event{Type: runner.Warned, Step: "infra", Text: "Outdated."}, runner.Event{Type: runner.StartedOver, Step: "infra"}, found)
	s.ask(question{proposal: &runner.Proposal{Title: "Start?", Changes: []runner.Change{{Action: "create", Subject: "a bucket"}}}})
	s.see("Start?", "create a bucket", "What was found", "number 0")
	if strings.Contains(s.View().Content, "Outdated.") {
		t.Error("a warning outlived the settings that it was about")
	}
}

func TestEnterDoesNotTakeUpAnOffer(t *testing.T) {
	s := newStage(t)
	answered := s.ask(question{proposal: &runner.Proposal{Title: "Save?", Optional: true}})
	s.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	s.see("n skip")
	s.keys("n")
	if got := <-answered; got.decision != runner.Decline {
		t.Errorf("the decision is %v", got.decision)
	}
}
