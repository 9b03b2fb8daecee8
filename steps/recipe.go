package steps

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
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
func (u *store) findRecipes(artifacts []*artifact) ([]recipe, error) {
	recipes, wanted := make([]recipe, len(artifacts)), make([]builds.Wanted, len(artifacts))
	var certain []builds.Wanted
	for i, a := range artifacts {
		var err error
		if recipes[i].imageSettings, err = settingsOfImage(u.proj, a.key); err != nil {
			return nil, err
		}
		wanted[i] = builds.Wanted{
			Hints: a.spec.Hints(), Dockerfile: recipes[i].dockerfile.Text, Environment: a.owner.environment(),
			ReplacesStock: project.IsStockImage(a.spec.Placeholder), Deploy: sync.OnceValue(a.deploy),
		}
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
		found[i] = withUnsavedArgs(found[i], r.unsavedArgs, builds.Origin{File: u.config.Path})
		r.found, r.platform, r.builder, r.rules = found[i], a.spec.Platform, u.builderFlag(), u.contextRules()
		r.imageSettings = u.overFound(r.imageSettings, r.found)
		if err := refuseOutputs(a.key, r.args); err != nil {
			return nil, err
		}
	}
	return recipes, nil
}

// overFound lays what the user has set over what was found.
func (u *store) overFound(set imageSettings, found builds.Recipe) imageSettings {
	lower := imageSettings{
		dockerfile: sourced.By(u.origin(found.DockerfileFrom), found.Dockerfile), context: sourced.By(u.origin(found.ContextFrom), found.Context),
		target: sourced.By(u.origin(found.TargetFrom), found.Target),
	}
	argsFrom, secretsFrom := []string{set.argsFrom}, []string{set.secretsFrom}
	for _, arg := range found.Passed {
		if !set.replacesArgs && !set.hasArg(arg.Name) {
			lower.args, argsFrom = append(lower.args, docker.Arg{Name: arg.Name, Value: arg.Value}), append(argsFrom, u.origin(arg.From))
		}
	}
	for _, passed := range found.PassedSecrets {
		if _, isSet := os.LookupEnv(passed.Env); (isSet || passed.File != "") && !set.replacesSecrets && !hasSecret(set.secrets, passed.ID) {
			lower.secrets = append(lower.secrets, docker.Secret{ID: passed.ID, File: passed.File, Env: passed.Env})
			secretsFrom = append(secretsFrom, u.origin(passed.From))
		}
	}
	all := set.over(lower)
	all.argsFrom, all.secretsFrom = joinSources(argsFrom), joinSources(secretsFrom)
	return all
}

func joinSources(sources []string) string {
	return strings.TrimPrefix(strings.Join(slices.Compact(slices.Sorted(slices.Values(sources))), ", "), ", ")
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

func (u *store) origin(o builds.Origin) string {
	return cmp.Or(u.Where(diag.Place{File: o.File, Line: o.Line}), o.Reason)
}

// isSpare reports whether the images that the project names leave no Dockerfile for a placeholder's.
func (u *store) isSpare(a *artifact) bool {
	named := slices.DeleteFunc(slices.Clone(u.artifacts), func(other *artifact) bool { return other.spec.Placeholder != "" })
	return a.recipe.dockerfile.Text == "" && len(u.catalog.Dockerfiles()) <= len(named)
}
