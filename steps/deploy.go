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

// deploy has ecspresso create the service, if it is not there, and waits for its tasks.
// ecspresso is not run on one that is: each deploy registers a new revision and rolls it out.
func deploy(ctx context.Context, t *runner.Task, service *tfroot.Service) (runner.Outcome, error) {
	s, w := service.Session, service.Workload
	switch {
	case service.RunsLate != "":
		return runner.Skip(service.RunsLate + " runs it")
	case !service.HasService:
		return runner.Skip("its config describes no service")
	case service.IsTerraforms():
		return runner.Skip("Terraform creates " + w.Name)
	}
	isApproved := slices.Contains(s.ApprovedServices, service.Key)
	if t.IsRetry() && isApproved {
		if err := rebuildForRetry(ctx, t, s); err != nil {
			return runner.Fail(err)
		}
	}
	exists, err := service.Exists(ctx)
	if err != nil {
		return runner.Fail(err)
	} else if exists {
		return keepRunning(ctx, t, service)
	}

	if !service.IsRendered {
		// Only ecspresso itself knows for certain which service it would deploy to.
		if err := service.Render(ctx, t); err != nil {
			return runner.Fail(err)
		}
		return deploy(ctx, t, service)
	}
	call, err := service.Call(ctx, t)
	if err != nil {
		return runner.Fail(err)
	}
	if !isApproved {
		change := runner.Change{Action: "create", Subject: "the " + string(w.Kind) + " " + w.Name, Note: "in the cluster " + w.Cluster + ", by: " + strings.ReplaceAll(service.Session.Actor().Carry(commandLine(service)), "\n", "; ")}
		if _, err := t.Propose(ctx, runner.Proposal{Title: "Deploy " + w.Name + " with ecspresso?", Changes: []runner.Change{change}}); err != nil {
			return runner.Fail(err)
		}
		s.ApprovedServices = append(s.ApprovedServices, service.Key)
		s.Account.Forget()
		return deploy(ctx, t, service) // a colleague may have been quicker while the question was open
	}
	if err := s.Begin(ctx); err != nil {
		return runner.Fail(err)
	}
	if err := s.Run.Ecspresso.Deploy(ctx, call); err != nil {
		return runner.Fail(err)
	}
	if _, err := live.ReadyStatus(ctx, t, s, w); err != nil {
		return runner.Fail(withWayOn(service, err))
	}
	return runner.Did("created " + w.Name + " in the cluster " + w.Cluster)
}

// keepRunning starts new tasks for a service that has never served, or whose image was built again.
func keepRunning(ctx context.Context, t *runner.Task, service *tfroot.Service) (runner.Outcome, error) {
	w := service.Workload
	switch rolledOut, err := ship.RollOut(ctx, t, service.Session, []project.Workload{w}, func(string, cloud.Status) bool { return true }); {
	case err != nil:
		return runner.Fail(withWayOn(service, err))
	case rolledOut:
		return runner.Did("started new tasks of " + w.Name)
	}
	return runner.FoundDone(w.Name + " is there, so ecspresso was not run")
}

// withWayOn adds how to get a mended definition into a service, which tfhatch only creates.
func withWayOn(service *tfroot.Service, err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.ID != runner.Declined && !failure.NeedsInput {
		failure.Fix += "\nIf you change ecspresso's files for that, deploy them first with:\n" + commandLine(service)
	}
	return service.Session.Addressed(err)
}

// commandLine is the deploy as a person would type it in DIR, without the values that may be secret.
func commandLine(service *tfroot.Service) string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(service.Filled)) {
		value := project.Spelled(service.Filled[name])
		if slices.ContainsFunc(service.Session.Run.Sessions, func(s *tfroot.Session) bool { return slices.Contains(s.Module.Secrets, value) }) {
			value = "VALUE"
		}
		words = append(words, name+"="+prose.Command(value))
	}
	return strings.Join(append(words, prose.Command("ecspresso", "deploy", "--config", service.Session.Shown(service.Path))), " ")
}

// render has ecspresso say what a config means that tfhatch cannot read, and takes on its images.
func render(ctx context.Context, t *runner.Task, service *tfroot.Service) (runner.Outcome, error) {
	if service.RunsLate != "" {
		return runner.Skip(service.RunsLate + " runs it")
	}
	if exists, _ := service.Exists(ctx); exists && !service.Session.Run.Opts.Rebuild && service.Session.Run.FindEcspresso(ctx) != nil {
		return runner.Skip("the service is there")
	}
	if err := service.Render(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := addLateImages(ctx, t, service.Session, service.Specs); err != nil {
		return runner.Fail(err)
	}
	return runner.Did(cmp.Or(service.Workload.Name, "no service") + " in the cluster " + service.Workload.Cluster)
}
