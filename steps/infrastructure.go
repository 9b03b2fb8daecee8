package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/apply"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/ship"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// applyInfrastructure applies everything that does not wait for an image.
func applyInfrastructure(ctx context.Context, t *runner.Task, s *tfroot.Session) (runner.Outcome, error) {
	if t.IsRetry() {
		if err := addLateImages(ctx, t, s, s.Module.Images); err != nil {
			return runner.Fail(err)
		}
	}
	waitsForOwnPush := len(s.Module.SelfPushed) > 0 && len(s.Module.Deferred) > 0
	if len(s.Module.Unresolved) == 0 && !waitsForOwnPush && !waitsForExternalStep(ctx, s) {
		switch waits := s.Order.Waits().Steps; {
		case len(waits) == 0:
			return runner.Skip("nothing waits for an image")
		case len(s.Images) == 0 && !slices.ContainsFunc(waits, func(id string) bool { return strings.HasPrefix(id, "push:") }):
			return runner.FoundDone("what it waits for is there")
		// Holding back is only for getting the images in. What else may be
		// missing is then the full apply's.
		case !owesInfrastructure(s) && !slices.ContainsFunc(s.Run.Images.Artifacts, func(a *images.Artifact) bool { return !a.FoundAtStart && slices.Contains(waits, a.PushID()) }):
			return runner.FoundDone("the registry is there and holds every image")
		}
	}

	outcome, err := runner.Skip("everything waits for " + awaited(s))
	if len(s.Module.Targets) > 0 {
		outcome, err = applyTargets(ctx, t, s)
	}
	if err == nil && len(s.Module.Unresolved) > 0 {
		err = resolveImages(ctx, t, s)
	}
	if err == nil && !s.IsUnit() {
		err = protectLiveImages(ctx, t, s)
	}
	if err == nil && len(s.Module.Deferred) > 0 && slices.ContainsFunc(s.Run.ExternalSteps, (*discover.ExternalStep).IsStep) {
		err = recordEarlyOutputs(ctx, t, s)
	}
	if err == nil && s.Order.IsSplit {
		err = runner.Remember(s.Checkpoint, schedule.InfraID, tfroot.InfrastructureNote{Applied: true})
	}
	return outcome, err
}

// targetBytes keeps a plan within the 32,767 characters of a Windows command line, with room for the rest of it.
const targetBytes = 24_000

// applyTargets takes several plans where one command line cannot name all the targets.
func applyTargets(ctx context.Context, t *runner.Task, s *tfroot.Session) (runner.Outcome, error) {
	if len(s.Module.Deferred) == 0 {
		return applyPart(ctx, t, s, "", func() (*terraform.Plan, error) { return s.TF.PlanAll(ctx, t.Log) })
	}
	var details []string
	batches := s.Module.TargetBatches(targetBytes)
	for i, batch := range batches {
		part := ""
		if len(batches) > 1 {
			part = fmt.Sprintf(", part %d of %d", i+1, len(batches))
		}
		outcome, err := applyPart(ctx, t, s, part, func() (*terraform.Plan, error) { return s.TF.PlanOnly(ctx, t.Log, batch) })
		if err != nil {
			return runner.Fail(err)
		} else if outcome.Status == runner.Done {
			details = append(details, outcome.Detail)
		}
	}
	if len(details) == 0 {
		return runner.FoundDone("no changes")
	}
	return runner.Did(strings.Join(details, ", then "))
}

func applyPart(ctx context.Context, t *runner.Task, s *tfroot.Session, part string, makePlan func() (*terraform.Plan, error)) (runner.Outcome, error) {
	plan, err := repair.PlanWithoutTaint(ctx, t, s, makePlan)
	if err != nil {
		return runner.Fail(err)
	}
	defer plan.Discard()

	if slipped := deferredIn(plan, s.Module); len(slipped) > 0 {
		return runner.Fail(&runner.Failure{
			ID: "deferred-in-plan", Detail: strings.Join(slipped, "\n"),
			Summary: "The first plan takes in resources that must wait for " + awaited(s) + ", so it was not applied.",
			Fix: "Something depends on them in a way that tfhatch does not see, such as an import block. " +
				"Give that resource a depends_on that names them, then run again.",
		})
	}
	if len(plan.Changes) == 0 {
		return runner.FoundDone("no changes")
	}

	proposal := runner.Proposal{Title: "Apply the infrastructure" + part + "?"}
	for _, deferred := range s.Module.Deferred {
		proposal.HeldBack = append(proposal.HeldBack, runner.Change{Subject: deferred.Address, Note: deferred.Because})
	}
	return apply.Plan(ctx, t, s, schedule.InfraID+part, plan, proposal)
}

// deferredIn lists the plan's changes to what has to wait. A target pulls in
// all that it depends on, so one missed dependent would bring a workload along.
func deferredIn(plan *terraform.Plan, root *project.Root) []string {
	var slipped []string
	for _, change := range plan.Changes {
		address := terraform.ConfigAddress(change.Address)
		w, _ := project.WorkloadFrom(change.Type, change.Address, change.After)
		runsImages := project.IsWorkload(change.Type) && (w.Kind != "" || resources.AlwaysRunsImage(change.Type)) &&
			project.CloudOf(change.Type) == project.CloudFor(root.Cloud, project.DefaultCloud, true)
		unseenWorkload := runsImages && change.Action == terraform.Create &&
			!slices.ContainsFunc(root.Workloads, func(w project.Workload) bool { return terraform.ConfigAddress(w.Address) == address })
		if root.Defers(address) || unseenWorkload {
			slipped = append(slipped, change.Address)
		}
	}
	return slipped
}

