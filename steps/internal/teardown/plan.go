package teardown

import (
	"context"
	"regexp"
	"slices"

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
