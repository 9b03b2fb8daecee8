package tui

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/runner"
)

func finishedRun() []runner.Event {
	report := runner.StepReport{ID: "apply", Title: "Full apply", Status: runner.Done, Detail: "2 created", Attempts: 2, Seconds: 75}
	return []runner.Event{
		{Type: runner.Logged, Step: "apply", Text: "<" + hostile + ">"},
		{Type: runner.Retrying, Step: "apply", Attempt: 2, WaitSeconds: 3, Failure: &runner.Failure{ID: "busy", Summary: "Busy.", RetryFor: time.Hour}},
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

func TestAPromptStandsUnderItsOwnProposal(t *testing.T) {
	keyboard, typing, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	_, _ = typing.WriteString("y\n")
	_ = typing.Close()

	var out bytes.Buffer
	view := NewPlain(&out, &out)
	asker := view.Prompts(keyboard)
	first := runner.Proposal{Title: "Apply the first?"}
	view.Emit(runner.Event{Type: runner.Proposed, Step: "a", Proposal: &first})
	view.Emit(runner.Event{Type: runner.Proposed, Step: "b", Proposal: &runner.Proposal{Title: "Apply the second?"}})
	if decision, _ := asker.Decide(t.Context(), "a", first); decision != runner.Approve || out.String() != "[a] Apply the first?\nApprove? [y/N] " {
		t.Errorf("%v after %q", decision, out.String())
	}
}

func TestWrittenFilesAreNamedEvenIfNoCheckHasPassed(t *testing.T) {
	var out bytes.Buffer
	summary := runner.Summary{Status: runner.InputNeeded, Failure: &runner.Failure{Summary: "No credentials."}, Result: runner.Result{Notes: []string{"It is in infra/."}}}
	if NewPlain(&out, &out).Emit(runner.Event{Type: runner.RunEnded, Summary: &summary}); !bytes.Contains(out.Bytes(), []byte("It is in infra/.")) {
		t.Errorf("the summary is %q", out.String())
	}
}

func TestTheCommandsOfAWarningKeepTheirLines(t *testing.T) {
	var out bytes.Buffer
	view := NewPlain(&out, &out)
	view.Emit(runner.Event{Type: runner.Warned, Step: "check", Text: "Ask for:\ngrant a\ngrant \x1b[2Jb"})
	view.Emit(runner.Event{Type: runner.RunEnded, Summary: &runner.Summary{Status: runner.Done}})
	for _, want := range []string{"[check] Warning: Ask for:\n[check]   grant a\n", "\nWarning: Ask for:\n  grant a\n  grant ^[[2Jb\n"} {
		if !bytes.Contains(out.Bytes(), []byte(want)) {
			t.Errorf("%q is missing from:\n%s", want, out.String())
		}
	}
}

func TestWhatIsLeftUndoneEndsTheSummary(t *testing.T) {
	var out bytes.Buffer
	view := NewPlain(io.Discard, io.Discard)
	view.Emit(runner.Event{Type: runner.Warned, Text: "main.tf:3: Nothing builds it. Push it."})
	view.out = &out
	view.Emit(runner.Event{Type: runner.RunEnded, Summary: &runner.Summary{Status: runner.Done, Seconds: 2, Result: runner.Result{
		Undone: []runner.Failure{{Where: "main.tf:3", Summary: "Nothing builds it.", Fix: "Push it."}},
	}}})
	const want = "Finished in 2.0s, but this is left undone:\n! main.tf:3: Nothing builds it.\n  Push it."
	if got := strings.TrimSpace(out.String()); got != want {
		t.Errorf("got:\n%s", got)
	}
}
