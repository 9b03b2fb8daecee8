package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// applyInfrastructure applies everything that does not wait for an image.
func (u *up) applyInfrastructure(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if t.IsRetry() {
		if err := u.addLateImages(ctx, t, u.root.Images); err != nil {
			return failed(err)
		}
	}
	if len(u.root.Unresolved) == 0 {
		if len(u.images) == 0 {
			return skipped("nothing waits for an image")
		}
		// Holding back is only for getting the images in. What else may be
		// missing is then the full apply's.
		if !slices.ContainsFunc(u.images, func(img *image) bool { return !img.foundAtStart }) {
			return alreadyDone("the registry is there and holds every image")
		}
	}

	outcome, err := skipped("everything waits for the image")
	if len(u.root.Targets) > 0 {
		outcome, err = u.applyTargets(ctx, t)
	}
	if err == nil && len(u.root.Unresolved) > 0 {
		err = u.resolveImages(ctx, t)
	}
	if err == nil {
		err = u.protectLiveImages(ctx, t)
	}
	return outcome, err
}

// protectLiveImages stands before the pushes. A live project may have lost a tag,
// to a clean-up policy for instance, and this working tree must not take its place unasked.
func (u *up) protectLiveImages(ctx context.Context, t *runner.Task) error {
	pushes := u.imageChanges(u.images)
	if len(pushes) == 0 || u.opts.Rebuild || u.checkpoint.Unfinished() {
		return nil
	}
	state, err := u.tf.State(ctx, t.Log)
	if err != nil {
		return err
	}
	if live, err := u.isLive(ctx, state); err != nil || !live {
		return err
	}
	_, err = t.Propose(ctx, runner.Proposal{Title: "Push this working tree and roll it out?", Changes: pushes, Live: true})
	return err
}

func (u *up) applyTargets(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	plan, err := u.planWithoutTaint(ctx, t, func() (*terraform.Plan, error) { return u.tf.PlanOnly(ctx, t.Log, u.root.Targets) })
	if err != nil {
		return failed(err)
	}
	defer plan.Discard()

	if slipped := deferredIn(plan, u.root); len(slipped) > 0 {
		return failed(&runner.Failure{
			ID: "deferred-in-plan", Detail: strings.Join(slipped, "\n"),
			Summary: "The first plan takes in resources that must wait for the image, so it was not applied.",
			Fix: "Something depends on them in a way that tfhatch does not see, such as an import block. " +
				"Give that resource a depends_on that names them, then run again.",
		})
	}
	if len(plan.Changes) == 0 {
		return alreadyDone("no changes")
	}

	proposal := runner.Proposal{Title: "Apply the infrastructure?"}
	for _, deferred := range u.root.Deferred {
		proposal.HeldBack = append(proposal.HeldBack, runner.Change{Subject: deferred.Address, Note: deferred.Because})
	}
	return u.applyPlan(ctx, t, infraID, plan, proposal)
}

// deferredIn lists the plan's changes to what has to wait. A target pulls in
// all that it depends on, so one missed dependent would bring Cloud Run along.
func deferredIn(plan *terraform.Plan, root *project.Root) []string {
	var slipped []string
	for _, change := range plan.Changes {
		address := terraform.ConfigAddress(change.Address)
		unseenWorkload := project.IsWorkload(change.Type) && change.Action == terraform.Create &&
			!slices.ContainsFunc(root.Workloads, func(w project.Workload) bool { return terraform.ConfigAddress(w.Address) == address })
		if root.Defers(address) || unseenWorkload {
			slipped = append(slipped, change.Address)
		}
	}
	return slipped
}

// resolveImages takes from a plan the images that the files alone could not tell.
func (u *up) resolveImages(ctx context.Context, t *runner.Task) error {
	t.Log("Planning to learn the images of " + strings.Join(u.root.Unresolved, ", ") + ". This plan is not applied.")
	plan, err := u.tf.PlanAll(ctx, t.Log)
	if err != nil {
		return err
	}
	plan.Discard()

	workloads, err := plannedWorkloads(plan)
	var images []project.Image
	for _, w := range workloads {
		for _, ref := range w.Images {
			if found, supplied := u.root.ImageFor(ref); supplied {
				found.Users = []string{w.Name}
				images = append(images, found)
			} else if ref == "" {
				t.Warn("The image of %s is known only during the apply, so tfhatch cannot build it.", w.Address)
			}
		}
	}
	if err != nil {
		return err
	}
	return u.addLateImages(ctx, t, images)
}
