package steps

import (
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/ship"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// addLateImages takes on the images that show only after init or in a plan.
func addLateImages(ctx context.Context, t *runner.Task, s *tfroot.Session, found []project.Image) error {
	known := len(s.Images)
	err := ship.AdoptImages(ctx, t, s, found, ship.Vetting{Foreign: true, SharedTags: true})
	if err == nil {
		err = ship.CheckRepositories(ctx, s)
	}
	if err == nil && len(s.Images) > known {
		err = ship.ChooseSources(ctx, t, s.Run)
	}
	if list := ship.ImageChanges(s, s.Images[known:]); err == nil && len(list) > 0 {
		_, err = t.Propose(ctx, runner.Proposal{Title: "Build and push these too?", Changes: list})
	}
	if err == nil {
		_, err = ship.OfferRebuilds(ctx, t, s, slices.DeleteFunc(slices.Clone(s.Images[known:]), func(img *images.Image) bool { return !s.Owns(img) }))
	}
	if err != nil {
		// So that a retry takes them on again.
		s.Images = s.Images[:known]
		s.Run.Images.Drop(func(a *images.Artifact) bool {
			return a.Owner.Dir == s.Dir && !slices.ContainsFunc(s.Images, func(img *images.Image) bool { return img.Key == a.Key })
		})
		return err
	}
	s.Run.NoteWaits()
	t.Add(imageSteps(s, s.Images[known:])...)
	return s.PassVariables()
}

// rebuildForRetry serves the user who has mended the source while the failure was on the screen.
func rebuildForRetry(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	if !t.CanAsk() {
		return nil
	}
	images, err := ship.OfferRebuilds(ctx, t, s, s.Images)
	// This is the start of an attempt, and another would only begin with the same offer.
	if err != nil && !errors.Is(err, tfroot.ErrTryAgain) {
		return err
	}
	for _, img := range images {
		owner := s.Run.Of(img.Owner)
		if _, err := build(ctx, t, owner, img); err != nil {
			return err
		}
		if _, err := pushImage(ctx, t, owner, img); err != nil {
			return err
		}
	}
	return nil
}
