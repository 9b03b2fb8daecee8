package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// targetBytes keeps a plan within the 32,767 characters of a Windows command line, with room for the rest of it.
const targetBytes = 24_000

// applyInfrastructure applies everything that does not wait for an image.
func applyInfrastructure(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
	if t.IsRetry() {
		if err := addLateImages(ctx, t, s, s.module.Images); err != nil {
			return runner.Fail(err)
		}
	}
	waitsForOwnPush := len(s.module.SelfPushed) > 0 && len(s.module.Deferred) > 0
	if len(s.module.Unresolved) == 0 && !waitsForOwnPush && !waitsForOpenGate(ctx, s) {
		switch waits := s.order.waits().steps; {
		case len(waits) == 0:
			return runner.Skip("nothing waits for an image")
		case len(s.images) == 0 && !slices.ContainsFunc(waits, func(id string) bool { return strings.HasPrefix(id, "push:") }):
			return runner.FoundDone("what it waits for is there")
		// Holding back is only for getting the images in. What else may be
		// missing is then the full apply's.
		case !owesInfrastructure(s) && !slices.ContainsFunc(s.run.images.artifacts, func(a *artifact) bool { return !a.foundAtStart && slices.Contains(waits, a.pushID()) }):
			return runner.FoundDone("the registry is there and holds every image")
		}
	}

	outcome, err := runner.Skip("everything waits for " + awaited(s))
	if len(s.module.Targets) > 0 {
		outcome, err = applyTargets(ctx, t, s)
	}
	if err == nil && len(s.module.Unresolved) > 0 {
		err = resolveImages(ctx, t, s)
	}
	if err == nil && !s.isUnit() {
		err = protectLiveImages(ctx, t, s)
	}
	if err == nil && len(s.module.Deferred) > 0 && slices.ContainsFunc(s.run.gates, (*gate).isStep) {
		err = recordEarlyOutputs(ctx, t, s)
	}
	if err == nil && s.order.isSplit {
		err = runner.Remember(s.checkpoint, infraID, infrastructureNote{Applied: true})
	}
	return outcome, err
}

// waitsForOpenGate is false once each service that the root waits for is there. Only its own test can tell of a command.
func waitsForOpenGate(ctx context.Context, s *stack) bool {
	return slices.ContainsFunc(s.run.gates, func(g *gate) bool {
		if !slices.Contains(s.order.waits().steps, g.id) {
			return false
		} else if g.deployer == nil {
			return true
		}
		d := s.run.serviceOf(g)
		exists, _ := d.exists(ctx)
		return !exists || len(d.images()) > 0 && !d.images()[0].foundAtStart
	})
}

func awaited(s *stack) string {
	for _, g := range s.run.gates {
		if slices.Contains(s.module.Gates, g.id) && !s.module.WaitsForImages() {
			return g.because()
		}
	}
	return "the image"
}

// recordEarlyOutputs gives the gates the outputs that a targeted apply leaves out: those that depend on no resource.
func recordEarlyOutputs(ctx context.Context, t *runner.Task, s *stack) error {
	state, err := s.storedState(ctx, t)
	isMissing := func(name string) bool {
		return !slices.ContainsFunc(state.Outputs, func(output terraform.Output) bool { return output.Name == name })
	}
	if err != nil || !slices.ContainsFunc(s.module.EarlyOutputs, isMissing) || !s.unfinished() {
		return err
	}
	err = s.tf.RecordOutputs(ctx, t.Log)
	// ecspresso fails on an output that is missing, but a command would take it for empty.
	isUsed := func(name string) bool {
		return isMissing(name) && slices.ContainsFunc(s.run.gates, func(g *gate) bool {
			return g.command != nil && len(g.command.Before) > 0 && namesOutput(g.command.Run.String()+" "+g.command.Done.String(), name)
		})
	}
	if _, locked := terraform.HeldLock(err); err != nil && !locked && ctx.Err() == nil && !slices.ContainsFunc(s.module.EarlyOutputs, isUsed) {
		t.Warn("Outputs of %s that depend on no resource are missing until its full apply: %s", s.shortName(), prose.FirstLine(err.Error()))
		return nil
	}
	return err
}

