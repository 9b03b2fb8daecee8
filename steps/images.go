package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/stall"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// adoptImages looks for the images in the registry and at the workloads. It
// adds to the root those that are new, and that tfhatch has to see to.
func adoptImages(ctx context.Context, t *runner.Task, s *stack, found []project.Image) error {
	if s.isLeftAsItIs {
		return nil
	}
	var added []*image
	for _, spec := range found {
		if i := slices.IndexFunc(s.images, func(img *image) bool { return img.SameAs(spec) }); i >= 0 {
			// After init, the remote modules have had their say.
			if known := s.images[i]; known.outside || !isOutside(spec) {
				known.Slots, known.Undeclared, known.outside = spec.Slots, spec.Undeclared, isOutside(spec)
			}
			continue
		}
		if waitsForState(s, spec) {
			continue
		}
		if spec.Ref == "" || (spec.Placeholder != "" && !s.run.canBuild()) {
			continue // a plan will tell, or verify will say that the placeholder stays
		}
		img, err := newImage(ctx, t, s, spec, added)
		if err != nil {
			return err
		} else if img != nil {
			added = append(added, img)
		}
	}
	added, err := withoutRunning(ctx, t, s, added)
	if err == nil {
		err = checkSharedTags(ctx, t, s, added)
	}
	if err != nil {
		return err
	}

	for _, img := range added {
		if i := slices.IndexFunc(s.run.images.artifacts, func(a *artifact) bool { return a.ref == img.ref }); i >= 0 {
			if img.artifact = s.run.images.artifacts[i]; img.spec.Platform != img.Platform {
				return twoPlatforms(s, img)
			}
			continue
		}
		img.key = uniqueKey(img.Name, s.run.images.imageKeys())
		s.run.images.artifacts = append(s.run.images.artifacts, img.artifact)
	}
	for _, spec := range s.module.SelfPushed {
		t.Found(runner.Fact{Label: "Image", Value: spec.Pattern(), Source: "pushed by " + spec.PushedBy})
	}
	s.images = append(s.images, added...)
	return ctx.Err()
}

func twoPlatforms(s *stack, img *image) error {
	return &runner.Failure{
		ID: "two-platforms", Where: s.Where(img.Place), Summary: img.ref + " is to run on another platform here than at " + s.Where(img.spec.Place) + ".",
		Fix: "Give both the same architecture, or each a tag of its own.", NeedsInput: true,
	}
}

// newImage is nil for an image that is not this project's after all, or that is among the others.
func newImage(ctx context.Context, t *runner.Task, s *stack, spec project.Image, others []*image) (*image, error) {
	ref, err := registry.Normalise(spec.Ref)
	if err != nil || (!spec.Repository.NamesImage() && project.ImagePath(spec.Ref) == spec.Repository.URI()) {

		return nil, &runner.Failure{
			ID: "bad-image-name", Summary: fmt.Sprintf("%q is not a valid image name.", spec.Ref), Where: s.Where(spec.Place),
			Fix: "Write it as " + s.terms().Reference + ", with the path in lower case.", NeedsInput: true,
		}
	}
	if i := slices.IndexFunc(others, func(img *image) bool { return img.SameAs(spec) }); i >= 0 {
		if others[i].outside {
			others[i].Slots = slices.Concat(others[i].Slots, spec.Slots)
		}
		return nil, nil
	}
	img := &image{Image: spec, outside: isOutside(spec), artifact: &artifact{spec: spec, owner: s.root0, checkpoint: s.checkpoint, ref: ref}}
	// Before its API is on, a registry denies everything. Building on unknown
	// harms nothing, and the push looks again.
	if err = lookInRegistry(ctx, s, img.artifact); errors.Is(err, stall.ErrStalled) {
		return nil, err
	} else if err != nil {
		t.Log("The registry cannot say yet whether it has " + img.ref + ": " + prose.FirstLine(err.Error()))
	}
	img.foundAtStart = img.digests != nil

	switch {
	case !spec.Foreign:
		return img, nil
	case img.foundAtStart || s.run.takesDown || runsAlready(ctx, s, spec):
		return nil, nil
	case err != nil && !registry.IsDenied(err):
		return nil, err
	}
	return nil, noRepository(s, spec, "which lies in another "+s.terms().Home+" and shows no such image")
}

// lookInRegistry sets ref and digests. An error means that the answer is unknown.
func lookInRegistry(ctx context.Context, s *stack, a *artifact) error {
	a.digests = nil
	if a.spec.FromRegistryURI {
		ref, exists, err := s.account.Locate(ctx, a.spec)
		if err != nil {
			return err
		} else if !exists {
			return fmt.Errorf("Repository %q not found", a.spec.Repository.ID) //nolint:staticcheck // the registry's own words
		}
		if a.ref, err = registry.Normalise(ref); err != nil {
			return err
		}
	}
	login, err := s.account.Login(ctx, a.spec.Repository)
	if err == nil {
		a.digests, err = s.account.Digests(ctx, a.ref, login)
	}
	return err
}

func imageChanges(s *stack, images []*image) []runner.Change {
	var list []runner.Change
	for _, img := range images {
		if s.owns(img) && s.run.images.needsBuild(img.artifact) && !img.rebuild {
			change := runner.Change{
				Action: "push", Subject: img.shownRef(),
				Note: fmt.Sprintf("built from %s, context %s", s.Shown(img.recipe.dockerfile.Text), s.Shown(img.recipe.context.Text)),
			}
			if img.foundAtStart {
				change.Note += "; overwrites the image that is there"
			}
			list = append(list, change)
		}
	}
	return list
}
