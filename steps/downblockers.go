package steps

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tfhatch/tfhatch/internal/project"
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
		ID: "down-protected", Summary: change.Address + " is protected from deletion.", Where: declaredAt(r.stack, change),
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

func declaredAt(s *stack, change terraform.Change) string {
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

// checkAllIsRecorded stops a teardown that would end well and leave the workload running.
func (d *down) checkAllIsRecorded(ctx context.Context, t *runner.Task) error {
	isEmpty := !slices.ContainsFunc(d.removals, func(r *removal) bool { return r.plan != nil || r.protected != nil })
	for _, r := range d.removals {
		// ecspresso's service is in no state, and goes with what it rests on.
		named := slices.DeleteFunc(r.namedWorkloads(), func(w project.Workload) bool { return isOutsideWorkload(w) && !isEmpty })
		left := unrecordedWorkloads(ctx, r.stack, named, r.state)
		held := holdersOf(ctx, t, r.stack, left)
		if !isEmpty {
			// What a deploy made before it met another state's workload may go.
			left = slices.DeleteFunc(left, func(w project.Workload) bool {
				return slices.ContainsFunc(held, func(h holding) bool { return h.object == w.Name })
			})
		}
		if len(left) == 0 {
			continue
		}
		failure := &runner.Failure{
			ID: "down-not-recorded", NeedsInput: true,
			Summary: "The " + string(left[0].Kind) + " " + left[0].Name + " exists, and the state in " + shownState(r.stack) + " does not record it. Nothing was destroyed.",
			Fix:     "Name the workspace and the backend with which it was deployed.\nIf no state records it, delete it yourself, or run tfhatch, which offers to import it. Then run this again.",
		}
		if i := slices.IndexFunc(held, func(h holding) bool { return h.object == left[0].Name }); i >= 0 {
			failure.Fix = "The state of " + held[i].state + " holds it. To destroy that environment, name its workspace and backend."
		}
		return failure
	}
	return nil
}
