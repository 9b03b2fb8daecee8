package steps

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
)

// recipe is how an image is built: what the user has set, over what was found.
type recipe struct {
	imageSettings
	found    builds.Recipe
	platform string
	builder  string
	rules    contextRules
	settled  bool
}

// findRecipes works out how to build each image. They are matched together, as one's Dockerfile is seldom another's.
func (u *up) findRecipes(artifacts []*artifact) ([]recipe, error) {
	recipes, wanted := make([]recipe, len(artifacts)), make([]builds.Wanted, len(artifacts))
	var certain []builds.Wanted
	for i, a := range artifacts {
		var err error
		if recipes[i].imageSettings, err = u.settingsOfImage(a.key); err != nil {
			return nil, err
		}
		wanted[i] = builds.Wanted{Hints: a.spec.Hints(), Dockerfile: recipes[i].dockerfile.value, Environment: a.owner.environment()}
		if !a.spec.Chosen {
			wanted[i].Image = a.spec.Name
		}
		// A workload's name says nothing of which of its several images a Dockerfile builds.
		if wanted[i].Sidecar = a.sharesWorkloads(artifacts); wanted[i].Sidecar && wanted[i].Image != "" {
			wanted[i].Hints = nil
		}
		if a.spec.Placeholder == "" {
			certain = append(certain, wanted[i])
		}
	}
	found, err := u.catalog.Match(wanted)
	if err != nil {
		return nil, err
	}
	// A placeholder may stand for a program that is not here. It must not cast doubt on the others.
	without := slices.Clone(found)
	if len(certain) < len(wanted) {
		if without, err = u.catalog.Match(certain); err != nil {
			return nil, err
		}
	}
	for i, a := range artifacts {
		if a.spec.Placeholder == "" {
			if found[i].Dockerfile == "" {
				found[i] = without[0]
			}
			without = without[1:]
		}
		r := &recipes[i]
		r.found, r.platform, r.builder, r.rules = found[i], a.spec.Platform, u.builderFlag(), u.contextRules()
		var args []docker.Arg
		for _, name := range slices.Sorted(maps.Keys(r.found.ArgValues)) {
			args = append(args, docker.Arg{Name: name, Value: r.found.ArgValues[name]})
		}
		r.imageSettings = r.over(imageSettings{
			dockerfile: chosenBy(u.origin(r.found.DockerfileFrom), r.found.Dockerfile), context: chosenBy(u.origin(r.found.ContextFrom), r.found.Context),
			target: chosenBy(u.origin(r.found.TargetFrom), r.found.Target), args: args, argsFrom: u.origin(r.found.ArgValuesFrom),
		})
	}
	return recipes, nil
}

// sharesWorkloads reports whether each workload that runs the image also runs another of the project's.
func (a *artifact) sharesWorkloads(all []*artifact) bool {
	return len(a.spec.Slots) > 0 && !slices.ContainsFunc(a.spec.Slots, func(slot project.Slot) bool {
		return !slices.ContainsFunc(all, func(other *artifact) bool {
			return other != a && other.owner == a.owner &&
				slices.ContainsFunc(other.spec.Slots, func(theirs project.Slot) bool { return theirs.Workload.Address == slot.Workload.Address })
		})
	})
}

func (u *up) origin(o builds.Origin) string {
	return cmp.Or(u.where(project.Place{File: o.File, Line: o.Line}), o.Reason)
}
