package steps

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/describe"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/teardown"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

// A teardown plans every root before it destroys anything, so that one approval covers it all:
//
//	read ── check ── plan ── review ── dependents ── the service ── destroy ── verify

// DownOptions is what the user chose for a teardown.
type DownOptions struct {
	options.Options
	// EmptyRepositories approves, where nobody is asked, deleting the images that keep a repository from going.
	EmptyRepositories bool
}

// teardownNeeds leaves out all that only builds and deploys use.
var teardownNeeds = needs{
	wants:  ask.Wants{Values: true},
	checks: checks.Set{SignedIn: introduceTeardown},
	warnings: func(s *tfroot.Session) []runner.Failure {
		return append(describe.Warnings(s.Root), describe.ExcludedUnits(s, "destroyed", "")...)
	},
}

var teardownPolicy = tfroot.Policy{
	LeavesDiffering: true, // its end names them
	OtherStateFix: "To destroy the environment in this state, give the values with which it was deployed. " +
		"To destroy the other, name the workspace or backend that holds it.",
	OtherStateHelp: "Going on would destroy what the state holds. You are shown all of that first.",
	OtherRegion:    runner.Failure{ID: "down-out-of-reach", Fix: "Use the region and the profile with which it was deployed."},
}

func introduceTeardown(t *runner.Task, run *tfroot.Run) {
	t.Introduce(describe.Subject(run, describe.HeldLabel(run)))
}

func downWith(env tools.Set, opts DownOptions) runner.Step {
	in := discover.NewInput(env, opts.Options)
	in.DroppedArgs = terraform.DroppedArgs(os.Environ(), true)
	board, d := tfroot.NewBoard(in, teardownPolicy), &teardown.Down{MayEmpty: opts.EmptyRepositories}
	down := func(run *tfroot.Run) *teardown.Down {
		d.Run = run
		return d
	}
	return runStep(board, schedule.ReadID, "Read the project", func(ctx context.Context, t *runner.Task, run *tfroot.Run) (runner.Outcome, error) {
		if err := readProject(ctx, t, run, teardownNeeds); err != nil {
			return runner.Fail(err)
		}
		t.Add(
			runStep(board, schedule.CheckID, "Check tools and access", on(down, checkTeardown), schedule.ReadID),
			runStep(board, teardown.ReviewID, "Review what goes", on(down, review), schedule.CheckID),
			runStep(board, schedule.VerifyID, "Verify", on(down, verifyTeardown), teardown.ReviewID),
		)
		return runner.Did(run.Shown(run.RootDir()))
	})
}

// checkTeardown makes those checks of a deploy that are about tools, identity and the state, and decides which roots go.
func checkTeardown(ctx context.Context, t *runner.Task, d *teardown.Down) (runner.Outcome, error) {
	if t.IsRetry() {
		if t.CanAsk() {
			t.StartOver()
		}
		if err := readProject(ctx, t, d.Run, teardownNeeds); err != nil {
			return runner.Fail(err)
		}
	}
	introduceTeardown(t, d.Run)
	if err := d.RefuseLayout(); err != nil {
		return runner.Fail(err)
	}
	list, err := runChecksWithStates(ctx, t, d.Run, teardownNeeds)
	if err != nil {
		return runner.Fail(err)
	}
	introduceTeardown(t, d.Run)
	reportFindings(t, d.Run, list)
	if err := cmp.Or(ctx.Err(), preflight.Obstacle(list)); err != nil {
		return runner.Fail(err)
	}
	d.ChooseRoots(ctx)
	if err := approveProjectCommands(ctx, t, d); err != nil {
		return runner.Fail(err)
	}
	if err := d.Run.OpenCheckpoints(ctx, t); err != nil {
		return runner.Fail(err)
	}
	for _, s := range d.Run.Sessions {
		s.State, s.Approvals = s.Observed.State.State, tfroot.ApprovalsNote{} // what follows a teardown is a first deploy
	}
	d.Run.NoteWaits()
	t.Add(planSteps(d)...)
	return runner.Did(d.Run.Main.Home())
}

// approveProjectCommands is for Terragrunt's and ecspresso's, which a plan may run. Those of tfhatch.yaml are not run.
func approveProjectCommands(ctx context.Context, t *runner.Task, d *teardown.Down) error {
	planned := d.Run.With(func(p *discover.Project) {
		p.ExternalSteps = slices.DeleteFunc(p.ExternalSteps, func(g *discover.ExternalStep) bool { return g.Command != nil })
	})
	return ask.ApproveCommands(ctx, t, planned, "Planning may run these commands of the project. Go on?", "")
}

