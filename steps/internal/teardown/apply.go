package teardown

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// LeaveAPIsOn takes those out of the state that the plan would disable. An API is the whole project's:
// other environments would stop with it, and the cloud refuses while another API needs it.
func (r *Removal) LeaveAPIsOn(ctx context.Context, t *runner.Task, plan *terraform.Plan) (forgotAny bool, _ error) {
	for _, change := range Losses(plan) {
		if deletionOf(change).DisablesAPI {
			t.Log("Taking " + change.Address + " out of the state, so that the API stays enabled")
			if err := r.TF.Forget(ctx, t.Log, change.Address); err != nil {
				return false, err
			}
			forgotAny = true
		}
	}
	return forgotAny, nil
}

// BeginRemoval comes before each loss, so that a deploy after an interrupted teardown skips nothing either.
func BeginRemoval(ctx context.Context, s *tfroot.Session) error {
	if err := runner.Remember(s.Checkpoint, schedule.InfraID, tfroot.InfrastructureNote{}); err != nil {
		return err
	}
	return s.Begin(ctx)
}

// EmptyRepositories deletes only the images that the review has counted.
func (r *Removal) EmptyRepositories(ctx context.Context, t *runner.Task, plan *terraform.Plan) error {
	for _, contents := range r.contents {
		if slices.ContainsFunc(Losses(plan), func(change terraform.Change) bool { return change.Address == contents.address }) {
			t.Log("Deleting " + prose.Count(len(contents.digests), "image") + " in " + contents.URI())
			if err := contents.emptier.DeleteImages(ctx, contents.Repository, contents.digests); err != nil {
				return err
			}
		}
	}
	return nil
}