// protectLiveImages stands before the pushes. A live project may have lost a tag,
// to a clean-up policy for instance, and this working tree must not take its place unasked.
func protectLiveImages(ctx context.Context, t *runner.Task, s *stack) error {
	// Nothing runs a placeholder's replacement until its own step.
	pushes := imageChanges(s, slices.DeleteFunc(slices.Clone(s.images), func(img *image) bool { return img.outside || (img.Placeholder != "" && !img.takesOver) }))
	if len(pushes) == 0 || s.run.opts.Rebuild || (s.unfinished() && !s.seen.guarded && !s.approvals.Live) {
		return nil
	}
	state, err := s.tf.State(ctx, t.Log)
	if err != nil {
		return err
	}
	live, err := isLive(ctx, s, state)
	inUse := s.seen.guarded && slices.ContainsFunc(servingIn(ctx, s, state), func(w project.Workload) bool {
		return slices.ContainsFunc(s.imagesOf(w), func(img *image) bool { return !img.foundAtStart })
	})
	if err != nil || (!live && !inUse) {
		return err
	}
	_, err = t.Propose(ctx, runner.Proposal{Title: "Push this working tree and roll it out?", Changes: pushes, Live: true})
	return err
}

// protectPush is the same for a push that need not come after its root's infrastructure. It goes by what the check has seen.
func protectPush(ctx context.Context, t *runner.Task, s *stack, img *image) error {
	if (!s.run.hasUnits() && !img.outside) || img.rebuild || s.run.opts.Rebuild || (img.Placeholder != "" && !img.takesOver) {
		return nil
	}
	s.run.turn.Lock()
	isAtRisk := img.isServed
	if !img.outside {
		isAtRisk = s.seen.live || (s.seen.guarded && slices.ContainsFunc(servingIn(ctx, s, s.seen.state.State), func(w project.Workload) bool {
			return slices.ContainsFunc(w.Images, img.isAt)
		}))
	}
	pushes := imageChanges(s, []*image{img})
	s.run.turn.Unlock()
	if !isAtRisk {
		return nil
	}
	_, err := t.Propose(ctx, runner.Proposal{Title: "Push this working tree and roll it out?", Changes: pushes, Live: true})
	return err
}

// applyTargets takes several plans where one command line cannot name all the targets.
func applyTargets(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
	if len(s.module.Deferred) == 0 {
		return applyPart(ctx, t, s, "", func() (*terraform.Plan, error) { return s.tf.PlanAll(ctx, t.Log) })
	}
	var details []string
	batches := s.module.TargetBatches(targetBytes)
	for i, batch := range batches {
		part := ""
		if len(batches) > 1 {
			part = fmt.Sprintf(", part %d of %d", i+1, len(batches))
		}
		outcome, err := applyPart(ctx, t, s, part, func() (*terraform.Plan, error) { return s.tf.PlanOnly(ctx, t.Log, batch) })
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

func applyPart(ctx context.Context, t *runner.Task, s *stack, part string, makePlan func() (*terraform.Plan, error)) (runner.Outcome, error) {
	plan, err := planWithoutTaint(ctx, t, s, makePlan)
	if err != nil {
		return runner.Fail(err)
	}
	defer plan.Discard()

	if slipped := deferredIn(plan, s.module); len(slipped) > 0 {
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
	for _, deferred := range s.module.Deferred {
		proposal.HeldBack = append(proposal.HeldBack, runner.Change{Subject: deferred.Address, Note: deferred.Because})
	}
	return applyPlan(ctx, t, s, infraID+part, plan, proposal)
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

// resolveImages takes from a plan the images that the files alone could not tell.
func resolveImages(ctx context.Context, t *runner.Task, s *stack) error {
	t.Log("Planning to learn the images of " + strings.Join(s.module.Unresolved, ", ") + ". This plan is not applied.")
	plan, err := s.tf.PlanAll(ctx, t.Log)
	if err != nil {
		return err
	}
	plan.Discard()

	workloads, err := s.plannedWorkloads(plan)
	var images []project.Image
	for _, w := range workloads {
		for i, ref := range w.Images {
			if found, supplied := s.module.ImageFor(w, i); supplied {
				images = append(images, found)
			} else if ref == "" && slices.Contains(s.module.Unresolved, w.Address) {
				t.Warn("The image of %s is known only during the apply, so tfhatch cannot build it.", w.Address)
			}
		}
	}
	if err != nil {
		return err
	}
	return addLateImages(ctx, t, s, images)
}

// owesInfrastructure holds unless something shows that it was applied. An image in the registry does not, since an earlier deploy may have left it.
func owesInfrastructure(s *stack) bool {
	isHeldBack := func(r terraform.Resource) bool { return s.module.Defers(terraform.ConfigAddress(r.Address)) }
	return s.order.isSplit && len(s.module.Deferred) > 0 && !s.seen.live && !s.seen.guarded && !slices.ContainsFunc(s.seen.state.Resources, isHeldBack) &&
		!runner.Recall[infrastructureNote](s.checkpoint, infraID).Applied
}