// owesInfrastructure holds unless something shows that it was applied. An image in the registry does not, since an earlier deploy may have left it.
func owesInfrastructure(s *tfroot.Session) bool {
	isHeldBack := func(r terraform.Resource) bool { return s.Module.Defers(terraform.ConfigAddress(r.Address)) }
	return s.Order.IsSplit && len(s.Module.Deferred) > 0 && !s.Observed.Live && !s.Observed.Guarded && !slices.ContainsFunc(s.Observed.State.Resources, isHeldBack) &&
		!runner.Recall[tfroot.InfrastructureNote](s.Checkpoint, schedule.InfraID).Applied
}

// waitsForExternalStep is false once each service that the root waits for is there. Only its own test can tell of a command.
func waitsForExternalStep(ctx context.Context, s *tfroot.Session) bool {
	return slices.ContainsFunc(s.Run.ExternalSteps, func(ext *discover.ExternalStep) bool {
		if !slices.Contains(s.Order.Waits().Steps, ext.ID) {
			return false
		} else if ext.Service == nil {
			return true
		}
		service := s.Run.ServiceOf(ext)
		exists, _ := service.Exists(ctx)
		return !exists || len(service.Images()) > 0 && !service.Images()[0].FoundAtStart
	})
}

func awaited(s *tfroot.Session) string {
	for _, ext := range s.Run.ExternalSteps {
		if slices.Contains(s.Module.ExternalSteps, ext.ID) && !s.Module.WaitsForImages() {
			return ext.Because()
		}
	}
	return "the image"
}

// recordEarlyOutputs gives the external steps the outputs that a targeted apply leaves out: those that depend on no resource.
func recordEarlyOutputs(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	state, err := s.StoredState(ctx, t)
	isMissing := func(name string) bool {
		return !slices.ContainsFunc(state.Outputs, func(output terraform.Output) bool { return output.Name == name })
	}
	if err != nil || !slices.ContainsFunc(s.Module.EarlyOutputs, isMissing) || !s.Unfinished() {
		return err
	}
	err = s.TF.RecordOutputs(ctx, t.Log)
	// ecspresso fails on an output that is missing, but a command would take it for empty.
	isUsed := func(name string) bool {
		return isMissing(name) && slices.ContainsFunc(s.Run.ExternalSteps, func(ext *discover.ExternalStep) bool {
			return ext.Command != nil && len(ext.Command.Before) > 0 && namesOutput(ext.Command.Run.String()+" "+ext.Command.Done.String(), name)
		})
	}
	if _, locked := terraform.HeldLock(err); err != nil && !locked && ctx.Err() == nil && !slices.ContainsFunc(s.Module.EarlyOutputs, isUsed) {
		t.Warn("Outputs of %s that depend on no resource are missing until its full apply: %s", s.ShortName(), prose.FirstLine(err.Error()))
		return nil
	}
	return err
}

// protectLiveImages stands before the pushes. A live project may have lost a tag,
// to a clean-up policy for instance, and this working tree must not take its place unasked.
func protectLiveImages(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	// Nothing runs a placeholder's replacement until its own step.
	pushes := ship.Pushes(s, lists.Filter(s.Images, func(img *images.Image) bool { return !img.IsExternal && (img.Placeholder == "" || img.TakesOver) }))
	if len(pushes) == 0 || s.Run.Opts.Rebuild || (s.Unfinished() && !s.Observed.Guarded && !s.Approvals.Live) {
		return nil
	}
	state, err := s.TF.State(ctx, t.Log)
	if err != nil {
		return err
	}
	isLive, err := live.IsLive(ctx, s, state)
	inUse := s.Observed.Guarded && slices.ContainsFunc(live.ServingIn(ctx, s, state), func(w project.Workload) bool {
		return slices.ContainsFunc(s.ImagesOf(w), func(img *images.Image) bool { return !img.FoundAtStart })
	})
	if err != nil || (!isLive && !inUse) {
		return err
	}
	return approveLivePushes(ctx, t, pushes)
}

// resolveImages takes from a plan the images that the files alone could not tell.
func resolveImages(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	t.Log("Planning to learn the images of " + strings.Join(s.Module.Unresolved, ", ") + ". This plan is not applied.")
	plan, err := s.TF.PlanAll(ctx, t.Log)
	if err != nil {
		return err
	}
	plan.Discard()

	workloads, err := s.PlannedWorkloads(plan)
	var found []project.Image
	for _, w := range workloads {
		for i, ref := range w.Images {
			if spec, supplied := s.Module.ImageFor(w, i); supplied {
				found = append(found, spec)
			} else if ref == "" && slices.Contains(s.Module.Unresolved, w.Address) {
				t.Warn("The image of %s is known only during the apply, so tfhatch cannot build it.", w.Address)
			}
		}
	}
	if err != nil {
		return err
	}
	return addLateImages(ctx, t, s, found)
}
