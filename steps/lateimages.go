package steps

import (
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// addLateImages takes on the images that show only after init or in a plan.
func (s *stack) addLateImages(ctx context.Context, t *runner.Task, found []project.Image) error {
	known, knownInRun := len(s.images), len(s.run.images.artifacts)
	err := s.adoptImages(ctx, t, found)
	if err == nil {
		err = s.checkRepositories(ctx)
	}
	if err == nil && len(s.images) > known {
		err = s.run.chooseSources(ctx, t)
	}
	if list := s.imageChanges(s.images[known:]); err == nil && len(list) > 0 {
		_, err = t.Propose(ctx, runner.Proposal{Title: "Build and push these too?", Changes: list})
	}
	if err == nil {
		_, err = s.offerRebuilds(ctx, t, slices.DeleteFunc(slices.Clone(s.images[known:]), func(img *image) bool { return !s.owns(img) }))
	}
	if err != nil {
		s.images, s.run.images.artifacts = s.images[:known], s.run.images.artifacts[:knownInRun] // so that a retry takes them on again
		return err
	}
	s.noteWaits()
	t.Add(s.imageSteps(s.images[known:])...)
	return s.passVariables()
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
		s.run.aside(func() {
			owner := s.run.of(img.owner)
			if _, err = owner.build(ctx, t, img); err == nil {
				_, err = owner.pushImage(ctx, t, img)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
