package steps

import (
	"cmp"
	"context"
	"sync"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What passes a destroy plan, and would stop its apply half-way or harm what stays.

// checkBlockers reports them all at once, and notes the repositories that have to be emptied.
func (d *down) checkBlockers(ctx context.Context, t *runner.Task) error {
	var list []preflight.Finding
	block := func(failure *runner.Failure) {
		if failure != nil {
			failure.NeedsInput = true
			list = append(list, preflight.Finding{Failure: *failure, Stops: true})
		}
	}
	states := sync.OnceValue(func() []otherState { return d.statesThatStay(ctx, t) })
	for _, r := range d.removals {
		block(r.protected)
		block(d.lookForReaders(ctx, r, states))
		r.contents = nil
		for _, change := range deletions(r.plan) {
			block(r.protection(change))
			block(r.release(change))
			block(r.lookForPullers(ctx, t, change, states))
			switch {
			case change.Type == resources.FullRepository:
				block(r.lookIntoRepository(ctx, change))
			case resources.IsBucket(change.Type):
				block(d.lookIntoBucket(ctx, t, r, change))
			case resources.IsCluster(change.Type):
				block(d.lookIntoCluster(ctx, r, change))
			}
		}
	}
	if len(list) > 0 {
		list[0].Summary += " Nothing was destroyed."
	}
	return cmp.Or(ctx.Err(), preflight.Obstacle(list))
}

// liftByApplying is needed since a provider deletes by the state's values, and not by the files'.
const liftByApplying = ", apply that with tfhatch up (with --yes, also --apply-changes), and run tfhatch down again."

func (r *removal) protection(change terraform.Change) *runner.Failure {
	setting := deletionOf(change).Unprotect
	if setting == "" {
		return nil
	}
	return &runner.Failure{
		ID: "down-protected", Summary: change.Address + " is protected from deletion.", Where: r.declaredAt(change),
		Fix: "If it is really to go, set " + setting + liftByApplying,
	}
}

// release is a removed block that has not been applied, and of which a destroy plan takes no notice.
func (r *removal) release(change terraform.Change) *runner.Failure {
	place, found := r.module.LetsGoOf(change.Address)
	if !found {
		return nil
	}
	return &runner.Failure{
		ID: "down-protected", Summary: "A removed block lets go of " + change.Address + ", but Terraform would destroy it all the same.", Where: r.Where(place),
		Fix: "To keep it, run this in " + r.Shown(r.dir) + ": " + r.terraformCommand() + " " + prose.Command("state", "rm", change.Address) + "\nTo destroy it, take the block out.",
	}
}

func (s *stack) declaredAt(change terraform.Change) string {
	for _, resource := range s.module.Resources() {
		if resource.Address == terraform.ConfigAddress(change.Address) {
			return s.Where(resource.Place)
		}
	}
	return s.Shown(s.dir)
}

func deletionOf(change terraform.Change) resources.Deletion {
	return resources.DeletionOf(change.Type, change.Before)
}