// planSteps has roots go in turn, and units side by side unless only Terraform can read a dependency's outputs.
func planSteps(d *teardown.Down) (steps []runner.Step) {
	for i, r := range d.Removals {
		needs := []string{schedule.CheckID}
		for _, earlier := range d.Removals[:i] {
			if !r.IsUnit() || (earlier.Observed.StateErr != nil && slices.Contains(r.After, earlier.Root)) {
				needs = append(needs, earlier.ID(schedule.PlanID))
			}
		}
		steps = append(steps, before(rootStep(r.Session, schedule.PlanID, "Plan", on(always(r), planRemoval), needs...), teardown.ReviewID))
	}
	return steps
}

// planRemoval saves a plan that destroys all of the root but what holds state.
func planRemoval(ctx context.Context, t *runner.Task, r *teardown.Removal) (runner.Outcome, error) {
	r.Plan, r.Protected = nil, nil
	// Without init, which would write a state, and which a unit cannot run once its dependencies are gone.
	needsRepair := r.HasUnsavedState() || len(r.Journal.Contents().Creations)+len(r.Journal.Contents().Commands) > 0 || (r.Store != nil && !r.IsUnit() && states.HasLocalState(r.Session))
	if r.Observed.StateErr == nil && !needsRepair && len(r.Divide(r.Observed.State, nil)) == 0 {
		return runner.FoundDone("nothing to destroy")
	}
	if r.Bucket.Missing && !needsRepair {
		return runner.FoundDone("there is no state")
	} else if r.Bucket.Missing {
		return runner.Fail(teardown.CannotTakeDown("There is local state in "+r.Shown(r.Dir)+", but not the bucket that its backend names.", r.Where(r.Backend.Place),
			"Let tfhatch up move the state, or take the backend block out."))
	}
	if err := teardown.RefuseUnit(r.Session); err != nil {
		return runner.Fail(err)
	}
	if err := initForRemoval(ctx, t, r.Session); err != nil {
		return runner.Fail(err)
	}
	stored, err := r.CurrentSnapshot(ctx, t)
	if err != nil {
		return runner.Fail(err)
	}
	bucketKeys, err := r.BucketKeys(ctx, t, stored)
	if err != nil {
		return runner.Fail(err)
	}
	if r.State = stored.State; len(r.Divide(stored, bucketKeys)) == 0 {
		return runner.FoundDone("nothing to destroy")
	}
	if err := states.UnlessRenamed(ctx, t, r.Session, r.CheckIsThisEnvironment(ctx, t)); err != nil {
		return runner.Fail(err)
	}

	plan, err := r.TF.PlanDestroy(ctx, t.Log, r.Targets)
	switch {
	case err != nil && teardown.PreventsDestroy.MatchString(err.Error()):
		r.Protected = r.PreventedBy(ctx, err)
		return runner.Did("prevent_destroy is in the way")
	case err != nil && strings.Contains(err.Error(), "Moved resource instances excluded"):
		return runner.Fail(r.UnrecordedMove())
	case err != nil:
		return runner.Fail(err)
	}
	r.Plan = plan
	if err := cmp.Or(r.CheckMoves(), r.CheckOnlyRemoves(plan), r.CheckReach()); err != nil {
		plan.Discard()
		return runner.Fail(err)
	}
	return runner.Did(prose.Count(len(teardown.Deletions(plan)), "resource") + " to destroy")
}

// initForRemoval is initialise without what only a deploy needs: the bucket's import, and images to build.
func initForRemoval(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	if t.IsRetry() {
		if err := s.ReadAgain(t, s.Inputs); err != nil {
			return err
		}
	}
	hasRemoteModules, err := initAndRead(ctx, t, s)
	if err == nil && hasRemoteModules {
		err = cmp.Or(findLateRunners(t, s), s.PassVariables())
	}
	if err != nil {
		return err
	}
	return repair.RepairState(ctx, t, s)
}

// review has all that will go approved at once. Nothing is destroyed before it ends.
func review(ctx context.Context, t *runner.Task, d *teardown.Down) (runner.Outcome, error) {
	if err := d.CheckAllIsRecorded(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := d.FindServices(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := d.CheckBlockers(ctx, t); err != nil {
		return runner.Fail(err)
	}
	stages, err := d.Stages()
	if err != nil {
		return runner.Fail(err)
	}
	proposal := d.Proposal(stages)
	if len(proposal.Changes) > 0 {
		if _, err := t.Propose(ctx, proposal); err != nil {
			return runner.Fail(err)
		}
		if err := d.ApproveEmptying(ctx, t); err != nil {
			return runner.Fail(err)
		}
	}
	after := teardown.ReviewID
	for _, stage := range stages {
		step := stageStep(stage, after)
		t.Add(before(step, schedule.VerifyID))
		after = step.ID
	}
	if len(proposal.Changes) == 0 {
		return runner.FoundDone("nothing to destroy")
	}
	return runner.Did(prose.Count(len(proposal.Changes), "resource") + " approved")
}
