package steps

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// A unit is planned and applied by itself, once those that it depends on are
// applied: terragrunt run --all would plan with their mock outputs, and apply that.

// unitsAtOnce bounds the memory in use, of which each provider may take most of a gigabyte.
const unitsAtOnce = 4

// isSplit holds for a unit of which a part waits and a part does not, or may turn out to.
func (s *stack) isSplit() bool {
	waits := len(s.module.Deferred)+len(s.module.Gates)+len(s.module.Images) > 0
	return s.module.HasUnreadParts() || (waits && len(s.module.Targets)+len(s.module.Unresolved)+len(s.module.EarlyOutputs) > 0)
}

// bucketOwner is the first unit with this unit's bucket and lock table, whose step sees to them.
func (s *stack) bucketOwner() *stack {
	return s.stacks[slices.IndexFunc(s.stacks, func(other *stack) bool {
		return other == s || (other.backend.Bucket == s.backend.Bucket && other.backend.LockTable == s.backend.LockTable && other.hasStore())
	})]
}

func (s *stack) unitSteps() (steps []runner.Step) {
	s.split = s.isSplit()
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
	if s.split {
		steps = append(steps, s.rootStep(infraID, "Infrastructure", afterInit((*stack).applyInfrastructure), needs...))
		needs, last = []string{s.id(infraID)}, unlessLeftAsItIs((*stack).applyAll)
	}
	return append(steps, s.rootStep(applyID, "Apply", last, needs...))
}

// bucketStepID is plain for the first bucket, which is mostly the only one.
func (s *stack) bucketStepID() string {
	if s.isUnit() && s == s.stacks[slices.IndexFunc(s.stacks, func(other *stack) bool { return other == s || other.hasStore() })] {
		return bucketID
	}
	return s.id(bucketID)
}

func (s *stack) unitBucketStep() runner.Step {
	step := s.rootStep(bucketID, "State bucket", (*stack).createBucket, checkID)
	if step.ID = s.bucketStepID(); step.ID == bucketID {
		step.Title = "State bucket"
	}
	if i := slices.IndexFunc(s.stacks, func(other *stack) bool { return other.dir == s.bucket.MadeBy }); i >= 0 {
		if maker := s.stacks[i]; maker.backend.Bucket == s.backend.Bucket {
			step.Needs = []string{maker.bucketStepID()}
		} else {
			step.Needs = []string{maker.id(applyID)}
		}
	}
	for _, other := range s.stacks[:slices.Index(s.stacks, s)] {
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
			return runner.Skip("it lies outside " + s.Shown(s.environmentDir) + " and has state, so it is left as it is")
		}
		if err := s.refuseMocks(); err != nil {
			return runner.Fail(err)
		}
		return run(s, ctx, t)
	}
}

// refuseMocks stops a plan that would take a mock for a dependency's output. A saved plan
// keeps it, so mock_outputs_allowed_terraform_commands does not keep it from the apply.
func (s *stack) refuseMocks() error {
	for _, dependency := range s.module.Unit.Dependencies {
		mocked := dependency.Mocked
		fix := "Give the unit those outputs, or take them out of mock_outputs."
		if i := slices.IndexFunc(s.upstream, func(other *stack) bool { return other.dir == dependency.Dir }); i >= 0 && !dependency.AlwaysMocked {
			mocked = slices.DeleteFunc(slices.Clone(mocked), func(name string) bool {
				return slices.ContainsFunc(s.upstream[i].state.Outputs, func(output terraform.Output) bool { return output.Name == name })
			})
		} else {
			fix = "Let the dependency be applied and its outputs be read. If the values are meant, write them into inputs."
		}
		if len(mocked) > 0 {
			return &runner.Failure{
				ID: "tg-mocks-applied", Where: s.Where(dependency.Place), Fix: fix, NeedsInput: true,
				Summary: fmt.Sprintf("%s would be applied with mock values for %s of %s, so it was not.", s.unitName(), prose.Some(mocked), s.Shown(dependency.Dir)),
			}
		}
	}
	return nil
}

// hookNote is what the checkpoint keeps of a unit's hooks. A plan is empty after an after_hook has failed, and only another apply runs it again.
type hookNote struct {
	Owed bool `json:"owed,omitempty"`
}

const hooksID = "hooks"

func (s *stack) owesHooks() bool {
	return s.isUnit() && len(s.module.Unit.Commands) > 0 && runner.Recall[hookNote](s.checkpoint, hooksID).Owed
}

func (s *stack) noteHooksOwed(owed bool) error {
	if !s.isUnit() || len(s.module.Unit.Commands) == 0 {
		return nil
	}
	return runner.Remember(s.checkpoint, hooksID, hookNote{owed})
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

// unitCommands runs a unit's commands through Terragrunt, and lets the other units have their turn meanwhile.
type unitCommands struct {
	terragrunt.Unit
	run *up
}

func (c unitCommands) Run(ctx context.Context, env, args []string, stdout, stderr io.Writer) (err error) {
	c.run.aside(func() {
		// A shared plugin cache is not safe for two inits at once.
		if len(args) > 0 && args[0] == "init" {
			c.run.initialising.Lock()
			defer c.run.initialising.Unlock()
		}
		c.run.busyUnits <- struct{}{}
		defer func() { <-c.run.busyUnits }()
		err = c.Unit.Run(ctx, env, args, stdout, stderr)
	})
	return err
}

// inTurn makes a step that may use the roots. Only one does at a time, except while it waits.
func (u *up) inTurn(run stepFunc) stepFunc {
	return func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		u.turn.Lock()
		defer u.turn.Unlock()
		return run(ctx, t)
	}
}

// aside lets the other steps have their turn while this one waits for a program or a person.
func (u *up) aside(wait func()) {
	u.turn.Unlock()
	defer u.turn.Lock()
	wait()
}
