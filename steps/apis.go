package steps

import (
	"context"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// enableAPIs was approved with the start, unless the project is live.
func enableAPIs(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
	if s.seen.live && !t.IsRetry() {
		decision, err := t.Propose(ctx, runner.Proposal{Title: s.titled("Enable these APIs?"), Changes: apiChanges(s), Live: true, Optional: true})
		if err != nil {
			return runner.Fail(err)
		} else if decision != runner.Approve {
			return runner.Skip("the project is live, and was left as it is")
		}
	}
	var enabled []string
	for _, off := range disabledAPIs(s) {
		t.Log("Enabling " + strings.Join(off.Names, ", ") + " in " + off.Project)
		if err := enable(ctx, s, off); err == nil {
			enabled = append(enabled, off.Names...)
		} else if failure := s.explain(ctx, "Enabling APIs", err); failure.Patience > 0 || ctx.Err() != nil {
			return runner.Fail(failure)
		} else {
			// Terraform has the last word on whether they are needed.
			t.Warn("%s could not be enabled. %s %s", prose.Some(off.Names), failure.Summary, failure.Fix)
		}
	}
	if len(enabled) == 0 {
		return runner.Skip("they could not be enabled")
	}
	s.run.recent.NoteAPIs(enabled)
	s.run.repaired.Store(true)
	return runner.Did(prose.Some(enabled))
}
