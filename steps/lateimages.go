package steps

import (
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// addLateImages takes on the images that show only after init or in a plan.
func addLateImages(ctx context.Context, t *runner.Task, s *stack, found []project.Image) error {
	known, knownInRun := len(s.images), len(s.run.images.artifacts)
	err := adoptImages(ctx, t, s, found)
	if err == nil {
		err = checkRepositories(ctx, s)
	}
	if err == nil && len(s.images) > known {
		err = chooseSources(ctx, t, s.run)
	}
	if list := imageChanges(s, s.images[known:]); err == nil && len(list) > 0 {
		_, err = t.Propose(ctx, runner.Proposal{Title: "Build and push these too?", Changes: list})
	}
	if err == nil {
		_, err = offerRebuilds(ctx, t, s, slices.DeleteFunc(slices.Clone(s.images[known:]), func(img *image) bool { return !s.owns(img) }))
	}
	if err != nil {
		s.images, s.run.images.artifacts = s.images[:known], s.run.images.artifacts[:knownInRun] // so that a retry takes them on again
		return err
	}
	s.noteWaits()
	t.Add(imageSteps(s, s.images[known:])...)
	return s.passVariables()
}

// rebuildForRetry serves the user who has mended the source while the failure was on the screen.
func rebuildForRetry(ctx context.Context, t *runner.Task, s *stack) error {
	if !t.CanAsk() {
		return nil
	}
	images, err := offerRebuilds(ctx, t, s, s.images)
	// This is the start of an attempt, and another would only begin with the same offer.
	if err != nil && !errors.Is(err, errTryAgain) {
		return err
	}
	for _, img := range images {
		s.run.aside(func() {
			owner := s.run.of(img.owner)
			if _, err = build(ctx, t, owner, img); err == nil {
				_, err = pushImage(ctx, t, owner, img)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
