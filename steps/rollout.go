package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// replacement is one container that is to get the real image.
type replacement struct {
	img      *image
	workload project.Workload
	slot     project.Slot
}

func (r replacement) running() string { return r.workload.Images[r.slot.Container] }

// replacePlaceholders offers to put the pushed images in place of the
// placeholders, in a way that the next plain apply will not undo: through the
// variable that holds the image, or past Terraform where it ignores the image.
func replacePlaceholders(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
	workloads, err := s.workloadsIn(s.state)
	replacements, stuck := findReplacements(s, workloads)
	switch {
	case err != nil:
		return runner.Fail(err)
	case len(replacements) == 0 && stuck:
		return runner.Skip("the project's files have to name the image")
	case len(replacements) == 0:
		return runner.FoundDone("no placeholder is left")
	}

	if !s.mayReplace {
		if decision, err := approveReplacements(ctx, t, s, replacements); err != nil {
			return runner.Fail(err)
		} else if decision != runner.Approve {
			return runner.Skip("the placeholder stays")
		}
		s.mayReplace = true
	}
	if err := s.begin(ctx); err != nil {
		return runner.Fail(err)
	}

	for _, r := range replacements {
		if !r.slot.Ignored {
			r.img.takesOver = true
			continue
		}
		t.Log("Deploying " + r.img.ref + " to " + r.workload.Name)
		if err := setImage(ctx, s, r); err != nil {
			return runner.Fail(err)
		}
		if _, err := readyStatus(ctx, t, s, r.workload); err != nil {
			return runner.Fail(err)
		}
	}
	// Where the image is ignored, this only brings the state and the outputs up to date.
	if _, _, err := planAndApplyAll(ctx, t, s); err != nil {
		return runner.Fail(err)
	}
	if err := offerToSave(ctx, t, s.run, len(s.takenOver()) > 0); err != nil {
		return runner.Fail(err)
	}
	return runner.Did(prose.Count(len(replacements), "container") + " on the real image")
}

// approveReplacements lets --yes alone replace only a placeholder that this checkout has deployed.
func approveReplacements(ctx context.Context, t *runner.Task, s *stack, replacements []replacement) (runner.Decision, error) {
	proposal := runner.Proposal{Title: s.titled("Roll out the real image?")}
	var replacesReal bool
	var foreign []string
	for _, r := range replacements {
		replacesReal = replacesReal || !r.img.IsPlaceholder(r.running())
		if needsConsentToReplace(s, r.workload) {
			foreign = append(foreign, r.workload.Name)
		}
		shipped := r.img.ref
		if s.run.images.needsBuild(r.img.artifact) {
			shipped += ", built from " + s.Shown(r.img.recipe.dockerfile.Text) + " in this working tree,"
		}
		proposal.Changes = append(proposal.Changes, runner.Change{Action: "deploy", Subject: r.workload.Address, Note: shipped + " in place of " + r.running()})
	}
	proposal.Live = replacesReal || len(foreign) > 0
	proposal.Optional = !proposal.Live || (t.CanAsk() && !replacesReal)
	decision, err := t.Propose(ctx, proposal)
	if refusal, ok := errors.AsType[*runner.Failure](err); ok && refusal.ID != runner.Declined && !replacesReal {
		refusal.Summary = prose.Some(foreign) + " serves a placeholder that this checkout did not deploy. Replacing it would ship this working tree, so it was left as it is."
		refusal.Fix = "To ship it, run again with --yes --rebuild or --yes --apply-changes, or in a terminal to be asked. To leave it, add --keep-placeholders."
	}
	return decision, err
}

func needsConsentToReplace(s *stack, w project.Workload) bool {
	return !s.run.opts.Rebuild && !slices.Contains(s.approvals.Created, w.Address) && (s.approvals.Live || isProtected(s, w))
}

// approveReplacementsAhead spares a run that nobody attends a build and a push whose rollout will be refused.
func approveReplacementsAhead(ctx context.Context, t *runner.Task, s *stack) error {
	replacements, _ := findReplacements(s, ownServingIn(ctx, s, s.seen.state.State))
	if t.CanAsk() || !slices.ContainsFunc(replacements, func(r replacement) bool { return needsConsentToReplace(s, r.workload) }) {
		return nil
	}
	_, err := approveReplacements(ctx, t, s, replacements)
	return err
}

// findReplacements also reports whether a placeholder is stuck: written out in a file that Terraform would go back to.
func findReplacements(s *stack, workloads []project.Workload) (list []replacement, stuck bool) {
	for _, img := range s.images {
		for _, slot := range img.Slots {
			i := slices.IndexFunc(workloads, func(w project.Workload) bool { return w.Address == slot.Workload.Address })
			if img.Placeholder == "" || i < 0 || slot.Container >= len(workloads[i].Images) {
				continue
			}
			switch r := (replacement{img, workloads[i], slot}); {
			case img.isAt(r.running()) || (!img.IsPlaceholder(r.running()) && !s.run.opts.Rebuild):
			case slot.Ignored || len(img.Variables) > 0:
				list = append(list, r)
			default:
				stuck = true
			}
		}
	}
	return list, stuck
}

// placeholderAdvice says how to get the real image into a container that runs a placeholder, or is "" if it runs none.
func placeholderAdvice(s *stack, w project.Workload, container int) string {
	ref := w.Images[container]
	inSlot := func(spec project.Image) bool {
		return spec.Placeholder != "" && spec.IsPlaceholder(ref) &&
			slices.ContainsFunc(spec.Slots, func(slot project.Slot) bool { return slot.Workload.Address == w.Address && slot.Container == container })
	}
	pushed := slices.IndexFunc(s.images, func(img *image) bool { return inSlot(img.Image) })
	known := slices.IndexFunc(s.module.Images, inSlot)
	switch {
	case pushed < 0 && project.IsStockImage(ref):
		return "" // it may be just what is meant to run
	case pushed >= 0 && !s.images[pushed].Slots[0].Ignored && len(s.images[pushed].Variables) == 0:
		return fmt.Sprintf("Terraform would undo a rollout, so set the image at %s to %s, which is pushed.", s.Where(s.images[pushed].Place), s.images[pushed].ref)
	case pushed >= 0:
		return s.images[pushed].ref + " is pushed. Run again, and approve the rollout, to deploy it."
	case known >= 0 && s.module.Images[known].Ref == "":
		return fmt.Sprintf("No repository is known for its image. Add one to the project, or name one with --image %s=REFERENCE.", s.module.Images[known].Name)
	case known >= 0 && s.run.opts.KeepPlaceholders:
		return "Run again without --keep-placeholders to replace it."
	case known >= 0:
		return fmt.Sprintf("To replace it, name its Dockerfile with --dockerfile %s=PATH.", s.module.Images[known].Name)
	case project.IsPlaceholder(ref):
		return "Deploy the project's own image to it."
	}
	return ""
}

func setImage(ctx context.Context, s *stack, r replacement) error {
	setter, ok := s.account.(cloud.ImageSetter)
	if !ok {
		return fmt.Errorf("tfhatch cannot set the image of the %s %s past Terraform", r.workload.Kind, r.workload.Name)
	}
	return setter.SetImage(ctx, r.workload, r.slot.Container, r.img.ref)
}
