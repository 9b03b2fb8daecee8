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
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/ship"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// The steps of a service that ecspresso deploys.

func renderStep(ctx context.Context, t *runner.Task, d *tfroot.Service) (runner.Outcome, error) {
	if d.RunsLate != "" {
		return runner.Skip(d.RunsLate + " runs it")
	}
	if exists, _ := d.Exists(ctx); exists && !d.Session.Run.Opts.Rebuild && d.Session.Run.FindEcspresso(ctx) != nil {
		return runner.Skip("the service is there")
	}
	if err := d.Render(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := addLateImages(ctx, t, d.Session, d.Specs); err != nil {
		return runner.Fail(err)
	}
	return runner.Did(cmp.Or(d.Workload.Name, "no service") + " in the cluster " + d.Workload.Cluster)
}

// deploy has ecspresso create the service, if it is not there, and waits for its tasks.
// ecspresso is not run on one that is: each deploy registers a new revision and rolls it out.
func deploy(ctx context.Context, t *runner.Task, d *tfroot.Service) (runner.Outcome, error) {
	s, w := d.Session, d.Workload
	switch {
	case d.RunsLate != "":
		return runner.Skip(d.RunsLate + " runs it")
	case !d.HasService:
		return runner.Skip("its config describes no service")
	case d.IsTerraforms():
		return runner.Skip("Terraform creates " + w.Name)
	}
	isApproved := slices.Contains(s.ApprovedServices, d.Key)
	if t.IsRetry() && isApproved {
		if err := rebuildForRetry(ctx, t, s); err != nil {
			return runner.Fail(err)
		}
	}
	exists, err := d.Exists(ctx)
	if err != nil {
		return runner.Fail(err)
	} else if exists {
		return keepRunning(ctx, t, d)
	}

	if !d.IsRendered {
		// Only ecspresso itself knows for certain which service it would deploy to.
		if err := d.Render(ctx, t); err != nil {
			return runner.Fail(err)
		}
		return deploy(ctx, t, d)
	}
	call, err := d.Call(ctx, t)
	if err != nil {
		return runner.Fail(err)
	}
	if !isApproved {
		change := runner.Change{Action: "create", Subject: "the " + string(w.Kind) + " " + w.Name, Note: "in the cluster " + w.Cluster + ", by: " + strings.ReplaceAll(d.Session.Actor().Carry(commandLine(d)), "\n", "; ")}
		if _, err := t.Propose(ctx, runner.Proposal{Title: "Deploy " + w.Name + " with ecspresso?", Changes: []runner.Change{change}}); err != nil {
			return runner.Fail(err)
		}
		s.ApprovedServices = append(s.ApprovedServices, d.Key)
		s.Account.Forget()
		return deploy(ctx, t, d) // a colleague may have been quicker while the question was open
	}
	if err := s.Begin(ctx); err != nil {
		return runner.Fail(err)
	}
	if err := s.Run.Ecspresso.Deploy(ctx, call); err != nil {
		return runner.Fail(err)
	}
	if _, err := live.ReadyStatus(ctx, t, s, w); err != nil {
		return runner.Fail(withWayOn(d, err))
	}
	return runner.Did("created " + w.Name + " in the cluster " + w.Cluster)
}

// keepRunning starts new tasks for a service that has never served, or whose image was built again.
func keepRunning(ctx context.Context, t *runner.Task, d *tfroot.Service) (runner.Outcome, error) {
	w := d.Workload
	switch rolledOut, err := ship.RollOut(ctx, t, d.Session, []project.Workload{w}, func(string, cloud.Status) bool { return true }); {
	case err != nil:
		return runner.Fail(withWayOn(d, err))
	case rolledOut:
		return runner.Did("started new tasks of " + w.Name)
	}
	return runner.FoundDone(w.Name + " is there, so ecspresso was not run")
}

// withWayOn adds how to get a mended definition into a service, which tfhatch only creates.
func withWayOn(d *tfroot.Service, err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.ID != runner.Declined && !failure.NeedsInput {
		failure.Fix += "\nIf you change ecspresso's files for that, deploy them first with:\n" + commandLine(d)
	}
	return d.Session.Addressed(err)
}

// commandLine is the deploy as a person would type it in DIR, without the values that may be secret.
func commandLine(d *tfroot.Service) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(d.Filled)) {
		value := project.Spelled(d.Filled[name])
		if slices.ContainsFunc(d.Session.Run.Sessions, func(s *tfroot.Session) bool { return slices.Contains(s.Module.Secrets, value) }) {
			value = "VALUE"
		}
		words = append(words, name+"="+prose.Command(value))
	}
	return strings.Join(append(words, prose.Command("ecspresso", "deploy", "--config", d.Session.Shown(d.Path))), " ")
}
