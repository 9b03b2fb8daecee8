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

// Reading a destroy plan: what leaves the state, and what of that leaves the cloud.

// Losses are what a plan takes out of the state.
func Losses(plan *terraform.Plan) []terraform.Change {
	if plan == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(change terraform.Change) bool { return !change.Destroys() })
}

// Deletions are those losses that leave the cloud too.
func Deletions(plan *terraform.Plan) []terraform.Change {
	return slices.DeleteFunc(Losses(plan), StaysInCloud)
}

func StaysInCloud(change terraform.Change) bool {
	deletion := deletionOf(change)
	return deletion.Leaves || deletion.DisablesAPI // see leaveAPIsOn
}

func (d *Down) allDeletions() (changes []terraform.Change) {
	for _, r := range d.Removals {
		changes = append(changes, Deletions(r.Plan)...)
	}
	return changes
}

// vanished lists what the state records, and the plan's refresh has not found.
func (r *Removal) vanished() []terraform.Resource {
	if r.Plan == nil {
		return nil
	}
	planned := AddressesOf(r.Plan.Changes)
	return slices.DeleteFunc(slices.Clone(r.recorded.Resources), func(resource terraform.Resource) bool {
		return slices.Contains(r.Retained, resource.Address) || slices.Contains(planned, resource.Address)
	})
}

func AddressesOf(changes []terraform.Change) (addresses []string) {
	for _, change := range changes {
		addresses = append(addresses, change.Address)
	}
	return addresses
}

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
