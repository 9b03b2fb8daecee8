package ship

import (
	"context"
	"maps"
	"slices"

	"github.com/tfhatch/tfhatch/internal/imageref"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// Where the project leaves an image open, by a variable or a placeholder, the
// cloud may have the answer: somebody's pipeline has deployed one since. That
// image stays, and tfhatch builds nothing in its place.

// WaitsForState holds for an open image with a workload whose name only the state can tell.
func WaitsForState(s *tfroot.Session, spec project.Image) bool {
	return !s.KnowsState && (len(spec.Variables) > 0 || spec.Placeholder != "") &&
		slices.ContainsFunc(spec.Containers, func(slot project.ContainerRef) bool { return !s.IsNamed(slot) })
}

// runningIn returns the image in a slot and whether its workload has served, or "" if that is not there.
func runningIn(ctx context.Context, s *tfroot.Session, slot project.ContainerRef) (ref string, served bool, err error) {
	w := s.Located(slot.Workload)
	if !s.IsNamed(slot) {
		deployed, err := s.WorkloadsIn(s.State)
		i := slices.IndexFunc(deployed, func(known project.Workload) bool { return known.Address == w.Address })
		if i < 0 {
			return "", false, err
		}
		w = deployed[i]
	}
	images, err := s.Account.Images(ctx, w)
	if err != nil || slot.Container >= len(images) {
		return "", false, err
	}
	status, err := s.Account.Status(ctx, w)
	return images[slot.Container], status.Served, err
}

// runsAlready reports whether a workload has served on the very image that the project names.
func runsAlready(ctx context.Context, s *tfroot.Session, spec project.Image) bool {
	return slices.ContainsFunc(spec.Containers, func(slot project.ContainerRef) bool {
		running, served, _ := runningIn(ctx, s, slot)
		return running == spec.Ref && served
	})
}

// withoutRunning leaves out the open images whose workloads run something of their own.
func withoutRunning(ctx context.Context, t *runner.Task, s *tfroot.Session, list []*images.Image) ([]*images.Image, error) {
	var needed []*images.Image
	for _, img := range list {
		isNeeded := true
		if img.IsExternal {
			var err error
			if isNeeded, err = isNeededExternally(ctx, t, s, img); err != nil {
				return nil, err
			}
		} else if len(img.Variables) > 0 || img.Placeholder != "" {
			other, err := otherImageIn(ctx, t, s, img)
			if err != nil {
				return nil, err
			}
			isNeeded = other == "" || !keep(t, s, img, other)
		}
		if isNeeded && (img.Placeholder == "" || img.TakesOver || !s.Run.Opts.KeepPlaceholders) {
			needed = append(needed, img)
		}
	}

	// One variable may be the tag of several images.
	for _, img := range needed {
		for _, v := range img.Variables {
			if tag := s.Kept[v.Name]; tag != "" && v.Role == project.Tag {
				img.Image = img.Tagged(tag)
				img.Spec = img.Image
				img.Destination, _ = imageref.Parse(img.Ref)
				_ = LookInRegistry(ctx, s, img.Artifact) // the push looks again
				img.FoundAtStart = img.Digests != nil
			}
		}
	}
	return needed, nil
}

// isNeededExternally is false for an image whose services ecspresso has deployed, and have all served. Their pipeline is in charge by now.
func isNeededExternally(ctx context.Context, t *runner.Task, s *tfroot.Session, img *images.Image) (isNeeded bool, err error) {
	for _, slot := range img.Containers {
		switch running, served, err := runningIn(ctx, s, slot); {
		case err != nil:
			return false, err
		case !served || (img.IsAt(running) && (img.FoundAtStart || s.Run.Opts.Rebuild)):
			isNeeded = true
		default:
			img.IsServed = img.IsServed || img.IsAt(running)
			t.Found(runner.Fact{Label: "Image", Value: running, Source: "running, and left as it is; ecspresso deploy replaces it"})
		}
	}
	return isNeeded, nil
}

// otherImageIn returns the real image, other than tfhatch's, on which an image's workloads have served, or "".
func otherImageIn(ctx context.Context, t *runner.Task, s *tfroot.Session, img *images.Image) (string, error) {
	for _, slot := range img.Containers {
		switch running, served, err := runningIn(ctx, s, slot); {
		case err != nil && len(img.Variables) > 0:
			return "", err // the variable's value would be a guess
		case err != nil:
			t.Log(slot.Workload.Kind.Host() + " cannot say yet what " + slot.Workload.Name + " runs: " + prose.FirstLine(err.Error()))
		case running == "" || img.IsPlaceholder(running):
		case img.IsAt(running):
			img.TakesOver = true
		case s.Run.Opts.Rebuild:
			keepUntilRollout(s, img, running)
		case served:
			return running, nil
		}
	}
	return "", nil
}

// keep gives an image's variables the values that leave running in place, if there are such values.
func keep(t *runner.Task, s *tfroot.Session, img *images.Image, running string) bool {
	values := map[string]string{}
	for _, v := range img.Variables {
		if values[v.Name] = v.ValueIn(img.Image, running); values[v.Name] == "" {
			return false
		}
	}
	maps.Copy(s.Kept, values)
	t.Found(runner.Fact{Label: "Image", Value: running, Source: "running, and left as it is; --rebuild replaces it"})
	return true
}

// keepUntilRollout stops a placeholder from coming back while its replacement is built.
func keepUntilRollout(s *tfroot.Session, img *images.Image, running string) {
	if img.Placeholder != "" && len(img.Variables) > 0 {
		if v := img.Variables[0]; v.ValueIn(img.Image, running) != "" {
			s.Kept[v.Name] = v.ValueIn(img.Image, running)
		}
	}
}
