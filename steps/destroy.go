package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/apply"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/teardown"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// destroy applies a saved destroy plan that is within the approved one.
func destroy(ctx context.Context, t *runner.Task, g teardown.Stage) (runner.Outcome, error) {
	r := g.Root
	if r.Plan == nil {
		return runner.FoundDone("nothing to destroy")
	}
	plan, err := currentPlan(ctx, t, g)
	if err != nil {
		return runner.Fail(err)
	}
	defer plan.Discard()
	if beyond := plan.Beyond(r.Plan); len(beyond) > 0 {
		return runner.Fail(&runner.Failure{
			ID: "down-beyond-approval", Summary: "The plan now takes in " + prose.Some(beyond) + ", which was not approved, so it was not applied.",
			Cause: "Somebody has applied " + r.ShortName() + " since the review.", Fix: "Run tfhatch down again, to review what is left.", NeedsInput: true,
		})
	}
	if err := r.CheckOnlyRemoves(plan); err != nil {
		return runner.Fail(err)
	}
	// An empty plan of the whole is applied, which takes out of the state what was deleted by hand.
	if plan.Empty && g.Part != teardown.DestroyID {
		return runner.FoundDone("nothing left to destroy")
	}
	if err := ctx.Err(); err != nil {
		return runner.Fail(err)
	}
	if err := teardown.BeginRemoval(ctx, r.Session); err != nil {
		return runner.Fail(err)
	}
	if forgotAny, err := r.LeaveAPIsOn(ctx, t, plan); err != nil {
		return runner.Fail(err)
	} else if forgotAny {
		plan.Discard() // it is stale, and the next has the same path
		return destroy(ctx, t, g)
	}
	if err := r.EmptyRepositories(ctx, t, plan); err != nil {
		return runner.Fail(err)
	}
	for _, change := range teardown.Losses(plan) {
		t.Progress(runner.Progress{Item: change.Address, Status: runner.Pending, Action: string(change.Action)})
	}
	if err := apply.ApplyJournalled(t, r.Session, plan); err != nil {
		return runner.Fail(err)
	}
	if deleted := slices.DeleteFunc(slices.Clone(g.Changes), teardown.StaysInCloud); len(deleted) > 0 {
		return runner.Did(prose.Count(len(deleted), "resource") + " destroyed")
	}
	return runner.Did("only the state has changed")
}

// currentPlan is the reviewed one, which Terraform itself refuses if the state has changed since, or else a new one.
func currentPlan(ctx context.Context, t *runner.Task, g teardown.Stage) (*terraform.Plan, error) {
	r := g.Root
	isFresh := !r.IsSpent && !r.Plan.ReadsFleetingData
	r.IsSpent = true
	switch {
	case g.Part != teardown.DestroyID:
		return r.TF.PlanDestroy(ctx, t.Log, teardown.AddressesOf(g.Changes))
	case isFresh:
		return r.Plan, nil
	}
	return r.TF.PlanDestroy(ctx, t.Log, r.Targets)
}

// drainTimeout outlasts a load balancer's default of five minutes for letting go of a task.
const drainTimeout = 20 * time.Minute

// remove deletes the service and waits until its tasks have let go of the cluster and the network.
// It asks the cloud itself, since ecspresso cannot read its files once the states are partly gone.
func remove(ctx context.Context, t *runner.Task, d *tfroot.Service) (runner.Outcome, error) {
	account, name := d.Clusters(), d.Workload
	if exists, err := account.HasService(ctx, name); err != nil {
		return runner.Fail(err)
	} else if !exists {
		return runner.FoundDone(name.Name + " is gone")
	}
	if err := d.Session.Begin(ctx); err != nil {
		return runner.Fail(err)
	}
	t.Log("Deleting " + name.Name + " in the cluster " + name.Cluster + ", and waiting for its tasks to stop")
	if err := account.DeleteService(ctx, name); err != nil {
		return runner.Fail(err)
	}
	for deadline := time.Now().Add(drainTimeout); time.Now().Before(deadline); {
		if exists, err := account.HasService(ctx, name); err != nil {
			return runner.Fail(err)
		} else if !exists {
			return runner.Did("deleted " + name.Name + " in the cluster " + name.Cluster)
		}
		if err := cloud.Sleep(ctx, 2*cloud.PollInterval); err != nil {
			return runner.Fail(err)
		}
	}
	return runner.Fail(&runner.Failure{Summary: "The tasks of " + name.Name + " have still not stopped.", Fix: "Run again once they have. See " + d.Workload.Console()})
}

func stageStep(g teardown.Stage, after string) runner.Step {
	title := "Destroy"
	switch d := g.Service; {
	case d != nil:
		return sessionStep(d.Session, only(d.Home), d.ID(), "Delete the service "+d.Workload.Name, on(always(d), remove), after)
	case g.Part == teardown.DependentsID:
		title += " the service's dependents"
	case g.Part == teardown.ServiceID:
		title += " the service"
	case len(g.Changes) < len(teardown.Losses(g.Root.Plan)):
		title += " the rest"
	}
	return rootStep(g.Root.Session, g.Part, title, on(always(g), destroy), after)
}

// always is for what holds the very session that its step owns.
func always[T any](subject T) func(*tfroot.Session) T {
	return func(*tfroot.Session) T { return subject }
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
