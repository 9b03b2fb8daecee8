package steps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// planSteps has roots go in turn, and units side by side unless only Terraform can read a dependency's outputs.
func planSteps(d *down) (steps []runner.Step) {
	for i, r := range d.removals {
		needs := []string{checkID}
		for _, earlier := range d.removals[:i] {
			if !r.isUnit() || (earlier.seen.stateErr != nil && slices.Contains(r.after, earlier.root0)) {
				needs = append(needs, earlier.id(planID))
			}
		}
		steps = append(steps, before(removalStep(r, planID, "Plan", with(r, planRemoval), needs...), reviewID))
	}
	return steps
}

// planRemoval saves a plan that destroys all of the root but what holds state.
func planRemoval(ctx context.Context, t *runner.Task, r *removal) (runner.Outcome, error) {
	r.plan, r.protected = nil, nil
	// Without init, which would write a state, and which a unit cannot run once its dependencies are gone.
	needsRepair := r.hasUnsavedState() || len(r.journal.Contents().Creations)+len(r.journal.Contents().Commands) > 0 || (r.store != nil && !r.isUnit() && hasLocalState(r.stack))
	if r.seen.stateErr == nil && !needsRepair && len(r.divide(r.seen.state, nil)) == 0 {
		return runner.FoundDone("nothing to destroy")
	}
	if r.bucket.Missing && !needsRepair {
		return runner.FoundDone("there is no state")
	} else if r.bucket.Missing {
		return runner.Fail(cannotTakeDown("There is local state in "+r.Shown(r.dir)+", but not the bucket that its backend names.", r.Where(r.backend.Place),
			"Let tfhatch up move the state, or take the backend block out."))
	}
	if err := refuseUnit(r.stack); err != nil {
		return runner.Fail(err)
	}
	if err := initForRemoval(ctx, t, r.stack); err != nil {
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
	if err := unlessRenamed(ctx, t, r.stack, r.checkIsThisEnvironment(ctx, t)); err != nil {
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

// initForRemoval is initialise without what only a deploy needs: the bucket's import, and images to build.
func initForRemoval(ctx context.Context, t *runner.Task, s *stack) error {
	if t.IsRetry() {
		if err := s.readAgain(t); err != nil {
			return err
		}
	}
	hasRemoteModules, err := initAndRead(ctx, t, s)
	if err == nil && hasRemoteModules {
		err = cmp.Or(findLateRunners(t, s), s.passVariables())
	}
	if err != nil {
		return err
	}
	return repairState(ctx, t, s)
}
