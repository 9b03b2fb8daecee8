package teardown

import (
	"context"
	"regexp"
	"slices"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/apply"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/states"
)

// CheckIsThisEnvironment also takes from a plan the names that the files leave unknown, since a destroy plan has none.
func (r *Removal) CheckIsThisEnvironment(ctx context.Context, t *runner.Task) error {
	if err := states.CheckOwnState(r.Session, r.State, nil); err != nil || !states.CompareWith(r.Session, r.State, nil).Undecided {
		return err
	}
	t.Log("Planning to learn what the files name. This plan is not applied.")
	plan, err := r.TF.PlanAll(ctx, t.Log)
	if err != nil {
		t.Log("That plan has failed, as it may once a part is gone: " + prose.FirstLine(err.Error()))
		return ctx.Err()
	}
	defer plan.Discard()
	return states.CheckPlan(r.Session, plan)
}

// CheckMoves finds a move that is yet to be applied. A destroy plan does not show it, but has only the new address.
func (r *Removal) CheckMoves() error {
	for _, change := range Losses(r.Plan) {
		isRecorded := func(resource terraform.Resource) bool { return resource.Address == change.Address }
		if !slices.ContainsFunc(r.recorded.Resources, isRecorded) && len(r.vanished()) > 0 {
			return r.UnrecordedMove()
		}
	}
	return nil
}

// UnrecordedMove is refused, since what stays and what goes first are told by the state's addresses.
func (r *Removal) UnrecordedMove() error {
	return CannotTakeDown("The files of "+r.ShortName()+" move a resource to another address, and its state does not record that yet.", "",
		"Record it, which changes nothing in the cloud. Run this in "+r.Shown(r.Dir)+", with that root's variables: "+r.TerraformCommand()+" apply -refresh-only")
}

// CheckOnlyRemoves catches what a target has dragged in. It is the last word before each apply.
func (r *Removal) CheckOnlyRemoves(plan *terraform.Plan) error {
	for _, change := range Losses(plan) {
		if slices.Contains(r.Retained, change.Address) {
			return &runner.Failure{
				ID: "state-bucket-destroyed", Summary: "The plan would destroy " + change.Address + ", on which state rests, so it was not applied.", NeedsInput: true,
				Cause: "The files have changed since the last apply, and it now depends on something that goes.",
				Fix:   "Apply the files first, or let go of it with: " + r.TerraformCommand() + " " + prose.Command("state", "rm", change.Address),
			}
		}
	}
	return apply.ProtectStateBucket(r.Session, plan)
}

// PreventsDestroy matches Terraform's and OpenTofu's refusal, and Terragrunt's.
var PreventsDestroy = regexp.MustCompile(`(?i)(instance|resource) cannot be destroyed|protected\s+by\s+the\s+prevent_destroy\s+flag`)

func (r *Removal) PreventedBy(ctx context.Context, err error) *runner.Failure {
	explained := r.Explain(ctx, "The plan", err)
	return &runner.Failure{
		ID: "down-prevent-destroy", Summary: "prevent_destroy is set in " + r.ShortName() + ".", Where: explained.Where, Detail: explained.Detail,
		Fix: "If it is really to go, take prevent_destroy out of the files, and run again. That needs no apply.",
	}
}

// CheckReach keeps a run that looks in the wrong place from forgetting what is still there, or from destroying its namesake.
// Some providers take what they cannot see for deleted.
func (r *Removal) CheckReach() error {
	if !r.Terms().HasAccounts {
		return nil
	}
	for _, resource := range r.recorded.Resources {
		object := resources.Locate(resource.Values)
		if slices.Contains(r.Retained, resource.Address) || r.isInReach(object) {
			continue
		}
		summary, fix := "", "Use the region and the profile with which it was deployed."
		switch i := slices.IndexFunc(r.Plan.Changes, func(change terraform.Change) bool { return change.Address == resource.Address }); {
		case r.Plan.Unrefreshed:
			summary = resource.Address + " lies elsewhere than this run looks, and the refresh that would have found it has failed."
			fix += " If another provider block reaches it, run this in " + r.Shown(r.Dir) + ", with that root's variables: " +
				r.TerraformCommand() + " " + prose.Command("destroy", "-refresh=false", "-target="+resource.Address)
		case i >= 0 && !resources.Locate(r.Plan.Changes[i].Before).LiesWith(object):
			summary = "In place of " + resource.Address + ", this run has found another of the same name."
		case i < 0 && !r.hasFoundNeighbourOf(object):
			summary = resource.Address + " was not found, but it lies elsewhere than this run looks, so it may still be there."
			fix += " If it is really gone, run this in " + r.Shown(r.Dir) + ": " + r.TerraformCommand() + " " + prose.Command("state", "rm", resource.Address)
		default:
			continue
		}
		return &runner.Failure{
			ID: "down-out-of-reach", Summary: summary + " Nothing was destroyed.", Fix: fix, NeedsInput: true,
			Detail: "It is " + object.ARN + ".\nThis run acts in account " + r.Provider.Project + " and " + r.Account.Home().Region + ".",
		}
	}
	return nil
}

func (r *Removal) isInReach(object resources.Located) bool {
	account, region := object.Place()
	// Since its version 6, the provider looks in the region that it has recorded.
	return (account == "" || r.Provider.Project == "" || account == r.Provider.Project) && (region == "" || region == r.Account.Home().Region || region == object.Region)
}

// hasFoundNeighbourOf shows that another provider block reaches there.
func (r *Removal) hasFoundNeighbourOf(object resources.Located) bool {
	return slices.ContainsFunc(r.Plan.Prior.Resources, func(found terraform.Resource) bool {
		return !slices.Contains(r.Retained, found.Address) && resources.Locate(found.Values).LiesWith(object)
	})
}
