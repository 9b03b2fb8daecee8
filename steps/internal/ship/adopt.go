// Package ship decides which images a run builds, and which services need a new revision for them.
package ship

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/imageref"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/stall"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// Vetting says which images stop a run.
type Vetting struct {
	Foreign    bool // one that another project's registry lacks
	SharedTags bool // one whose tag another environment runs
}

// AdoptImages looks for the images in the registry and at the workloads. It
// adds to the root those that are new, and that tfhatch has to see to.
func AdoptImages(ctx context.Context, t *runner.Task, s *tfroot.Session, found []project.Image, vet Vetting) error {
	if s.IsLeftAsItIs {
		return nil
	}
	var added []*images.Image
	for _, spec := range found {
		if i := slices.IndexFunc(s.Images, func(img *images.Image) bool { return img.SameAs(spec) }); i >= 0 {
			// After init, the remote modules have had their say.
			if known := s.Images[i]; known.IsExternal || !discover.IsExternal(spec) {
				known.Containers, known.Undeclared, known.IsExternal = spec.Containers, spec.Undeclared, discover.IsExternal(spec)
			}
			continue
		}
		if WaitsForState(s, spec) {
			continue
		}
		if spec.Ref == "" || (spec.Placeholder != "" && !s.Run.CanBuild()) {
			continue // a plan will tell, or verify will say that the placeholder stays
		}
		img, err := newImage(ctx, t, s, spec, added, vet)
		if err != nil {
			return err
		} else if img != nil {
			added = append(added, img)
		}
	}
	added, err := withoutRunning(ctx, t, s, added)
	if err == nil && vet.SharedTags {
		err = checkSharedTags(ctx, t, s, added)
	}
	if err != nil {
		return err
	}

	for _, img := range added {
		if img.Artifact = s.Run.Images.Add(img.Artifact); img.Spec.Platform != img.Platform {
			return twoPlatforms(s, img)
		}
	}
	for _, spec := range s.Module.SelfPushed {
		t.Found(runner.Fact{Label: "Image", Value: spec.Pattern(), Source: "pushed by " + spec.PushedBy})
	}
	s.Images = append(s.Images, added...)
	return ctx.Err()
}

func twoPlatforms(s *tfroot.Session, img *images.Image) error {
	return &runner.Failure{
		ID: "two-platforms", Where: s.Where(img.Place), Summary: img.Destination.String() + " is to run on another platform here than at " + s.Where(img.Spec.Place) + ".",
		Fix: "Give both the same architecture, or each a tag of its own.", NeedsInput: true,
	}
}

// newImage is nil for an image that is not this project's after all, or that is among the others.
func newImage(ctx context.Context, t *runner.Task, s *tfroot.Session, spec project.Image, others []*images.Image, vet Vetting) (*images.Image, error) {
	ref, err := imageref.Parse(spec.Ref)
	if err != nil || (!spec.Repository.NamesImage() && imageref.Split(spec.Ref).Path == spec.Repository.URI()) {

		return nil, &runner.Failure{
			ID: "bad-image-name", Summary: fmt.Sprintf("%q is not a valid image name.", spec.Ref), Where: s.Where(spec.Place),
			Fix: "Write it as " + s.Terms().Reference + ", with the path in lower case.", NeedsInput: true,
		}
	}
	if i := slices.IndexFunc(others, func(img *images.Image) bool { return img.SameAs(spec) }); i >= 0 {
		if others[i].IsExternal {
			others[i].Containers = slices.Concat(others[i].Containers, spec.Containers)
		}
		return nil, nil
	}
	img := &images.Image{Image: spec, IsExternal: discover.IsExternal(spec), Artifact: &images.Artifact{Spec: spec, Owner: s.Root, Checkpoint: s.Checkpoint, Destination: ref}}
	// Before its API is on, a registry denies everything. Building on unknown
	// harms nothing, and the push looks again.
	if err = LookInRegistry(ctx, s, img.Artifact); errors.Is(err, stall.ErrStalled) {
		return nil, err
	} else if err != nil {
		t.Log("The registry cannot say yet whether it has " + img.Destination.String() + ": " + prose.FirstLine(err.Error()))
	}
	img.FoundAtStart = img.Digests != nil

	switch {
	case !spec.Foreign:
		return img, nil
	case img.FoundAtStart || !vet.Foreign || runsAlready(ctx, s, spec):
		return nil, nil
	case err != nil && !registry.IsDenied(err):
		return nil, err
	}
	return nil, NoRepository(s, spec, "which lies in another "+s.Terms().Home+" and shows no such image")
}

// LookInRegistry sets ref and digests. An error means that the answer is unknown.
func LookInRegistry(ctx context.Context, s *tfroot.Session, a *images.Artifact) error {
	a.Digests = nil
	if a.Spec.FromRegistryURI {
		ref, exists, err := s.Account.Locate(ctx, a.Spec)
		if err != nil {
			return err
		} else if !exists {
			return fmt.Errorf("Repository %q not found", a.Spec.Repository.ID) //nolint:staticcheck // the registry's own words
		}
		if a.Destination, err = imageref.Parse(ref); err != nil {
			return err
		}
	}
	login, err := s.Account.Login(ctx, a.Spec.Repository)
	if err == nil {
		a.Digests, err = s.Account.Digests(ctx, a.Destination, login)
	}
	return err
}

func ImageChanges(s *tfroot.Session, images []*images.Image) []runner.Change {
	var list []runner.Change
	for _, img := range images {
		if s.Owns(img) && s.Run.Images.NeedsBuild(img.Artifact) && !img.Rebuild {
			change := runner.Change{
				Action: "push", Subject: img.ShownRef(),
				Note: fmt.Sprintf("built from %s, context %s", s.Shown(img.Recipe.Dockerfile.Text), s.Shown(img.Recipe.Context.Text)),
			}
			if img.FoundAtStart {
				change.Note += "; overwrites the image that is there"
			}
			list = append(list, change)
		}
	}
	return list
}

// CheckRepositories catches an image whose repository neither exists nor will.
func CheckRepositories(ctx context.Context, s *tfroot.Session) error {
	for _, img := range s.Images {
		if !img.Undeclared || img.Digests != nil {
			continue
		}
		if absent, _ := s.Account.LacksRepository(ctx, img.Repository); absent {
			return NoRepository(s, img.Image, "which is not there and which this project does not create")
		}
	}
	return nil
}

func NoRepository(s *tfroot.Session, spec project.Image, which string) *runner.Failure {
	failure := new(s.Terms().NoRepository)
	if spec.Repository != (project.Repository{}) || failure.ID == "" {
		*failure = s.Run.TermsOf(spec.Repository.Cloud()).NoRepository
	}
	failure.Where, failure.NeedsInput = s.Where(spec.Place), true
	failure.Summary = fmt.Sprintf("The image is to go into %s, %s.", spec.RepositoryPattern(), which)
	if declared := s.Module.RepositoryURIs(); len(declared) > 0 {
		failure.Detail = "This project creates: " + strings.Join(declared, ", ")
	}
	return failure
}
