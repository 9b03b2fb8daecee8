package teardown

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// What passes a destroy plan, and would stop its apply half-way or harm what stays.

// CheckBlockers reports them all at once, and notes the repositories that have to be emptied.
func (d *Down) CheckBlockers(ctx context.Context, t *runner.Task) error {
	var list []preflight.Finding
	block := func(failure *runner.Failure) {
		if failure != nil {
			failure.NeedsInput = true
			list = append(list, preflight.Finding{Failure: *failure, Stops: true})
		}
	}
	states := sync.OnceValue(func() []states.OtherState { return d.statesThatStay(ctx, t) })
	for _, r := range d.Removals {
		block(r.Protected)
		block(d.lookForReaders(ctx, r, states))
		r.contents = nil
		for _, change := range Deletions(r.Plan) {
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

func (r *Removal) protection(change terraform.Change) *runner.Failure {
	setting := deletionOf(change).Unprotect
	if setting == "" {
		return nil
	}
	return &runner.Failure{
		ID: "down-protected", Summary: change.Address + " is protected from deletion.", Where: declaredAt(r.Session, change),
		Fix: "If it is really to go, set " + setting + liftByApplying,
	}
}

// release is a removed block that has not been applied, and of which a destroy plan takes no notice.
func (r *Removal) release(change terraform.Change) *runner.Failure {
	place, found := r.Module.LetsGoOf(change.Address)
	if !found {
		return nil
	}
	return &runner.Failure{
		ID: "down-protected", Summary: "A removed block lets go of " + change.Address + ", but Terraform would destroy it all the same.", Where: r.Where(place),
		Fix: "To keep it, run this in " + r.Shown(r.Dir) + ": " + r.TerraformCommand() + " " + prose.Command("state", "rm", change.Address) + "\nTo destroy it, take the block out.",
	}
}

func declaredAt(s *tfroot.Session, change terraform.Change) string {
	for _, resource := range s.Module.Resources() {
		if resource.Address == terraform.ConfigAddress(change.Address) {
			return s.Where(resource.Place)
		}
	}
	return s.Shown(s.Dir)
}

func deletionOf(change terraform.Change) resources.Deletion {
	return resources.DeletionOf(change.Type, change.Before)
}

// CheckAllIsRecorded stops a teardown that would end well and leave the workload running.
func (d *Down) CheckAllIsRecorded(ctx context.Context, t *runner.Task) error {
	isEmpty := !slices.ContainsFunc(d.Removals, func(r *Removal) bool { return r.Plan != nil || r.Protected != nil })
	for _, r := range d.Removals {
		// ecspresso's service is in no state, and goes with what it rests on.
		named := slices.DeleteFunc(r.NamedWorkloads(), func(w project.Workload) bool { return discover.IsExternalWorkload(w) && !isEmpty })
		left := states.UnrecordedWorkloads(ctx, r.Session, named, r.State)
		held := states.HoldersOf(ctx, t, r.Session, left)
		if !isEmpty {
			// What a deploy made before it met another state's workload may go.
			left = slices.DeleteFunc(left, func(w project.Workload) bool {
				return slices.ContainsFunc(held, func(h states.Holding) bool { return h.Object == w.Name })
			})
		}
		if len(left) == 0 {
			continue
		}
		failure := &runner.Failure{
			ID: "down-not-recorded", NeedsInput: true,
			Summary: "The " + string(left[0].Kind) + " " + left[0].Name + " exists, and the state in " + states.ShownState(r.Session) + " does not record it. Nothing was destroyed.",
			Fix:     "Name the workspace and the backend with which it was deployed.\nIf no state records it, delete it yourself, or run tfhatch, which offers to import it. Then run this again.",
		}
		if i := slices.IndexFunc(held, func(h states.Holding) bool { return h.Object == left[0].Name }); i >= 0 {
			failure.Fix = "The state of " + held[i].State + " holds it. To destroy that environment, name its workspace and backend."
		}
		return failure
	}
	return nil
}
