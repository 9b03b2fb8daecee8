package terraform

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
)

// Phase is how far an apply has come with one resource.
type Phase string

// The phases, named as in Terraform's machine-readable output.
const (
	Started   Phase = "apply_start"
	Completed Phase = "apply_complete"
	Errored   Phase = "apply_errored"
)

// Apply applies a saved plan. When ctx ends it interrupts Terraform once and
// waits for it to save its state and release its lock.
func (c *Client) Apply(ctx context.Context, log Log, plan *Plan, progress func(address string, phase Phase)) error {
	options := []tfexec.ApplyOption{tfexec.DirOrPlan(plan.path), tfexec.LockTimeout(c.config.LockTimeout.String())}
	if c.config.HasEphemeral {
		files, cleanUp, err := c.varFiles()
		if err != nil {
			return err
		}
		defer cleanUp()
		for _, file := range files {
			options = append(options, file)
		}
	}
	stream := &applyStream{log: log, progress: progress}
	err := c.run(log, silent, func() error { return c.tf.ApplyJSON(ctx, Log(stream.read), options...) })
	if err != nil && len(stream.errors) > 0 {
		return &Error{stream.errors} // the error itself is only an exit status
	}
	return err
}

type applyStream struct {
	log      Log
	progress func(string, Phase)
	errors   []Diagnostic
}

func (s *applyStream) read(line string) {
	var message struct {
		Text       string `json:"@message"`
		Type       Phase
		Hook       struct{ Resource struct{ Addr string } }
		Diagnostic *tfjson.Diagnostic
	}
	if json.Unmarshal([]byte(line), &message) != nil {
		// A broken message may hold an output's value; anything else is plain text.
		if !strings.HasPrefix(line, `{"@`) {
			s.log(line)
		}
		return
	}
	s.log(message.Text)
	switch message.Type {
	case Started, Completed, Errored:
		s.progress(message.Hook.Resource.Addr, message.Type)
	}

	reported := message.Diagnostic
	if reported == nil {
		return
	}
	if reported.Detail != "" {
		s.log(reported.Detail)
	}
	if reported.Severity == tfjson.DiagnosticSeverityError {
		diagnostic := Diagnostic{Text: strings.TrimSpace(reported.Summary + "\n" + reported.Detail)}
		if reported.Address != "" {
			diagnostic.Text += fmt.Sprintf("\n  with %s", reported.Address)
		}
		if reported.Range != nil {
			diagnostic.File, diagnostic.Line = reported.Range.Filename, reported.Range.Start.Line
		}
		s.errors = append(s.errors, diagnostic)
	}
}
