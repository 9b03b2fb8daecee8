package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/apply"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/describe"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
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

// verifyTeardown reads the states once more, and leaves the checkpoints as a first deploy needs them.
func verifyTeardown(ctx context.Context, t *runner.Task, d *teardown.Down) (runner.Outcome, error) {
	result := runner.Result{Notes: slices.Clone(d.Reasons)}
	for _, r := range d.Removals {
		if err := finishRemoval(ctx, t, r); err != nil {
			return runner.Fail(err)
		}
		if len(r.Retained) > 0 {
			result.Notes = append(result.Notes, r.Titled("Kept, since state may rest on it: "+prose.Some(r.Retained)+"."))
		}
		if left := slices.DeleteFunc(teardown.Losses(r.Plan), func(c terraform.Change) bool { return !teardown.StaysInCloud(c) }); len(left) > 0 {
			result.Notes = append(result.Notes, r.Titled("Still in the cloud, but no longer in the state: "+prose.Some(teardown.AddressesOf(left))+"."))
		}
		if note := "The state bucket " + r.Backend.BucketURL() + " stays."; r.Backend.Bucket != "" && !r.Bucket.Missing && !slices.Contains(result.Notes, note) {
			result.Notes = append(result.Notes, note)
		}
		for _, creation := range r.Journal.Contents().Creations {
			t.Warn("An interrupted run was creating %s, which no state records, so it was not destroyed. Look for %s.", creation.Address, repair.DescribeCreation(r.Session, creation))
		}
	}
	t.Deliver(result)
	if !slices.ContainsFunc(d.Removals, func(r *teardown.Removal) bool { return r.Plan != nil }) {
		return runner.FoundDone("there was nothing to destroy")
	}
	return runner.Did("all that was approved is gone")
}

func finishRemoval(ctx context.Context, t *runner.Task, r *teardown.Removal) error {
	if r.Plan == nil && !r.Checkpoint.Unfinished() {
		return nil
	}
	state := r.State
	if r.Plan != nil {
		var err error
		if state, err = r.StoredState(ctx, t); err != nil {
			return err
		}
	}
	for _, resource := range state.Resources {
		if !slices.Contains(r.Retained, resource.Address) {
			return &runner.Failure{
				ID: "down-incomplete", Summary: fmt.Sprintf("The state of %s still records %s.", r.ShortName(), resource.Address),
				Cause: "Somebody may have applied it meanwhile.", Fix: "Run tfhatch down again, to review what is left.", NeedsInput: true,
			}
		}
	}
	for _, img := range r.Images {
		if !r.Owns(img) || img.Repository == (project.Repository{}) {
			continue
		}
		// An image that is still in its repository has served, and only --rebuild may overwrite it.
		if absent, _ := r.Account.LacksRepository(ctx, img.Repository); absent {
			if err := runner.Remember(r.Checkpoint, img.PushID(), images.PushNote{}); err != nil {
				return err
			}
		}
	}
	r.Observed.Guarded = false
	if err := errors.Join(repair.KeepParents(r.Session, nil), apply.NoteHooksOwed(r.Session, false), r.End()); err != nil {
		return err
	}
	// A root without workloads passes for live while its state records anything, such as the bucket.
	if !r.IsUnit() && len(state.Resources) > 0 && len(r.Module.Workloads)+len(r.ExternalWorkloads()) == 0 {
		return r.Begin(ctx)
	}
	return nil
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
