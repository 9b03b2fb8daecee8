package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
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

func downWith(env tools.Set, opts DownOptions) runner.Step {
	d := &down{run: newUp(newProject(env, opts.Options)), mayEmpty: opts.EmptyRepositories}
	d.run.takesDown = true
	return runStep(d.run, readID, "Read the project", func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		if err := settle(ctx, t, d.run); err != nil {
			return runner.Fail(err)
		}
		t.Add(
			runStep(d.run, checkID, "Check tools and access", with(d, checkTeardown), readID),
			runStep(d.run, reviewID, "Review what goes", d.run.inTurn(with(d, review)), checkID),
			runStep(d.run, verifyID, "Verify", d.run.inTurn(with(d, verifyTeardown)), reviewID),
		)
		return runner.Did(d.run.Shown(d.run.rootDir()))
	})
}

// checkTeardown makes those checks of a deploy that are about tools, identity and the state, and decides which roots go.
func checkTeardown(ctx context.Context, t *runner.Task, d *down) (runner.Outcome, error) {
	if t.IsRetry() {
		if t.CanAsk() {
			t.StartOver()
		}
		if err := settle(ctx, t, d.run); err != nil {
			return runner.Fail(err)
		}
	}
	t.Introduce(subject(d.run))
	if err := d.refuseLayout(); err != nil {
		return runner.Fail(err)
	}
	list, err := examineWithStates(ctx, t, d.run)
	if err != nil {
		return runner.Fail(err)
	}
	t.Introduce(subject(d.run))
	reportFindings(t, d.run, list)
	if err := cmp.Or(ctx.Err(), preflight.Obstacle(list)); err != nil {
		return runner.Fail(err)
	}
	d.chooseRoots(ctx)
	if err := approveProjectCommands(ctx, t, d); err != nil {
		return runner.Fail(err)
	}
	if err := d.run.openCheckpoints(ctx, t); err != nil {
		return runner.Fail(err)
	}
	for _, s := range d.run.stacks {
		s.state = s.seen.state.State
		s.noteWaits()
	}
	t.Add(planSteps(d)...)
	return runner.Did(d.run.main.home())
}

// approveProjectCommands is for Terragrunt's and ecspresso's, which a plan may run. Those of tfhatch.yaml are not run.
func approveProjectCommands(ctx context.Context, t *runner.Task, d *down) error {
	gates := d.run.gates
	defer func() { d.run.gates = gates }()
	d.run.gates = slices.DeleteFunc(slices.Clone(gates), func(g *gate) bool { return g.command != nil })
	return approveCommands(ctx, t, d.run.proj, "Planning may run these commands of the project. Go on?")
}

// removalStep is a step of this root, with the repairs that any has.
func removalStep(r *removal, id, title string, run stepFunc, needs ...string) runner.Step {
	return rootStep(r.stack, id, title, func(ctx context.Context, t *runner.Task, _ *stack) (runner.Outcome, error) { return run(ctx, t) }, needs...)
}

// verifyTeardown reads the states once more, and leaves the checkpoints as a first deploy needs them.
func verifyTeardown(ctx context.Context, t *runner.Task, d *down) (runner.Outcome, error) {
	result := runner.Result{Notes: slices.Clone(d.reasons)}
	for _, r := range d.removals {
		if err := finishRemoval(ctx, t, r); err != nil {
			return runner.Fail(err)
		}
		if len(r.spared) > 0 {
			result.Notes = append(result.Notes, r.titled("Kept, since state may rest on it: "+prose.Some(r.spared)+"."))
		}
		if left := slices.DeleteFunc(losses(r.plan), func(c terraform.Change) bool { return !staysInCloud(c) }); len(left) > 0 {
			result.Notes = append(result.Notes, r.titled("Still in the cloud, but no longer in the state: "+prose.Some(addressesOf(left))+"."))
		}
		if note := "The state bucket " + r.backend.BucketURL() + " stays."; r.backend.Bucket != "" && !r.bucket.Missing && !slices.Contains(result.Notes, note) {
			result.Notes = append(result.Notes, note)
		}
		for _, creation := range r.journal.Contents().Creations {
			t.Warn("An interrupted run was creating %s, which no state records, so it was not destroyed. Look for %s.", creation.Address, describeCreation(r.stack, creation))
		}
	}
	t.Deliver(result)
	if !slices.ContainsFunc(d.removals, func(r *removal) bool { return r.plan != nil }) {
		return runner.FoundDone("there was nothing to destroy")
	}
	return runner.Did("all that was approved is gone")
}

func finishRemoval(ctx context.Context, t *runner.Task, r *removal) error {
	if r.plan == nil && !r.checkpoint.Unfinished() {
		return nil
	}
	state := r.state
	if r.plan != nil {
		var err error
		if state, err = r.storedState(ctx, t); err != nil {
			return err
		}
	}
	for _, resource := range state.Resources {
		if !slices.Contains(r.spared, resource.Address) {
			return &runner.Failure{
				ID: "down-incomplete", Summary: fmt.Sprintf("The state of %s still records %s.", r.shortName(), resource.Address),
				Cause: "Somebody may have applied it meanwhile.", Fix: "Run tfhatch down again, to review what is left.", NeedsInput: true,
			}
		}
	}
	for _, img := range r.images {
		if !r.owns(img) || img.Repository == (project.Repository{}) {
			continue
		}
		// An image that is still in its repository has served, and only --rebuild may overwrite it.
		if absent, _ := r.account.LacksRepository(ctx, img.Repository); absent {
			if err := runner.Remember(r.checkpoint, img.pushID(), pushNote{}); err != nil {
				return err
			}
		}
	}
	r.seen.guarded = false
	if err := errors.Join(keepParents(r.stack, nil), noteHooksOwed(r.stack, false), r.end()); err != nil {
		return err
	}
	// A root without workloads passes for live while its state records anything, such as the bucket.
	if !r.isUnit() && len(state.Resources) > 0 && len(r.module.Workloads)+len(r.outsideWorkloads()) == 0 {
		return r.begin(ctx)
	}
	return nil
}

// review has all that will go approved at once. Nothing is destroyed before it ends.
func review(ctx context.Context, t *runner.Task, d *down) (runner.Outcome, error) {
	if err := d.checkAllIsRecorded(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := d.findServices(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := d.checkBlockers(ctx, t); err != nil {
		return runner.Fail(err)
	}
	stages, err := d.stages()
	if err != nil {
		return runner.Fail(err)
	}
	proposal := d.proposal(stages)
	if len(proposal.Changes) > 0 {
		if _, err := t.Propose(ctx, proposal); err != nil {
			return runner.Fail(err)
		}
		if err := d.approveEmptying(ctx, t); err != nil {
			return runner.Fail(err)
		}
	}
	after := reviewID
	for _, stage := range stages {
		step := stageStep(stage, after)
		t.Add(before(step, verifyID))
		after = step.ID
	}
	if len(proposal.Changes) == 0 {
		return runner.FoundDone("nothing to destroy")
	}
	return runner.Did(prose.Count(len(proposal.Changes), "resource") + " approved")
}
