package steps

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// planSteps has roots go in turn, and units side by side unless only Terraform can read a dependency's outputs.
func (d *down) planSteps() (steps []runner.Step) {
	for i, r := range d.removals {
		needs := []string{checkID}
		for _, earlier := range d.removals[:i] {
			if !r.isUnit() || (earlier.seen.stateErr != nil && slices.Contains(r.after, earlier.stack)) {
				needs = append(needs, earlier.id(planID))
			}
		}
		steps = append(steps, before(r.step(planID, "Plan", r.planRemoval, needs...), reviewID))
	}
	return steps
}

// planRemoval saves a plan that destroys all of the root but what holds state.
func (r *removal) planRemoval(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	r.plan, r.protected = nil, nil
	// Without init, which would write a state, and which a unit cannot run once its dependencies are gone.
	needsRepair := r.hasUnsavedState() || len(r.journal.Contents().Creations)+len(r.journal.Contents().Commands) > 0 || (r.store != nil && !r.isUnit() && r.hasLocalState())
	if r.seen.stateErr == nil && !needsRepair && len(r.divide(r.seen.state, nil)) == 0 {
		return runner.FoundDone("nothing to destroy")
	}
	if r.bucket.Missing && !needsRepair {
		return runner.FoundDone("there is no state")
	} else if r.bucket.Missing {
		return runner.Fail(cannotTakeDown("There is local state in "+r.Shown(r.dir)+", but not the bucket that its backend names.", r.Where(r.backend.Place),
			"Let tfhatch up move the state, or take the backend block out."))
	}
	if err := r.refuseUnit(); err != nil {
		return runner.Fail(err)
	}
	if err := r.initForRemoval(ctx, t); err != nil {
		return runner.Fail(err)
	}
	stored, err := r.currentSnapshot(ctx, t)
	if err != nil {
		return runner.Fail(err)
	}
	bucketKeys, err := r.bucketKeys(ctx, t, stored)
	if err != nil {
		return runner.Fail(err)
	}
	if r.state = stored.State; len(r.divide(stored, bucketKeys)) == 0 {
		return runner.FoundDone("nothing to destroy")
	}
	if err := r.unlessRenamed(ctx, t, r.checkIsThisEnvironment(ctx, t)); err != nil {
		return runner.Fail(err)
	}

	plan, err := r.tf.PlanDestroy(ctx, t.Log, r.targets)
	switch {
	case err != nil && preventsDestroy.MatchString(err.Error()):
		r.protected = r.preventedBy(ctx, err)
		return runner.Did("prevent_destroy is in the way")
	case err != nil && strings.Contains(err.Error(), "Moved resource instances excluded"):
		return runner.Fail(r.unrecordedMove())
	case err != nil:
		return runner.Fail(err)
	}
	r.plan = plan
	if err := cmp.Or(r.checkMoves(), r.checkOnlyRemoves(plan), r.checkReach()); err != nil {
		plan.Discard()
		return runner.Fail(err)
	}
	return runner.Did(prose.Count(len(deletions(plan)), "resource") + " to destroy")
}

// checkIsThisEnvironment also takes from a plan the names that the files leave unknown, since a destroy plan has none.
func (r *removal) checkIsThisEnvironment(ctx context.Context, t *runner.Task) error {
	if err := r.checkOwnState(r.state, nil); err != nil || !r.compareWith(r.state, nil).Undecided {
		return err
	}
	t.Log("Planning to learn what the files name. This plan is not applied.")
	plan, err := r.tf.PlanAll(ctx, t.Log)
	if err != nil {
		t.Log("That plan has failed, as it may once a part is gone: " + prose.FirstLine(err.Error()))
		return ctx.Err()
	}
	defer plan.Discard()
	return r.checkPlan(plan)
}

// initForRemoval is initialise without what only a deploy needs: the bucket's import, and images to build.
func (s *stack) initForRemoval(ctx context.Context, t *runner.Task) error {
	if t.IsRetry() {
		if err := s.readAgain(t); err != nil {
			return err
		}
	}
	hasRemoteModules, err := s.initAndRead(ctx, t)
	if err == nil && hasRemoteModules {
		err = cmp.Or(s.findLateRunners(t), s.passVariables())
	}
	if err != nil {
		return err
	}
	return s.repairState(ctx, t)
}

func (s *stack) currentSnapshot(ctx context.Context, t *runner.Task) (terraform.Snapshot, error) {
	if s.store != nil {
		if stored, err := s.store.State(ctx, s.workspace.Text); err == nil {
			return stored, nil
		}
	}
	return s.tf.Pull(ctx, t.Log)
}

// checkMoves finds a move that is yet to be applied. A destroy plan does not show it, but has only the new address.
func (r *removal) checkMoves() error {
	for _, change := range losses(r.plan) {
		isRecorded := func(resource terraform.Resource) bool { return resource.Address == change.Address }
		if !slices.ContainsFunc(r.recorded.Resources, isRecorded) && len(r.vanished()) > 0 {
			return r.unrecordedMove()
		}
	}
	return nil
}

// unrecordedMove is refused, since what stays and what goes first are told by the state's addresses.
func (r *removal) unrecordedMove() error {
	return cannotTakeDown("The files of "+r.shortName()+" move a resource to another address, and its state does not record that yet.", "",
		"Record it, which changes nothing in the cloud. Run this in "+r.Shown(r.dir)+", with that root's variables: "+r.terraformCommand()+" apply -refresh-only")
}

// checkOnlyRemoves catches what a target has dragged in. It is the last word before each apply.
func (r *removal) checkOnlyRemoves(plan *terraform.Plan) error {
	for _, change := range losses(plan) {
		if slices.Contains(r.spared, change.Address) {
			return &runner.Failure{
				ID: "state-bucket-destroyed", Summary: "The plan would destroy " + change.Address + ", on which state rests, so it was not applied.", NeedsInput: true,
				Cause: "The files have changed since the last apply, and it now depends on something that goes.",
				Fix:   "Apply the files first, or let go of it with: " + r.terraformCommand() + " " + prose.Command("state", "rm", change.Address),
			}
		}
	}
	return r.protectStateBucket(plan)
}

// preventsDestroy matches Terraform's and OpenTofu's refusal, and Terragrunt's.
var preventsDestroy = regexp.MustCompile(`(?i)(instance|resource) cannot be destroyed|protected\s+by\s+the\s+prevent_destroy\s+flag`)

func (r *removal) preventedBy(ctx context.Context, err error) *runner.Failure {
	explained := r.explain(ctx, "The plan", err)
	return &runner.Failure{
		ID: "down-prevent-destroy", Summary: "prevent_destroy is set in " + r.shortName() + ".", Where: explained.Where, Detail: explained.Detail,
		Fix: "If it is really to go, take prevent_destroy out of the files, and run again. That needs no apply.",
	}
}
