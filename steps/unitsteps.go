package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// A unit is planned and applied by itself, once those that it depends on are
// applied: terragrunt run --all would plan with their mock outputs, and apply that.

// isSplit holds for a unit of which a part waits and a part does not, or may turn out to.
func isSplit(s *stack) bool {
	waits := len(s.module.Deferred)+len(s.module.Gates)+len(s.module.Images) > 0
	return s.module.HasUnreadParts() || (waits && len(s.module.Targets)+len(s.module.Unresolved)+len(s.module.EarlyOutputs) > 0)
}

func unitSteps(s *stack) (steps []runner.Step) {
	s.order.isSplit = isSplit(s)
	needs := []string{checkID}
	if s.hasStore() {
		owner := bucketOwner(s)
		if needs = []string{bucketStepID(owner)}; owner == s {
			steps = append(steps, unitBucketStep(s))
		}
	}
	for _, earlier := range s.after {
		needs = append(needs, earlier.id(applyID))
	}
	last := afterInit(applyAll)
	if s.order.isSplit {
		steps = append(steps, rootStep(s, infraID, "Infrastructure", afterInit(applyInfrastructure), needs...))
		needs, last = []string{s.id(infraID)}, unlessLeftAsItIs(applyAll)
	}
	return append(steps, rootStep(s, applyID, "Apply", last, needs...))
}

// bucketStepID is plain for the first bucket, which is mostly the only one.
func bucketStepID(s *stack) string {
	if s.isUnit() && s == s.run.stacks[slices.IndexFunc(s.run.stacks, func(other *stack) bool { return other == s || other.hasStore() })] {
		return bucketID
	}
	return s.id(bucketID)
}

func unitBucketStep(s *stack) runner.Step {
	step := rootStep(s, bucketID, "State bucket", createBucket, checkID)
	if step.ID = bucketStepID(s); step.ID == bucketID {
		step.Title = "State bucket"
	}
	if i := slices.IndexFunc(s.run.stacks, func(other *stack) bool { return other.dir == s.bucket.MadeBy }); i >= 0 {
		if maker := s.run.stacks[i]; maker.backend.Bucket == s.backend.Bucket {
			step.Needs = []string{bucketStepID(maker)}
		} else {
			step.Needs = []string{maker.id(applyID)}
		}
	}
	for _, other := range s.run.stacks[:slices.Index(s.run.stacks, s)] {
		if s.bucket.TableMissing && other.module.CreatesTable(s.backend.LockTable) && other.backend.LockTable != s.backend.LockTable {
			step.Needs = append(step.Needs, other.id(applyID))
		}
	}
	return step
}

// afterInit makes a unit's first step, which begins with what a root has steps of its own for.
func afterInit(run stackFunc) stackFunc {
	return rereading(func(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
		// Before a retry, a person may have changed what init installs.
		if !s.isPrepared || (t.IsRetry() && t.CanAsk() && s.repairs == 0) {
			if err := prepareUnit(ctx, t, s); err != nil {
				return runner.Fail(err)
			}
		}
		return unlessLeftAsItIs(run)(ctx, t, s)
	})
}

func prepareUnit(ctx context.Context, t *runner.Task, s *stack) error {
	if s.isLeftAsItIs {
		s.state, s.isPrepared = s.seen.state.State, true
		return nil
	}
	if err := refuseMocks(s); err != nil {
		return err
	}
	if _, err := initialise(ctx, t, s); err != nil {
		return err
	}
	if s.isOutside && s.seen.stateErr != nil {
		stored, err := s.tf.Pull(ctx, t.Log)
		if err != nil {
			return err
		}
		s.state, s.isLeftAsItIs = stored.State, stored.HasContent
	}
	if ownsItsStore(s) && !s.isLeftAsItIs {
		if _, err := importBucket(ctx, t, s); err != nil {
			return err
		}
	}
	s.isPrepared = true
	return nil
}

func unlessLeftAsItIs(run stackFunc) stackFunc {
	return func(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
		if s.isLeftAsItIs {
			return runner.Skip("it lies outside " + s.Shown(s.run.environmentDir) + " and has state, so it is left as it is")
		}
		if err := refuseMocks(s); err != nil {
			return runner.Fail(err)
		}
		return run(ctx, t, s)
	}
}

// checkUnitsBackend holds the offline reading against what Terragrunt has made of the files.
func checkUnitsBackend(s *stack) error {
	used := terraform.LastBackend(terraform.DefaultDataDir(s.tf.WorkDir()))
	if !s.hasStore() || used.Identity() == s.backend.Identity {
		return nil
	}
	return &runner.Failure{
		ID: "project-changed", Where: s.Where(s.backend.Place), NeedsInput: true,
		Summary: "Terragrunt keeps the state of " + s.unitName() + " in " + cmp.Or(used.Identity(), "no bucket") + ", and tfhatch has read " + s.backend.Identity + ". Nothing was applied to it.",
		Fix:     "Run again. If this stays, write the backend's bucket and key out in full.",
	}
}
