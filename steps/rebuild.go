package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// An image in the registry is left as it is, except one that an unfinished deploy has pushed from other source, or on which a service has failed.

// imageUse is what the cloud says of the workloads that name an image.
type imageUse struct {
	// serves is set if it runs in a protected workload, or if that is not known.
	serves bool
	// wouldReplace is set if a protected workload names it, and serves another.
	wouldReplace bool
	hasServed    bool            // a workload that names it has been ready at some time
	failure      *runner.Failure // how a service has failed on it, or nil
}

// imageOrigin is what is known of an image in the registry. Only one that was pushed for this very state has a known source.
type imageOrigin int

const (
	pushedElsewhere imageOrigin = iota
	pushedFromOtherSource
	pushedFromThisSource
)

// whyRebuild is "" for an image that is to stay.
func whyRebuild(origin imageOrigin, use imageUse, canAsk bool) string {
	switch {
	case use.serves || origin == pushedFromThisSource:
		return ""
	case origin == pushedFromOtherSource && use.wouldReplace && use.failure == nil && !canAsk:
		return "" // what was approved for a live service is the image that was pushed then
	case origin == pushedFromOtherSource:
		return "its source has changed since it was pushed"
	case use.hasServed || use.failure == nil || !diagnose.DidNotStart(use.failure.ID):
		return ""
	case canAsk: // another environment may run it, which only a person can know
		return "it does not start. tfhatch did not push it for this environment, so make sure that nothing else runs it"
	}
	return ""
}

// offerRebuilds returns the images whose rebuild it has had approved.
func offerRebuilds(ctx context.Context, t *runner.Task, s *stack, images []*image) ([]*image, error) {
	var approved []*image
	for _, img := range images {
		if img.digests == nil || (s.run.images.needsBuild(img.artifact) && img.localID == "") {
			continue
		}
		if img.pushed().Digest != img.digests[0] {
			_, _ = recognisePush(ctx, s, img) // unrecognised, it counts as somebody else's
		}
		if isApproved, err := offerRebuild(ctx, t, s, img); err != nil {
			return approved, err
		} else if isApproved {
			img.rebuild, approved = true, append(approved, img)
		}
	}
	return approved, checkSharedTags(ctx, t, s, approved)
}

func offerRebuild(ctx context.Context, t *runner.Task, s *stack, img *image) (bool, error) {
	use := useOf(ctx, s, img)
	if use.serves || (!img.awaitsRollout() && (use.hasServed || s.seen.live)) {
		return false, nil
	}
	origin, fingerprint, err := originOf(ctx, s, img)
	img.isFromThisSource = origin == pushedFromThisSource
	why := whyRebuild(origin, use, t.CanAsk())
	if err != nil || why == "" || (img.keptAt != "" && img.keptAt == fingerprint) {
		if err == nil && origin == pushedElsewhere && !t.CanAsk() && whyRebuild(origin, use, true) != "" {
			t.Warn("%s does not start, and tfhatch did not push it for this environment, so it was left as it is. --rebuild overwrites it.", img.ref)
		}
		return false, err
	}
	proposal := runner.Proposal{
		Title: "Build the image " + img.key + " again, from this working tree?", Live: use.wouldReplace, Optional: t.CanAsk(),
		Changes: []runner.Change{{Action: "push", Subject: img.ref, Note: why + "; overwrites " + prose.ShortDigest(img.digests[0])}},
	}
	if use.failure != nil {
		proposal.Title = "The image " + img.key + " has never served. Build it again?"
		use.failure.Summary = cmp.Or(use.failure.Summary, "A service has failed on the image "+img.key+".")
		use.failure.Fix = "To do it by hand, build and push " + img.ref + ", or run again with --rebuild."
	}
	if decision, err := s.offerRepair(ctx, t, use.failure, proposal); err != nil || decision != runner.Approve {
		if decision == runner.Decline {
			img.keptAt = fingerprint
		}
		return false, err
	}
	var recipes []recipe
	return chooseSource(ctx, t, s.run, img.artifact, &recipes)
}

// originOf also returns the fingerprint of the source as it is now. The checkpoint spares reading every file.
func originOf(ctx context.Context, s *stack, img *image) (imageOrigin, string, error) {
	// For this checkout's own push, the fingerprint will do where the label cannot be read.
	labelled, err := provenanceOf(ctx, s, img)
	if !img.awaitsRollout() && labelled != provenanceFor(img.owner, labelled.source) {
		return pushedElsewhere, "", err
	}
	if img.recipe.dockerfile.Text == "" {
		recipes, err := s.run.images.findRecipes(s.run.images.artifacts)
		if err != nil {
			return 0, "", err
		}
		img.recipe = recipes[slices.Index(s.run.images.artifacts, img.artifact)]
	}
	if s.run.images.doubtAbout(img.artifact) != nil {
		return pushedFromOtherSource, "", nil //nolint:nilerr // how it was built is not known either
	}
	contents, err := img.recipe.source().Scan()
	if err != nil {
		return 0, "", err
	}
	// The fingerprint also changes with a file's date, as after a visit to another branch. But only it knows of secret arguments.
	isUntouched := img.awaitsRollout() && cmp.Or(img.pushed().Fingerprint, img.built().Fingerprint) == contents.Fingerprint
	isLabelEnough := !img.awaitsRollout() || len(guardedArgs(img.recipe.args, nil)) == 0
	if isUntouched || (isLabelEnough && labelled.source == contents.Digest()) {
		return pushedFromThisSource, contents.Fingerprint, nil
	}
	return pushedFromOtherSource, contents.Fingerprint, nil
}

func useOf(ctx context.Context, s *stack, img *image) (use imageUse) {
	// Where only Terraform can read the state, a workload without a known name cannot be asked.
	use.hasServed = s.seen.stateErr != nil && slices.ContainsFunc(img.Slots, func(slot project.Slot) bool { return !s.isNamed(slot) })
	for _, other := range s.run.stacks {
		recorded, _ := other.workloadsIn(other.seen.state.State)
		if other.applying != nil {
			recorded, _ = other.plannedWorkloads(other.applying)
		}
		for _, w := range slices.Concat(recorded, other.namedWorkloads()) {
			w = other.located(w)
			inSlot := other == s && slices.ContainsFunc(img.Slots, func(slot project.Slot) bool { return slot.Workload.Address == w.Address })
			if !inSlot && !slices.ContainsFunc(w.Images, img.isAt) {
				continue
			}
			images, err := other.account.Images(ctx, w)
			if err == nil && len(images) == 0 {
				continue // it is not there
			}
			status, statusErr := other.account.Status(ctx, w)
			isNamed, isProtected := slices.ContainsFunc(images, img.isAt), status.Served && isProtected(other, w)
			if err != nil || statusErr != nil || (isProtected && isNamed && !runsOther(status, img)) {
				return imageUse{serves: true} // nothing is overwritten on unknown
			}
			use.hasServed = use.hasServed || status.Served
			use.wouldReplace = use.wouldReplace || (isProtected && (img.Placeholder == "" || !slices.ContainsFunc(images, img.IsPlaceholder)))
			if isNamed && status.Settled && !status.Ready {
				use.failure = other.diagnose(ctx, status.Problem, false)
			}
		}
	}
	return use
}
