package steps

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// The full plan seldom needs the images, only its apply does. So it is made while they are still on their way.

// addPlanAhead is called at the end of the infrastructure's step.
func (s *stack) addPlanAhead(t *runner.Task) {
	applied := s.lately.applied
	if applied == nil || applied.ReadsFleetingData || s.isUnit() || len(s.gates) > 0 || len(s.module.SelfPushed) > 0 || s.seen.live || s.seen.guarded {
		return
	}
	needsDigest := slices.ContainsFunc(slices.Collect(maps.Values(s.filledVariables())), func(value string) bool {
		return strings.Contains(value, strings.TrimPrefix(project.UnpushedDigest, "sha256:"))
	})
	// The values are passed now, since a push may write to its image while the plan is made.
	if needsDigest || all(s.waits().steps, s.ended.has) || s.passVariables() != nil {
		return
	}
	run := func(ctx context.Context, t *runner.Task) (runner.Outcome, error) { return s.planAhead(ctx, t, applied) }
	t.Add(before(s.step(s.id(planID), s.titled("Plan the rest"), run, s.id(infraID)), s.id(applyID)))
}

// planAhead leaves a failure to the full apply, which plans again and knows the repairs.
func (s *stack) planAhead(ctx context.Context, t *runner.Task, applied *terraform.Plan) (runner.Outcome, error) {
	plan, err := s.tf.PlanRest(ctx, t.Log, applied, s.lately.stored)
	if ctx.Err() != nil {
		return runner.Fail(ctx.Err())
	} else if err != nil {
		t.Log(err.Error())
		return runner.Skip("left to the full apply")
	}
	s.ahead = plan
	return runner.Did("ready for your review after the push")
}

// takePlanAhead returns the plan that was made ahead, if it is as good as a new one.
func (s *stack) takePlanAhead(t *runner.Task) *terraform.Plan {
	plan := s.ahead
	if s.ahead = nil; plan == nil {
		return nil
	}
	// A user who has mended a build may have changed any file, such as a template.
	if s.imageFailed.Load() || !s.tf.IsCurrent(plan) {
		t.Log("The plan that was made ahead is out of date, so a new one is made.")
		plan.Discard()
		return nil
	}
	t.Log("By the plan that was made ahead, " + s.binary.Product() + " " + terraform.PlanHeading + ":")
	for _, change := range plan.Changes {
		t.Log("\n" + change.Diff)
	}
	if plan.OutputsDiff != "" {
		t.Log("\nChanges to outputs:\n" + plan.OutputsDiff)
	}
	return plan
}
