package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
)

// image is one image on its way from the Dockerfile to the registry.
type image struct {
	project.Image
	key          string // unique in the run, and part of its steps' IDs
	foundAtStart bool   // it was in the registry when it was first looked for
	source       docker.Source

	localID string   // build
	ref     string   // with its tag, and the registry's real host once that is known
	digests []string // what ref stands for in the registry; nil when absent or unknown
}

func (img *image) buildID() string { return "build:" + img.key }
func (img *image) pushID() string  { return "push:" + img.key }

func (u *up) needsBuild(img *image) bool { return u.opts.Rebuild || !img.foundAtStart }

// imageOf returns the image of this run that a workload's reference names, or nil.
func (u *up) imageOf(ref string) *image {
	ref, _ = registry.Normalise(ref)
	if i := slices.IndexFunc(u.images, func(img *image) bool { return img.ref == ref }); i >= 0 {
		return u.images[i]
	}
	return nil
}

// adoptImages looks for the images in the registry and finds the sources of
// those that need building. It returns the ones that are new to this run.
func (u *up) adoptImages(ctx context.Context, t *runner.Task, found []project.Image) ([]*image, error) {
	all := slices.Clone(u.images)
	for _, spec := range found {
		ref, err := registry.Normalise(spec.Ref)
		if err != nil || spec.Ref == spec.Repository.URI() || strings.HasPrefix(spec.Ref, spec.Repository.URI()+":") {
			return nil, &runner.Failure{
				ID: "bad-image-name", Summary: fmt.Sprintf("%q is not a valid image name.", spec.Ref), Where: u.where(spec.Place),
				Fix: "Write it as REGION-docker.pkg.dev/PROJECT/REPOSITORY/IMAGE:TAG, with the path in lower case.", NeedsInput: true,
			}
		}
		if slices.ContainsFunc(all, func(img *image) bool { return img.SameAs(spec) }) {
			continue
		}
		img := &image{Image: spec, ref: ref, key: spec.Name()}
		for n := 2; slices.ContainsFunc(all, func(other *image) bool { return other.key == img.key }); n++ {
			img.key = fmt.Sprintf("%s-%d", spec.Name(), n)
		}
		all = append(all, img)
	}

	if err := u.checkNamedImages(all); err != nil {
		return nil, err
	}

	added := all[len(u.images):]
	for _, img := range added {
		// Before its API is on, a registry denies everything. Building on unknown
		// harms nothing, and the push looks again.
		if err := u.lookInRegistry(ctx, img); err != nil {
			t.Log("The registry cannot say yet whether it has " + img.ref + ": " + firstLine(err.Error()))
		}
		img.foundAtStart = img.digests != nil
		t.Found(runner.Fact{Label: "Image", Value: img.shownRef(), Source: u.where(img.Place)})
		if u.needsBuild(img) {
			if err := u.chooseSource(ctx, t, img, all); err != nil {
				return nil, err
			}
		}
	}
	u.images = all
	return added, ctx.Err()
}

// shownRef does not pass an expected reference off as the real one.
func (img *image) shownRef() string {
	if img.FromRegistryURI && img.digests == nil {
		return img.RefAt("(registry_uri of " + img.Repository.ID + ")")
	}
	return img.ref
}

// lookInRegistry sets ref and digests. An error means that the answer is unknown.
func (u *up) lookInRegistry(ctx context.Context, img *image) error {
	img.digests = nil
	if img.FromRegistryURI {
		ref, exists, err := u.cloud.locate(ctx, img.Image)
		if err != nil {
			return err
		} else if !exists {
			return fmt.Errorf("Repository %q not found", img.Repository.ID) //nolint:staticcheck // the registry's own words
		}
		if img.ref, err = registry.Normalise(ref); err != nil {
			return err
		}
	}
	login, err := u.cloud.login(ctx)
	if err == nil {
		img.digests, err = registry.Digests(ctx, img.ref, login)
	}
	return err
}

func (u *up) imageChanges(images []*image) []runner.Change {
	var list []runner.Change
	for _, img := range images {
		if u.needsBuild(img) {
			change := runner.Change{
				Action: "push", Subject: img.shownRef(),
				Note: fmt.Sprintf("built from %s, context %s", u.shown(img.source.Dockerfile), u.shown(img.source.Context)),
			}
			if img.foundAtStart {
				change.Note += "; overwrites the image that is there"
			}
			list = append(list, change)
		}
	}
	return list
}

func (u *up) addImageSteps(t *runner.Task, images []*image) {
	for _, img := range images {
		build := u.step(img.buildID(), "Build "+img.key, func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
			return u.build(ctx, t, img)
		}, checkID)
		push := u.step(img.pushID(), "Push "+img.key, func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
			return u.push(ctx, t, img)
		}, img.buildID(), infraID)
		build.Before, push.Before = []string{applyID}, []string{applyID}
		t.Add(build, push)
	}
}

// addLateImages takes on the images that show only after init or in a plan.
func (u *up) addLateImages(ctx context.Context, t *runner.Task, found []project.Image) error {
	if len(found) == 0 {
		return nil
	}
	if err := u.connectEngine(ctx); err != nil {
		return err
	}
	images, err := u.adoptImages(ctx, t, found)
	if err != nil {
		return err
	}
	if list := u.imageChanges(images); len(list) > 0 {
		if _, err := t.Propose(ctx, runner.Proposal{Title: "Build and push these too?", Changes: list}); err != nil {
			return err
		}
	}
	u.addImageSteps(t, images)
	return nil
}
