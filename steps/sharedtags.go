package steps

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// The project's own files may give two environments the very same tag. Then neither may ship the other's build unasked.

// checkSharedTags stops a push over a tag that another environment runs, and a workload from starting on the build that another has left under a moving tag.
func checkSharedTags(ctx context.Context, t *runner.Task, s *stack, images []*image) error {
	if s.run.takesDown || s.run.onlyReports || slices.Contains(s.run.opts.SkipChecks, preflight.SharedTagsCheck) {
		return nil
	}
	states := sync.OnceValue(func() []otherState {
		return slices.DeleteFunc(otherStates(ctx, t, s), func(o otherState) bool { return !isOtherEnvironments(s, o) })
	})
	for _, img := range images {
		overwrites := s.run.images.needsBuild(img.artifact)
		if img.digests == nil || img.Repository == (project.Repository{}) || (!overwrites && (!hasMovingTag(img, s.module) || hasStartedOn(ctx, s, img))) {
			continue
		}
		for _, o := range states() {
			if o.err != nil && o.root != nil && o.root.dir != s.dir && namesImage(o.root, img) && mayBeDeployed(ctx, s, o) {
				return sharedTag(s, img, o.name, "Its files name that image, and its state cannot be read: "+prose.FirstLine(o.err.Error()), overwrites)
			}
			for _, use := range imageMentions(o.Resources, s.seen.state.Resources, img.Repository) {
				// What names a digest stays as it is when the tag moves.
				if img.isAt(use.ref) && (!overwrites || !strings.Contains(use.ref, "@")) {
					return sharedTag(s, img, o.name, o.name+": "+use.by+" names "+use.ref, overwrites)
				}
			}
		}
		// The other's state may be out of reach, as in a bucket that only a flag names.
		if hasMovingTag(img, s.module) && !hasStartedOn(ctx, s, img) {
			labelled, err := provenanceOf(ctx, s, img)
			if err != nil {
				return err
			} else if root := builtForAnother(s, labelled); root != nil {
				return sharedTag(s, img, "another environment", "Its label says that it was built for another state, of "+root.shownName()+".", overwrites)
			}
		}
	}
	return ctx.Err()
}

// hasStartedOn holds once a workload exists and runs more than a placeholder.
func hasStartedOn(ctx context.Context, s *stack, img *image) bool {
	if len(img.Slots) == 0 || slices.ContainsFunc(img.Slots, func(slot project.Slot) bool { return !s.isNamed(slot) }) {
		return slices.ContainsFunc(imageMentions(s.seen.state.Resources, nil, img.Repository), func(use imageMention) bool { return img.isAt(use.ref) })
	}
	return slices.ContainsFunc(img.Slots, func(slot project.Slot) bool {
		running, _, err := runningIn(ctx, s, slot)
		return err == nil && running != "" && !img.IsPlaceholder(running)
	})
}

func hasMovingTag(img *image, root *project.Root) bool {
	ref, _ := registry.Normalise(img.Ref)
	tag := strings.TrimPrefix(ref, project.ImagePath(ref)+":")
	isGiven := slices.ContainsFunc(root.Variables, func(v project.Variable) bool {
		value, _ := root.PlainValue(v.Name)
		return v.Source == "--var" && (value == tag || value == img.Ref)
	})
	return isMovingTag(tag, img.Chosen || len(img.Variables) > 0, isGiven)
}

// isMovingTag is false for a version, which is meant to be promoted from one environment to the next as it is: a tag
// with a digit, or one that this run's command line names.
func isMovingTag(tag string, isChosenByTfhatch, isGiven bool) bool {
	return isChosenByTfhatch || tag == "latest" || (!isGiven && !strings.ContainsAny(tag, "0123456789"))
}

// isOtherEnvironments is false for a state of this run, and for another part of this environment, such as a job beside its service.
func isOtherEnvironments(s *stack, o otherState) bool {
	switch {
	case slices.ContainsFunc(s.run.stacks, o.isOf):
		return false
	case o.root == nil || o.root.dir == s.dir:
		return true
	}
	return (o.workspace != "" && o.workspace != s.workspace.Text && !o.root.isUnit()) || isOfOtherEnvironment(s.root0, o.root)
}

// builtForAnother returns the root for which an image's label says that it was built, if that was for another environment.
func builtForAnother(s *stack, label provenance) *root0 {
	if label.state == provenanceFor(s.root0, "").state {
		return nil
	}
	for _, root := range append([]*root0{s.root0}, s.run.otherRoots()...) {
		if provenanceFor(root, "").root == label.root && (root == s.root0 || isOfOtherEnvironment(s.root0, root)) {
			return root
		}
	}
	return nil
}

func sharedTag(s *stack, img *image, other, detail string, overwrites bool) *runner.Failure {
	failure := &runner.Failure{
		ID: "shared-tag", Where: s.Where(img.Place), Detail: detail, NeedsInput: true,
		Summary: img.ref + " is what " + other + " runs, so this environment would start on that one's build.",
		Fix:     "Give this environment a tag of its own, in the files or the variable that name the image.",
	}
	if overwrites {
		failure.Summary = img.ref + " is what " + other + " runs, so a push would change that environment too."
	}
	if i := slices.IndexFunc(img.Variables, func(v project.ImageVariable) bool { return v.Role == project.Tag }); i >= 0 {
		failure.Fix = "Give this environment a tag of its own: " + prose.Command("--var", img.Variables[i].Name+"=TAG")
	} else if img.Chosen {
		failure.Fix = "Give this environment a tag of its own: " + prose.Command("--image", img.Name+"="+project.ImagePath(img.ref)+":TAG")
	}
	failure.Fix += "\nIf both are meant to run the same build, pass --skip-check " + preflight.SharedTagsCheck + "."
	return failure
}
