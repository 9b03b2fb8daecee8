package steps

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// The steps of a service that ecspresso deploys.

func renderStep(ctx context.Context, t *runner.Task, d *service) (runner.Outcome, error) {
	if d.runsLate != "" {
		return runner.Skip(d.runsLate + " runs it")
	}
	if exists, _ := d.exists(ctx); exists && !d.home.run.opts.Rebuild && d.home.run.findEcspresso(ctx) != nil {
		return runner.Skip("the service is there")
	}
	if err := d.render(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := addLateImages(ctx, t, d.home, d.specs); err != nil {
		return runner.Fail(err)
	}
	return runner.Did(cmp.Or(d.workload.Name, "no service") + " in the cluster " + d.workload.Cluster)
}

// deploy has ecspresso create the service, if it is not there, and waits for its tasks.
// ecspresso is not run on one that is: each deploy registers a new revision and rolls it out.
func deploy(ctx context.Context, t *runner.Task, d *service) (runner.Outcome, error) {
	s, w := d.home, d.workload
	switch {
	case d.runsLate != "":
		return runner.Skip(d.runsLate + " runs it")
	case !d.HasService:
		return runner.Skip("its config describes no service")
	case d.isTerraforms():
		return runner.Skip("Terraform creates " + w.Name)
	}
	if t.IsRetry() && d.isApproved {
		if err := rebuildForRetry(ctx, t, s); err != nil {
			return runner.Fail(err)
		}
	}
	exists, err := d.exists(ctx)
	if err != nil {
		return runner.Fail(err)
	} else if exists {
		return keepRunning(ctx, t, d)
	}

	if !d.isRendered {
		// Only ecspresso itself knows for certain which service it would deploy to.
		if err := d.render(ctx, t); err != nil {
			return runner.Fail(err)
		}
		return deploy(ctx, t, d)
	}
	call, err := d.call(ctx, t)
	if err != nil {
		return runner.Fail(err)
	}
	if !d.isApproved {
		change := runner.Change{Action: "create", Subject: "the " + string(w.Kind) + " " + w.Name, Note: "in the cluster " + w.Cluster + ", by: " + strings.ReplaceAll(d.home.actor().carry(commandLine(d)), "\n", "; ")}
		if _, err := t.Propose(ctx, runner.Proposal{Title: "Deploy " + w.Name + " with ecspresso?", Changes: []runner.Change{change}}); err != nil {
			return runner.Fail(err)
		}
		d.isApproved = true
		s.account.Forget()
		return deploy(ctx, t, d) // a colleague may have been quicker while the question was open
	}
	if err := s.begin(ctx); err != nil {
		return runner.Fail(err)
	}
	if err := s.run.ecspresso.Deploy(ctx, call); err != nil {
		return runner.Fail(err)
	}
	if _, err := readyStatus(ctx, t, s, w); err != nil {
		return runner.Fail(withWayOn(d, err))
	}
	return runner.Did("created " + w.Name + " in the cluster " + w.Cluster)
}

// keepRunning starts new tasks for a service that has never served, or whose image was built again.
func keepRunning(ctx context.Context, t *runner.Task, d *service) (runner.Outcome, error) {
	w := d.workload
	switch rolledOut, err := rollOut(ctx, t, d.home, []project.Workload{w}, func(string, cloud.Status) bool { return true }); {
	case err != nil:
		return runner.Fail(withWayOn(d, err))
	case rolledOut:
		return runner.Did("started new tasks of " + w.Name)
	}
	return runner.FoundDone(w.Name + " is there, so ecspresso was not run")
}

// withWayOn adds how to get a mended definition into a service, which tfhatch only creates.
func withWayOn(d *service, err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.ID != runner.Declined && !failure.NeedsInput {
		failure.Fix += "\nIf you change ecspresso's files for that, deploy them first with:\n" + commandLine(d)
	}
	return d.home.addressed(err)
}

// commandLine is the deploy as a person would type it in DIR, without the values that may be secret.
func commandLine(d *service) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(d.filled)) {
		value := project.Spelled(d.filled[name])
		if slices.ContainsFunc(d.home.run.stacks, func(s *stack) bool { return slices.Contains(s.module.Secrets, value) }) {
			value = "VALUE"
		}
		words = append(words, name+"="+prose.Command(value))
	}
	return strings.Join(append(words, prose.Command("ecspresso", "deploy", "--config", d.home.Shown(d.Path))), " ")
}
