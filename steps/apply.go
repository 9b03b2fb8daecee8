package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// applyAll applies the whole root, now that its images are there.
func (u *up) applyAll(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	plan, err := u.tf.PlanAll(ctx, t.Log)
	if err != nil {
		return failed(err)
	}
	defer plan.Discard() // every plan is saved under the same name

	// Each repair changes the state or the cloud, so the plan is made again after it.
	outcome, _ := alreadyDone("no changes")
	for _, repair := range []func(context.Context, *runner.Task, *terraform.Plan) (bool, error){u.keepTainted, u.rollOutUnplanned} {
		repaired, err := repair(ctx, t, plan)
		if err == nil && repaired {
			outcome, _ = done("brought the service up to date")
			plan, err = u.tf.PlanAll(ctx, t.Log)
		}
		if err != nil {
			return failed(err)
		}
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
