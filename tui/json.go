package tui

import (
	"encoding/json"
	"io"

	"github.com/tfhatch/tfhatch/runner"
)

const eventSchema = 1

// JSON returns a view that writes one event a line to out, and a failed run's
// cause, for people, to errOut.
func JSON(out, errOut io.Writer) func(runner.Event) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return func(event runner.Event) {
		var text *string // an empty log line still has its text
		if event.Text != "" || event.Type == runner.Logged {
			text = &event.Text
		}
		// A reader that has gone away is no reason to stop half-way.
		_ = encoder.Encode(struct {
			Schema int `json:"schema"`
			runner.Event
			Text *string `json:"text,omitempty"`
		}{eventSchema, event, text})
		if event.Type == runner.RunEnded {
			writeLines(errOut, endingLines(*event.Summary, styles{}))
		}
	}
}
