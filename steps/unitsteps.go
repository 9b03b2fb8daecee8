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
func (s *stack) isSplit() bool {
	waits := len(s.module.Deferred)+len(s.module.Gates)+len(s.module.Images) > 0
	return s.module.HasUnreadParts() || (waits && len(s.module.Targets)+len(s.module.Unresolved)+len(s.module.EarlyOutputs) > 0)
}

func (s *stack) unitSteps() (steps []runner.Step) {
	s.order.isSplit = s.isSplit()
	needs := []string{checkID}
	if s.hasStore() {
		owner := s.bucketOwner()
		if needs = []string{owner.bucketStepID()}; owner == s {
			steps = append(steps, s.unitBucketStep())
		}
	}
	for _, earlier := range s.after {
		needs = append(needs, earlier.id(applyID))
	}
	last := afterInit((*stack).applyAll)
	if s.order.isSplit {
		steps = append(steps, s.rootStep(infraID, "Infrastructure", afterInit((*stack).applyInfrastructure), needs...))
		needs, last = []string{s.id(infraID)}, unlessLeftAsItIs((*stack).applyAll)
	}
	return append(steps, s.rootStep(applyID, "Apply", last, needs...))
}

// bucketStepID is plain for the first bucket, which is mostly the only one.
func (s *stack) bucketStepID() string {
	if s.isUnit() && s == s.run.stacks[slices.IndexFunc(s.run.stacks, func(other *stack) bool { return other == s || other.hasStore() })] {
		return bucketID
	}
	return s.id(bucketID)
}

func (s *stack) unitBucketStep() runner.Step {
	step := s.rootStep(bucketID, "State bucket", (*stack).createBucket, checkID)
	if step.ID = s.bucketStepID(); step.ID == bucketID {
		step.Title = "State bucket"
	}
	if i := slices.IndexFunc(s.run.stacks, func(other *stack) bool { return other.dir == s.bucket.MadeBy }); i >= 0 {
		if maker := s.run.stacks[i]; maker.backend.Bucket == s.backend.Bucket {
			step.Needs = []string{maker.bucketStepID()}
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
	return rereading(func(s *stack, ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		// Before a retry, a person may have changed what init installs.
		if !s.isPrepared || (t.IsRetry() && t.CanAsk() && s.repairs == 0) {
			if err := s.prepareUnit(ctx, t); err != nil {
				return runner.Fail(err)
			}
		}
		return unlessLeftAsItIs(run)(s, ctx, t)
	})
}

func (s *stack) prepareUnit(ctx context.Context, t *runner.Task) error {
	if s.isLeftAsItIs {
		s.state, s.isPrepared = s.seen.state.State, true
		return nil
	}
	if err := s.refuseMocks(); err != nil {
		return err
	}
	if _, err := s.initialise(ctx, t); err != nil {
		return err
	}
	if s.isOutside && s.seen.stateErr != nil {
		stored, err := s.tf.Pull(ctx, t.Log)
		if err != nil {
			return err
		}
		s.state, s.isLeftAsItIs = stored.State, stored.HasContent
	}
	if s.ownsItsStore() && !s.isLeftAsItIs {
		if _, err := s.importBucket(ctx, t); err != nil {
			return err
		}
	}
	s.isPrepared = true
	return nil
}

func unlessLeftAsItIs(run stackFunc) stackFunc {
	return func(s *stack, ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		if s.isLeftAsItIs {
			return runner.Skip("it lies outside " + s.Shown(s.run.environmentDir) + " and has state, so it is left as it is")
		}
		if err := s.refuseMocks(); err != nil {
			return runner.Fail(err)
		}
		return run(s, ctx, t)
	}
}

// checkUnitsBackend holds the offline reading against what Terragrunt has made of the files.
func (s *stack) checkUnitsBackend() error {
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
