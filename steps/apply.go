package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// applyAll applies the whole root, now that its images are there.
func (u *up) applyAll(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	planAll := func() (*terraform.Plan, error) { return u.tf.PlanAll(ctx, t.Log) }
	plan, err := u.planWithoutTaint(ctx, t, planAll)
	if err != nil {
		return failed(err)
	}
	defer plan.Discard() // every plan is saved under the same name

	// A service that never served has no URL yet, and the plan may need it.
	outcome, _ := alreadyDone("no changes")
	rolledOut, err := u.rollOut(ctx, t, plan.Prior, func(address string) bool { return !changes(plan, address) })
	if err == nil && rolledOut {
		outcome, _ = done("started a new revision")
		plan, err = planAll()
	}
	if err != nil {
		return failed(err)
	}
	if plan.Empty {
		u.state = plan.Prior
		return outcome, nil
	}

	if outcome, err = u.applyPlan(ctx, t, applyID, plan, runner.Proposal{Title: "Apply the full plan?"}); err != nil {
		return failed(err)
	}
	if u.state, err = u.tf.State(ctx, t.Log); err != nil {
		return failed(err)
	}
	// An update that leaves the template alone makes no new revision.
	_, err = u.rollOut(ctx, t, u.state, func(address string) bool { return changes(plan, address) })
	return outcome, err
}
