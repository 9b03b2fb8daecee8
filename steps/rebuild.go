package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// An image in the registry is left as it is, except one that has never served: a
// service failed on it, and its source has changed since.

// offerRebuilds returns the images whose rebuild it has had approved.
func (s *stack) offerRebuilds(ctx context.Context, t *runner.Task, images []*image) ([]*image, error) {
	var approved []*image
	for _, img := range images {
		if img.digests == nil || (s.needsBuild(img.artifact) && img.localID == "") {
			continue
		}
		if img.pushed().Digest != img.digests[0] {
			_, _ = s.recognisePush(ctx, img) // unrecognised, it counts as somebody else's
		}
		failure, mayBeInUse := s.failedOn(ctx, img)
		if failure == nil {
			continue
		}
		why, err := s.whyRebuild(ctx, t, img, failure, mayBeInUse)
		if err != nil {
			return nil, err
		} else if why == "" {
			continue
		}
		failure.Summary = cmp.Or(failure.Summary, "A service has failed on the image "+img.key+".")
		failure.Fix = "To do it by hand, build and push " + img.ref + ", or run again with --rebuild."
		decision, err := s.offerRepair(ctx, t, failure, runner.Proposal{
			Title: "The image " + img.key + " has never served. Build it again?", Optional: true,
			Changes: []runner.Change{{Action: "push", Subject: img.ref, Note: why + "; overwrites " + shortDigest(img.digests[0])}},
		})
		if err == nil && decision == runner.Approve {
			img.rebuild, approved = true, append(approved, img)
			err = s.checkSource(ctx, t, img.artifact)
		}
		if err != nil {
			return approved, err
		}
	}
	return approved, nil
}

// whyRebuild is "" for an image that is to stay.
func (s *stack) whyRebuild(ctx context.Context, t *runner.Task, img *image, failedOn *runner.Failure, mayBeInUse bool) (string, error) {
	if img.recipe.dockerfile.value == "" {
		recipes, err := s.findRecipes(s.artifacts)
		if err != nil {
			return "", err
		}
		img.recipe = recipes[slices.Index(s.artifacts, img.artifact)]
		img.recipe.settled = true
	}
	if s.doubtAbout(img.artifact) != nil || s.connectEngine(ctx) != nil {
		return "", nil //nolint:nilerr // it cannot be built here, and --rebuild says why
	}
	contents, err := img.recipe.source().Scan()
	switch {
	case err != nil:
		return "", err
	case img.awaitsRollout() && cmp.Or(img.pushed().Fingerprint, img.built().Fingerprint) == contents.Fingerprint:
		return "", nil
	case img.awaitsRollout():
		return "its source has changed since it was pushed", nil
	case mayBeInUse || !didNotStart(failedOn):
		return "", nil
	case s.engine.WasPushedAs(ctx, img.localName(), img.digests[0]):
		return "it was pushed from this checkout, and does not start", nil
	case t.CanAsk(): // another environment may run it, which only a person can know
		return "it does not start. It was not pushed from here, so make sure that nothing else runs it", nil
	}
	t.Warn("%s does not start, and was not pushed from here, so it was left as it is. --rebuild overwrites it.", img.ref)
	return "", nil
}

// failedOn returns how a service has failed on an image, or nil if none has or one serves it.
// mayBeInUse is set when a workload that names the image has been ready at some time.
func (s *stack) failedOn(ctx context.Context, img *image) (failure *runner.Failure, mayBeInUse bool) {
	for _, other := range s.stacks {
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
			status, err := other.cloud.status(ctx, w)
			if err != nil || (fetchesImage(w) && status.Served && !runsOther(status, img)) {
				return nil, true //nolint:nilerr // nothing is overwritten on unknown
			}
			mayBeInUse = mayBeInUse || status.Served
			if images, _ := other.cloud.images(ctx, w); status.Settled && !status.Ready && slices.ContainsFunc(images, img.isAt) {
				failure = other.diagnose(ctx, status.Problem, false)
			}
		}
	}
	return failure, mayBeInUse
}

// rebuildForRetry serves the user who has mended the source while the failure was on the screen.
func (s *stack) rebuildForRetry(ctx context.Context, t *runner.Task) error {
	if !t.CanAsk() {
		return nil
	}
	images, err := s.offerRebuilds(ctx, t, s.images)
	// This is the start of an attempt, and another would only begin with the same offer.
	if err != nil && !errors.Is(err, errTryAgain) {
		return err
	}
	for _, img := range images {
		s.aside(func() {
			if _, err = img.owner.build(ctx, t, img); err == nil {
				_, err = img.owner.push(ctx, t, img)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
