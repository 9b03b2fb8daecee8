package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/stall"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// artifact is one image on its way from the Dockerfile to the registry.
type artifact struct {
	spec             project.Image
	owner            *stack // the first root that runs it, which builds and pushes it
	key              string // unique in the run, and part of its steps' IDs
	foundAtStart     bool   // it was in the registry when it was first looked for
	rebuild          bool   // no finished deploy runs it, and a new build of it is approved
	isFromThisSource bool   // what the registry has was built from the files as they are
	keptAt           string // the fingerprint at which the user has declined that
	recipe           recipe
	checked          bool // the check has settled its context and told of it

	localID string   // build
	ref     string   // with its tag, and the registry's real host once that is known
	digests []string // what ref stands for in the registry; nil when absent or unknown
}

// image is an artifact as one root uses it.
type image struct {
	project.Image
	*artifact
	// takesOver is set once its variable is to name it, and no longer the placeholder.
	takesOver bool
	outside   bool // only services of ecspresso's run it
	isServed  bool // one of them serves it, although the registry has lost it
}

func (a *artifact) buildID() string { return "build:" + a.key }
func (a *artifact) pushID() string  { return "push:" + a.key }

func (u *up) needsBuild(a *artifact) bool { return u.opts.Rebuild || a.rebuild || !a.foundAtStart }

// isAt reports whether a workload's reference names the artifact, by its tag or by its digest.
func (a *artifact) isAt(ref string) bool {
	if _, digest, pinned := strings.Cut(ref, "@"); pinned {
		return project.ImagePath(ref) == project.ImagePath(a.ref) && slices.Contains(a.digests, digest)
	}
	ref, _ = registry.Normalise(ref)
	return ref == a.ref
}

// imageOf returns the image of this root that a workload's reference names, or nil.
func (s *stack) imageOf(ref string) *image {
	if i := slices.IndexFunc(s.images, func(img *image) bool { return img.isAt(ref) }); i >= 0 {
		return s.images[i]
	}
	return nil
}

// uniqueKey is an image's name, with a number if another image of the run has it too.
func uniqueKey(name string, taken []string) string {
	key := name
	for n := 2; slices.Contains(taken, key); n++ {
		key = fmt.Sprintf("%s-%d", name, n)
	}
	return key
}

func (u *up) imageKeys() (keys []string) {
	for _, a := range u.artifacts {
		keys = append(keys, a.key)
	}
	return keys
}

// adoptImages looks for the images in the registry and at the workloads. It
// adds to the root those that are new, and that tfhatch has to see to.
func (s *stack) adoptImages(ctx context.Context, t *runner.Task, found []project.Image) error {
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
		if s.waitsForState(spec) {
			continue
		}
		if spec.Ref == "" || (spec.Placeholder != "" && !s.canBuild()) {
			continue // a plan will tell, or verify will say that the placeholder stays
		}
		img, err := s.newImage(ctx, t, spec, added)
		if err != nil {
			return err
		} else if img != nil {
			added = append(added, img)
		}
	}
	added, err := s.withoutRunning(ctx, t, added)
	if err == nil {
		err = s.checkSharedTags(ctx, t, added)
	}
	if err != nil {
		return err
	}

	for _, img := range added {
		if i := slices.IndexFunc(s.artifacts, func(a *artifact) bool { return a.ref == img.ref }); i >= 0 {
			if img.artifact = s.artifacts[i]; img.spec.Platform != img.Platform {
				return s.twoPlatforms(img)
			}
			continue
		}
		img.key = uniqueKey(img.Name, s.imageKeys())
		s.artifacts = append(s.artifacts, img.artifact)
	}
	for _, spec := range s.module.SelfPushed {
		t.Found(runner.Fact{Label: "Image", Value: spec.Pattern(), Source: "pushed by " + spec.PushedBy})
	}
	s.images = append(s.images, added...)
	return ctx.Err()
}

func (s *stack) twoPlatforms(img *image) error {
	return &runner.Failure{
		ID: "two-platforms", Where: s.Where(img.Place), Summary: img.ref + " is to run on another platform here than at " + s.Where(img.spec.Place) + ".",
		Fix: "Give both the same architecture, or each a tag of its own.", NeedsInput: true,
	}
}

// newImage is nil for an image that is not this project's after all, or that is among the others.
func (s *stack) newImage(ctx context.Context, t *runner.Task, spec project.Image, others []*image) (*image, error) {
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
	img := &image{Image: spec, outside: isOutside(spec), artifact: &artifact{spec: spec, owner: s, ref: ref}}
	// Before its API is on, a registry denies everything. Building on unknown
	// harms nothing, and the push looks again.
	if err = s.lookInRegistry(ctx, img.artifact); errors.Is(err, stall.ErrStalled) {
		return nil, err
	} else if err != nil {
		t.Log("The registry cannot say yet whether it has " + img.ref + ": " + prose.FirstLine(err.Error()))
	}
	img.foundAtStart = img.digests != nil

	switch {
	case !spec.Foreign:
		return img, nil
	case img.foundAtStart || s.takesDown || s.runsAlready(ctx, spec):
		return nil, nil
	case err != nil && !registry.IsDenied(err):
		return nil, err
	}
	return nil, s.noRepository(spec, "which lies in another "+s.terms().Home+" and shows no such image")
}

// shownRef does not pass an expected reference off as the real one.
func (a *artifact) shownRef() string {
	if a.spec.FromRegistryURI && !a.spec.Chosen && a.digests == nil {
		return a.spec.RefAt("(registry_uri of " + a.spec.Repository.ID + ")")
	}
	return a.ref
}

// lookInRegistry sets ref and digests. An error means that the answer is unknown.
func (s *stack) lookInRegistry(ctx context.Context, a *artifact) error {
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

func (s *stack) imageChanges(images []*image) []runner.Change {
	var list []runner.Change
	for _, img := range images {
		if img.owner == s && s.needsBuild(img.artifact) && !img.rebuild {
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

// addLateImages takes on the images that show only after init or in a plan.
func (s *stack) addLateImages(ctx context.Context, t *runner.Task, found []project.Image) error {
	known, knownInRun := len(s.images), len(s.artifacts)
	err := s.adoptImages(ctx, t, found)
	if err == nil {
		err = s.checkRepositories(ctx)
	}
	if err == nil && len(s.images) > known {
		err = s.chooseSources(ctx, t)
	}
	if list := s.imageChanges(s.images[known:]); err == nil && len(list) > 0 {
		_, err = t.Propose(ctx, runner.Proposal{Title: "Build and push these too?", Changes: list})
	}
	if err == nil {
		_, err = s.offerRebuilds(ctx, t, slices.DeleteFunc(slices.Clone(s.images[known:]), func(img *image) bool { return img.owner != s }))
	}
	if err != nil {
		s.images, s.artifacts = s.images[:known], s.artifacts[:knownInRun] // so that a retry takes them on again
		return err
	}
	s.noteWaits()
	t.Add(s.imageSteps(s.images[known:])...)
	return s.passVariables()
}
