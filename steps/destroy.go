package steps

import (
	"context"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// destroy applies a saved destroy plan that is within the approved one.
func destroy(ctx context.Context, t *runner.Task, g stage) (runner.Outcome, error) {
	r := g.root
	if r.plan == nil {
		return runner.FoundDone("nothing to destroy")
	}
	plan, err := currentPlan(ctx, t, g)
	if err != nil {
		return runner.Fail(err)
	}
	defer plan.Discard()
	if beyond := plan.Beyond(r.plan); len(beyond) > 0 {
		return runner.Fail(&runner.Failure{
			ID: "down-beyond-approval", Summary: "The plan now takes in " + prose.Some(beyond) + ", which was not approved, so it was not applied.",
			Cause: "Somebody has applied " + r.shortName() + " since the review.", Fix: "Run tfhatch down again, to review what is left.", NeedsInput: true,
		})
	}
	if err := r.checkOnlyRemoves(plan); err != nil {
		return runner.Fail(err)
	}
	// An empty plan of the whole is applied, which takes out of the state what was deleted by hand.
	if plan.Empty && g.part != destroyID {
		return runner.FoundDone("nothing left to destroy")
	}
	if err := ctx.Err(); err != nil {
		return runner.Fail(err)
	}
	if err := beginRemoval(ctx, r.stack); err != nil {
		return runner.Fail(err)
	}
	if forgotAny, err := r.leaveAPIsOn(ctx, t, plan); err != nil {
		return runner.Fail(err)
	} else if forgotAny {
		plan.Discard() // it is stale, and the next has the same path
		return destroy(ctx, t, g)
	}
	if err := r.emptyRepositories(ctx, t, plan); err != nil {
		return runner.Fail(err)
	}
	for _, change := range losses(plan) {
		t.Progress(runner.Progress{Item: change.Address, Status: runner.Pending, Action: string(change.Action)})
	}
	if err := applyJournalled(t, r.stack, plan); err != nil {
		return runner.Fail(err)
	}
	if deleted := slices.DeleteFunc(slices.Clone(g.changes), staysInCloud); len(deleted) > 0 {
		return runner.Did(prose.Count(len(deleted), "resource") + " destroyed")
	}
	return runner.Did("only the state has changed")
}

// currentPlan is the reviewed one, which Terraform itself refuses if the state has changed since, or else a new one.
func currentPlan(ctx context.Context, t *runner.Task, g stage) (*terraform.Plan, error) {
	r := g.root
	isFresh := !r.isSpent && !r.plan.ReadsFleetingData
	r.isSpent = true
	switch {
	case g.part != destroyID:
		return r.tf.PlanDestroy(ctx, t.Log, addressesOf(g.changes))
	case isFresh:
		return r.plan, nil
	}
	return r.tf.PlanDestroy(ctx, t.Log, r.targets)
}

// drainTimeout outlasts a load balancer's default of five minutes for letting go of a task.
const drainTimeout = 20 * time.Minute

// remove deletes the service and waits until its tasks have let go of the cluster and the network.
// It asks the cloud itself, since ecspresso cannot read its files once the states are partly gone.
func remove(ctx context.Context, t *runner.Task, d *service) (runner.Outcome, error) {
	account, name := d.clusters(), d.workload
	if exists, err := account.HasService(ctx, name); err != nil {
		return runner.Fail(err)
	} else if !exists {
		return runner.FoundDone(name.Name + " is gone")
	}
	if err := d.home.begin(ctx); err != nil {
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
		if err := d.home.run.pause(ctx, 2*cloud.PollInterval); err != nil {
			return runner.Fail(err)
		}
	}
	return runner.Fail(&runner.Failure{Summary: "The tasks of " + name.Name + " have still not stopped.", Fix: "Run again once they have. See " + d.workload.Console()})
}

func stageStep(g stage, after string) runner.Step {
	switch service := g.service; {
	case service != nil:
		return runStep(service.home.run, service.id(), "Delete the service "+service.workload.Name, service.home.run.inTurn(with(service, remove)), after)
	case g.part == dependentsID:
		return removalStep(g.root, g.part, "Destroy the service's dependents", with(g, destroy), after)
	case g.part == serviceID:
		return removalStep(g.root, g.part, "Destroy the service", with(g, destroy), after)
	case len(g.changes) < len(losses(g.root.plan)):
		return removalStep(g.root, g.part, "Destroy the rest", with(g, destroy), after)
	}
	return removalStep(g.root, g.part, "Destroy", with(g, destroy), after)
}
